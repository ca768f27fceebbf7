"""`reviewspan distill TEACHER`: a small, fast student of a trained model."""

import shlex
from collections.abc import Sequence
from pathlib import Path

from reviewspan.cli.data_flags import add_read_flags, read_options
from reviewspan.cli.parsing import Parser, whole_number
from reviewspan.modeling.errors import ReviewspanError
from reviewspan.taggers import NEURAL_KINDS
from reviewspan.taggers.folders import find_folder, read_config, refuse_other_folder


def main(argv: Sequence[str]) -> int:
    parser = _parser()
    args = parser.parse(argv)
    if not (args.dataset or args.train_file):
        parser.error("give the teacher's labelled data, as --dataset or --train_file")
    teacher = find_folder(args.teacher)
    if (kind := read_config(teacher)["kind"]) not in NEURAL_KINDS:
        raise ReviewspanError(f"{args.teacher}: is of the kind {kind}, which has no marginals")
    refuse_other_folder(args.output_dir, "student", "a student", args.overwrite)

    from reviewspan.data_prep.splits import load_splits
    from reviewspan.data_prep.tables.reading import format_of
    from reviewspan.data_prep.tables.source import Source

    files = (args.train_file, args.validation_file, args.test_file)
    splits = load_splits(args.dataset, *files, read_options(args))
    raw = [Source(str(p), p, format_of(p), args.encoding, args.column) for p in args.texts]

    from reviewspan.distill.run import Plan, distill
    from reviewspan.metrics.table import score_table

    plan = Plan(args.characters, args.epochs, args.seed, args.dataset, bool(args.train_file))
    scores = distill(teacher, splits, raw, plan, args.output_dir, args.overwrite, args.device)
    folder = shlex.quote(args.output_dir.as_posix())
    print(f"\nOn {len(splits.validation):,} validation reviews:\n{score_table(scores)}")
    print(f"\nThe student is in {folder}. Next:")
    print(f"  reviewspan extract {folder} reviews.csv -o terms.jsonl")
    return 0


def _parser() -> Parser:
    parser = Parser("distill")
    add = parser.add_argument
    add("teacher", metavar="TEACHER", help="a model folder or Hub id; an export teaches faster")
    add("--dataset", metavar="NAME", help="the dataset that the teacher was trained on")
    add("--train_file", action="append", default=[], metavar="FILE", help="or its training file")
    add("--validation_file", metavar="FILE", help="without one, part of the rest is held out")
    add("--test_file", metavar="FILE", help="not scored; raw texts that match it are dropped")
    add(
        "--texts",
        action="append",
        default=[],
        type=Path,
        metavar="FILE",
        help="raw reviews, in any format that `extract` reads; may be given several times",
    )
    add("--column", help="of --texts, that holds the reviews (default: the one that plainly does)")
    add("--output_dir", required=True, type=Path, metavar="DIR", help="the folder to write")
    add("--overwrite", action="store_true", help="replace DIR if it holds a student")
    add(
        "--characters",
        type=whole_number(1),
        default=3_000_000,
        metavar="N",
        help="how much text the teacher reads (default: %(default)s)",
    )
    add(
        "--epochs",
        type=whole_number(1),
        default=12,
        metavar="N",
        help="of the student (default: %(default)s)",
    )
    add(
        "--seed",
        type=whole_number(0),
        default=42,
        metavar="N",
        help="for all that is random (default: %(default)s)",
    )
    add("--device", help="for the teacher, such as cpu or cuda (default: a GPU if there is one)")
    add_read_flags(parser)
    return parser
