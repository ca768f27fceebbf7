"""`reviewspan extract`: terms and pairs from a sentence, or from a file of any size."""

import argparse
import gc
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from reviewspan.cli.data_flags import check_encoding
from reviewspan.cli.parsing import Parser, whole_number
from reviewspan.modeling.errors import ReviewspanError

if TYPE_CHECKING:
    from reviewspan.bulk.running import Input

FORMATS = ("csv", "tsv", "xlsx", "parquet", "json", "jsonl", "txt")


def main(argv: Sequence[str]) -> int:
    parser = _parser()
    args = parser.parse(argv)
    if args.text and (args.input or args.column or args.sheet or args.format):
        parser.error("--text goes without INPUT, --column, --sheet and --format")
    if not (args.text or args.input) and sys.stdin.isatty():
        parser.error("give an INPUT file, or --text")

    from reviewspan.bulk.choice import Choice
    from reviewspan.bulk.crews import assemble
    from reviewspan.bulk.running import run
    from reviewspan.bulk.writing import Output
    from reviewspan.modeling.scores import check_min_score

    check_min_score(args.min_score)
    # A chunk is tens of thousands of objects with no cycles: no use sifting them so often.
    gc.set_threshold(100_000)
    with assemble(args.model, args.device) as crew:
        if crew:
            output = Output(args.output, args.overwrite) if args.output else None
            run(crew, _input(args), output, Choice(args.least_sure, args.min_score))
    return 0


def _input(args: argparse.Namespace) -> Input:
    from reviewspan.data_prep.tables.reading import format_of
    from reviewspan.data_prep.tables.source import Source

    check_encoding(args.encoding)
    try:
        "".join(args.text or ()).encode()
    except UnicodeError:
        raise ReviewspanError("--text: is not in the encoding of this system's locale") from None
    if args.text:
        return args.text
    path = None if args.input in (None, "-") else Path(args.input)
    if path and (path.is_dir() or not path.exists()):
        hint = '; for a review typed here, use --text "..."' if " " in args.input else ""
        raise ReviewspanError(f"{path}: no such file{hint}")
    return Source(
        args.input if path else "standard input",
        path,
        args.format or (format_of(path) if path else None),
        args.encoding,
        args.column,
        tuple(args.sheet or ()),
    )


def _parser() -> Parser:
    parser = Parser("extract")
    add = parser.add_argument
    add("model", metavar="MODEL", help="a model's folder or Hub id")
    # With nargs="?", argparse would not find an INPUT that comes after a flag.
    add(
        "input",
        metavar="[INPUT]",
        help="CSV, TSV, xlsx, Parquet, JSON, JSONL or lines of text; - is standard input",
    ).required = False
    add("--text", action="append", help="a review, in place of INPUT; may be given several times")
    add("--column", help="the column that holds the reviews (default: the one that plainly does)")
    add(
        "--sheet",
        action="append",
        help="a sheet to read; may be given several times (default: every sheet of reviews)",
    )
    add("--format", choices=FORMATS, help="of INPUT, where its name does not tell it")
    add("--encoding", default="utf-8", help="of INPUT, such as cp1252 (default: utf-8)")
    add(
        "-o",
        "--output",
        type=Path,
        metavar="OUT",
        help="records in .jsonl or .parquet; a row for each term or pair in .csv, .tsv or .xlsx; "
        "Label Studio tasks in .json (default: colours in a terminal, JSONL in a pipe)",
    )
    add("--overwrite", action="store_true", help="replace OUT if it exists")
    add(
        "--min-score",
        type=float,
        default=0,
        metavar="X",
        help="leave out terms and pairs that score under X; `evaluate` shows what that trades",
    )
    add(
        "--least-sure",
        type=whole_number(1),
        metavar="N",
        help="keep only the N reviews that the model is least sure of, to label them next",
    )
    add("--device", help="such as cpu or cuda:1 (default: a GPU if there is one)")
    return parser
