"""The flags of every command that reads labelled data."""

import argparse
from typing import TYPE_CHECKING

from reviewspan.modeling.errors import FlagError

if TYPE_CHECKING:
    from reviewspan.data_prep.formats import ReadOptions


def add_read_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--encoding", default="utf-8", help="of the files, such as cp1252 (default: utf-8)"
    )
    parser.add_argument(
        "--label-map",
        nargs="+",
        action="extend",
        default=[],
        metavar="OLD=NEW",
        help="rename labels as they are read, such as SENTIMENT=OPINION",
    )


def check_encoding(name: str) -> None:
    try:
        "".encode(name)
    except LookupError, UnicodeError:
        raise FlagError(f"--encoding: unknown text encoding {name}") from None


def read_options(args: argparse.Namespace) -> ReadOptions:
    from reviewspan.data_prep.formats import ReadOptions

    check_encoding(args.encoding)
    label_map: dict[str, str] = {}
    for renaming in args.label_map or ():
        old, _, new = renaming.partition("=")
        if not old or not new.strip() or "=" in new:
            raise FlagError(
                f"--label-map takes OLD=NEW, with spaces between several, not {renaming}"
            )
        if label_map.setdefault(old, new) != new:
            raise FlagError(f"--label-map renames {old} to both {label_map[old]} and {new}")
    return ReadOptions(args.encoding, label_map)
