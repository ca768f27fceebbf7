"""`reviewspan upload`."""

import argparse
import re
from collections.abc import Sequence
from pathlib import Path

from reviewspan.cli.parsing import Parser


def main(argv: Sequence[str]) -> int:
    args = _parser().parse(argv)
    from reviewspan.hub.upload import CARD_FILE, prepare_upload, upload_model

    wording = {"card": args.card, "languages": args.language}
    if args.print_card:
        print(prepare_upload(args.model, args.repo_id, **wording).card, end="")
    elif args.dry_run:
        upload = prepare_upload(args.model, args.repo_id, **wording)
        sizes = {file.name: file.stat().st_size for file in upload.files}
        for name, size in (sizes | {CARD_FILE: len(upload.card.encode())}).items():
            print(f"{size:>15,}  {name}")
    else:
        flags = {"public": args.public, "overwrite": args.overwrite}
        print(upload_model(args.model, args.repo_id, **flags, **wording))
    return 0


def _parser() -> Parser:
    parser = Parser("upload")
    parser.epilog = "The token is that of `hf auth login`, or HF_TOKEN."
    add = parser.add_argument
    add("model", type=Path, metavar="MODEL", help="a model's folder")
    add("repo_id", metavar="REPO_ID", help="the repo, as OWNER/NAME")
    add("--public", action="store_true", help="make a public repo, or push into one")
    add("--overwrite", action="store_true", help="replace an edited card, or a foreign model")
    add("--dry-run", action="store_true", help="list the files and their bytes; send nothing")
    add("--print-card", action="store_true", help="print the model card; send nothing")
    card = parser.add_mutually_exclusive_group()
    card.add_argument("--card", type=Path, metavar="FILE", help="your own model card")
    card.add_argument(
        "--language",
        type=_language,
        action="append",
        default=[],
        metavar="CODE",
        help="a language of your own reviews, for the card; may be repeated",
    )
    return parser


def _language(code: str) -> str:
    if not re.fullmatch("[a-z]{2,3}", code.lower()):
        raise argparse.ArgumentTypeError(f"{code!r} is not an ISO 639 code, such as en or id")
    return code.lower()
