"""`reviewspan score GOLD PREDICTED`: score a file of predictions."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from reviewspan.cli.data_flags import read_options
from reviewspan.cli.parsing import Parser
from reviewspan.cli.scoring import GOLD_HELP, add_scoring_flags, print_scores, read_gold
from reviewspan.data_prep.formats import ReadOptions, read_labelled
from reviewspan.metrics.alignment import line_up
from reviewspan.metrics.labels import labels_of, meet_labels, relabel
from reviewspan.metrics.seen import SEEN_FILE, Seen, load_seen
from reviewspan.modeling.errors import ReviewspanError
from reviewspan.modeling.record import Review


def main(argv: Sequence[str]) -> int:
    parser = Parser("score")
    parser.add_argument("gold", metavar="GOLD", help=GOLD_HELP)
    parser.add_argument("predicted", metavar="PREDICTED", help="the same reviews, in any format")
    parser.add_argument(
        "--trained-on",
        metavar="FILE|MODEL",
        help="the training file or the model's folder, to score seen and unseen terms apart",
    )
    add_scoring_flags(parser, rival="PREDICTIONS")
    args = parser.parse(argv)
    gold = read_gold(args)
    options = read_options(args)
    unmapped = replace(options, label_map={})

    def predict(file: str) -> list[Review]:
        found = read_labelled(file, unmapped)
        try:
            found = line_up(gold, found)
        except ReviewspanError as error:
            raise ReviewspanError(f"{file} does not line up with {args.gold}: {error}") from None
        names = meet_labels(gold, labels_of(found), options.label_map, file)
        return [relabel(review, names) for review in found]

    seen = _read_seen(Path(args.trained_on), unmapped) if args.trained_on else None
    print_scores(args, gold, predict, args.predicted, seen)
    return 0


def _read_seen(path: Path, options: ReadOptions) -> Seen:
    seen = load_seen(path) if path.is_dir() else Seen.of(read_labelled(path, options))
    if seen is None:
        raise ReviewspanError(f"{path}: has no {SEEN_FILE}; give --trained-on the training file")
    return seen
