"""`reviewspan check FILE`."""

import json
from collections.abc import Sequence

from reviewspan.cli.data_flags import add_read_flags, read_options
from reviewspan.cli.parsing import Parser


def main(argv: Sequence[str]) -> int:
    parser = Parser("check")
    parser.add_argument("file", metavar="FILE", help="labelled data in any format")
    parser.add_argument(
        "--test_file", metavar="DATA", help="a file or a dataset's name: count the shared texts"
    )
    parser.add_argument("--all", action="store_true", help="list every place, not the first three")
    parser.add_argument("--strict", action="store_true", help="exit with 1 if anything is wrong")
    parser.add_argument("--json", action="store_true", help="print JSON, with every place")
    add_read_flags(parser)
    args = parser.parse(argv)

    from reviewspan.data_prep.checks import find_faults, find_shared
    from reviewspan.data_prep.contents import describe, summarise
    from reviewspan.data_prep.formats import Reading, read_source
    from reviewspan.data_prep.notes import Notes
    from reviewspan.data_prep.splits import load_test

    options = read_options(args)
    reading, faults = Reading(options), Notes()
    reviews = read_source(args.file, reading)
    find_faults(reviews, faults)
    if args.test_file:
        find_shared(reviews, load_test(args.test_file, options), args.test_file, faults)
    contents = summarise(reviews)
    if args.json:
        findings = {"repairs": reading.notes.places, "faults": faults.places}
        whole = {"format": reading.format_name, **contents, **findings}
        print(json.dumps(whole, ensure_ascii=False, indent=2))
    else:
        print(f"{args.file}: {reading.format_name}", *describe(contents), sep="\n")
        for heading, notes in [("Done while reading:", reading.notes), ("Faults:", faults)]:
            if notes.places:
                print("", heading, sep="\n")
                print(*(f"  {line}" for line in notes.lines(None if args.all else 3)), sep="\n")
        if not faults.places:
            print("\nNo faults found.")
    return int(args.strict and bool(faults.places))
