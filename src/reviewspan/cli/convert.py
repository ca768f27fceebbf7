"""`reviewspan convert IN OUT`."""

import logging
from collections.abc import Sequence
from pathlib import Path

from reviewspan.cli.data_flags import add_read_flags, read_options
from reviewspan.cli.parsing import Parser

logger = logging.getLogger(__name__)


def main(argv: Sequence[str]) -> int:
    from reviewspan.data_prep.conversion import WRITERS, format_of, write_as

    parser = Parser("convert")
    parser.add_argument("input", metavar="IN", help="labelled data in any format")
    parser.add_argument(
        "output",
        metavar="OUT",
        type=Path,
        help=".jsonl (records), .conll, .xml (SemEval-2014) or .json (Label Studio)",
    )
    parser.add_argument("--to", choices=WRITERS, help="the format, where OUT's name does not tell")
    parser.add_argument("--overwrite", action="store_true", help="replace OUT if it exists")
    add_read_flags(parser)
    args = parser.parse(argv)

    from reviewspan.data_prep.formats import read_labelled
    from reviewspan.data_prep.formats.label_studio import config_for
    from reviewspan.data_prep.notes import Notes
    from reviewspan.data_prep.outputs import refuse_existing, whole_file

    target = args.to or format_of(args.output)
    refuse_existing(args.output, args.overwrite)
    reviews = read_labelled(args.input, read_options(args))
    losses = Notes()
    with whole_file(args.output, args.overwrite) as partial:
        count = write_as(reviews, partial, target, losses)
        if target == "label-studio":
            config = args.output.with_suffix(".config.xml")
            with whole_file(config, args.overwrite) as partial_config:
                partial_config.write_text(config_for(reviews), encoding="utf-8")
            logger.info("Paste %s into the project as its labelling config.", config)
    if losses.places:
        logger.warning("What %s cannot hold:\n  %s", target, "\n  ".join(losses.lines()))
    print(f"Wrote {count:,} reviews to {args.output} as {target}.")
    return 0
