"""What `evaluate` and `score` share: their flags, their gold and their output."""

import argparse
import json
import logging
from collections.abc import Callable

from reviewspan.cli.data_flags import add_read_flags, read_options
from reviewspan.cli.parsing import whole_number
from reviewspan.data_prep.splits import load_test
from reviewspan.metrics.seen import Seen
from reviewspan.modeling.errors import ReviewspanError
from reviewspan.modeling.record import Review

logger = logging.getLogger(__name__)

GOLD_HELP = "a labelled file, or the name of a dataset for its test split"


def add_scoring_flags(parser: argparse.ArgumentParser, rival: str) -> None:
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    parser.add_argument(
        "--examples",
        type=whole_number(0),
        default=0,
        metavar="N",
        help="show N errors of each kind",
    )
    parser.add_argument(
        "--against", metavar=rival, help=f"compare with other {rival} by a paired bootstrap test"
    )
    add_read_flags(parser)


def read_gold(args: argparse.Namespace) -> list[Review]:
    gold = load_test(args.gold, read_options(args))
    unlabelled = sum(review.terms is None for review in gold)
    if unlabelled == len(gold):
        raise ReviewspanError(f"{args.gold}: nothing to score: no review has its terms annotated")
    if unlabelled:
        logger.warning("%s: reviews that are not annotated, left out: %d", args.gold, unlabelled)
    return gold


def print_scores(
    args: argparse.Namespace,
    gold: list[Review],
    predict: Callable[[str], list[Review]],
    system: str,
    seen: Seen | None,
) -> None:
    """Score `system`, whose records `predict` gives, and compare it with `--against`."""
    # seqeval imports scikit-learn, which is too slow for --help.
    from reviewspan.metrics.analysis import analyse, compare
    from reviewspan.metrics.summary import summary

    predicted = predict(system)
    results = analyse(gold, predicted, seen, args.examples)
    if args.against:
        results["against"] = args.against
        results["comparison"] = compare(gold, predicted, predict(args.against))
    print(json.dumps(results, indent=1, ensure_ascii=False) if args.json else summary(results))
