"""`reviewspan report EXTRACTED... -o report.html`."""

import argparse
import logging
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

from reviewspan.cli.parsing import Parser
from reviewspan.report.dates import ORDERS, PERIODS

logger = logging.getLogger(__name__)

DEFAULT_PAGE = Path("report.html")


def main(argv: Sequence[str]) -> int:
    args = _parse(argv)

    from reviewspan.data_prep.outputs import whole_file
    from reviewspan.data_prep.tables.spreadsheets import write_delimited
    from reviewspan.report.draft import draft_synonyms, likely_merge
    from reviewspan.report.entries import Columns, read_entries
    from reviewspan.report.facts import gather
    from reviewspan.report.page import render_page
    from reviewspan.report.spellings import read_synonyms
    from reviewspan.report.table import grouped_table

    synonyms = read_synonyms(args.synonyms) if args.synonyms else {}
    columns = Columns(args.by, args.show, args.date, args.date_order, args.same)
    with ExitStack() as outputs:
        # Claimed first, so that a taken name is refused before the files are read.
        scratch = {p: outputs.enter_context(whole_file(p, args.overwrite)) for p in _outputs(args)}
        facts = gather(read_entries(args.files, columns), columns, synonyms, args.period)
        for note in facts.notes:
            logger.info(note)
        if args.output:
            scratch[args.output].write_bytes(render_page(facts, args.title, args.show, args.quotes))
        if args.csv:
            header, *rows = grouped_table(facts)
            write_delimited(list(map(str, header)), rows, scratch[args.csv], ",")
        if args.draft_synonyms:
            draft = draft_synonyms(facts.aspect_counts(), synonyms)
            scratch[args.draft_synonyms].write_text(draft, encoding="utf-8")
        elif not args.synonyms and (merge := likely_merge(facts.aspect_counts())):
            logger.info(
                f"{merge[0]!r} and {merge[1]!r} count apart; to join such spellings, write a draft "
                "with --draft-synonyms synonyms.txt, edit it, and pass it as --synonyms."
            )
    print(*_outputs(args), sep="\n")
    return 0


def _outputs(args: argparse.Namespace) -> list[Path]:
    return [path for path in (args.output, args.csv, args.draft_synonyms) if path]


def _parse(argv: Sequence[str]) -> argparse.Namespace:
    parser = Parser("report")
    add = parser.add_argument

    def add_columns(flag: str, purpose: str) -> None:
        add(flag, nargs="+", action="extend", default=[], metavar="COLUMN", help=purpose)

    add("files", nargs="+", type=Path, metavar="EXTRACTED", help="JSONL or Parquet from extract")
    add("-o", "--output", type=Path, metavar="FILE.html", help=f"the page ({DEFAULT_PAGE})")
    add("--csv", type=Path, metavar="FILE.csv", help="write the table of aspects")
    add("--title", default="What the reviews say", help="the page's heading")
    add_columns("--by", "filter and break down by these columns")
    add_columns("--show", "print these columns under each quoted review")
    add("--date", metavar="COLUMN", help="show a trend over this column")
    add("--date-order", choices=ORDERS, help="how to read dates such as 01/02/2024")
    add("--period", choices=PERIODS, help="the trend's step (by default, to suit the dates)")
    add("--synonyms", type=Path, metavar="FILE", help="lines of 'name: spelling, spelling'")
    add("--draft-synonyms", type=Path, metavar="FILE", help="suggest that file from the data")
    add_columns("--same", "the columns that identify a review that is in several files")
    add("--quotes", type=int, default=20_000, metavar="N", help="quote at most N reviews (20000)")
    add("--overwrite", action="store_true", help="replace outputs that exist")
    args = parser.parse(argv)

    if not _outputs(args):
        args.output = DEFAULT_PAGE
    if args.output and args.output.suffix.lower() not in (".html", ".htm"):
        parser.error(f"-o {args.output} must end in .html; for the table, use --csv")
    if args.csv and args.csv.suffix.lower() != ".csv":
        parser.error(f"--csv {args.csv} must end in .csv")
    paths = [path.resolve() for path in _outputs(args)]
    if len(set(paths) - {path.resolve() for path in args.files}) < len(paths):
        parser.error("each output needs a name of its own, and not that of an input")
    if (args.date_order or args.period) and not args.date:
        parser.error("--date-order and --period need --date COLUMN")
    if args.quotes < 0:
        parser.error("--quotes cannot be negative")
    return args
