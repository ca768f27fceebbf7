"""`reviewspan export MODEL OUT_DIR`: an int8 ONNX copy of a model, checked against it."""

import argparse
import shlex
from collections.abc import Sequence
from pathlib import Path

from reviewspan.cli.data_flags import add_read_flags, read_options
from reviewspan.cli.parsing import Parser
from reviewspan.modeling.errors import ReviewspanError
from reviewspan.modeling.record import Review
from reviewspan.taggers.folders import (
    VALIDATION_FILE,
    find_folder,
    read_config,
    refuse_other_folder,
)


def main(argv: Sequence[str]) -> int:
    parser = Parser("export")
    add = parser.add_argument
    add("model", metavar="MODEL", help="a model folder or Hub id")
    add("output", metavar="OUT_DIR", type=Path, help="the folder to write")
    add(
        "--validation_file",
        metavar="FILE",
        help="labelled reviews to compare the two on (default: the model's held-out reviews)",
    )
    add("--overwrite", action="store_true", help="replace OUT_DIR if it holds an export")
    add_read_flags(parser)
    args = parser.parse(argv)

    source = find_folder(args.model)
    config = read_config(source)
    if config["kind"] != "encoder":
        raise ReviewspanError(
            f"{args.model}: is of the kind {config['kind']}; only an encoder can be exported"
        )
    refuse_other_folder(args.output, "onnx", "an export", args.overwrite)
    gold = _gold(args, source, config["term_labels"])

    from reviewspan.export.run import export_model
    from reviewspan.metrics.table import score_table

    scores = export_model(source, args.output, gold, args.overwrite)
    folder = shlex.quote(args.output.as_posix())
    print(f"\n{score_table(scores)}\n\nThe export is in {folder}. Next:")
    print(f"  reviewspan extract {folder} reviews.csv -o terms.jsonl")
    return 0


def _gold(args: argparse.Namespace, source: Path, labels: Sequence[str]) -> list[Review]:
    from reviewspan.data_prep.formats import read_labelled
    from reviewspan.metrics.labels import labels_of

    held_out = source / VALIDATION_FILE
    if args.validation_file:
        reviews = read_labelled(args.validation_file, read_options(args))
    elif held_out.is_file() and held_out.stat().st_size:
        reviews = read_labelled(held_out)
    else:
        raise ReviewspanError(
            f"{args.model}: has no held-out reviews to check the export on; give --validation_file"
        )
    gold = [review for review in reviews if review.terms is not None and review.text.strip()]
    if not labels_of(gold) & set(labels):
        raise ReviewspanError(
            f"{args.validation_file or held_out}: has no term with one of the model's labels, "
            f"{', '.join(labels)}; give another --validation_file, or --label-map"
        )
    return gold
