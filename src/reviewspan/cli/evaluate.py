"""`reviewspan evaluate MODEL DATA`: score a model on labelled data."""

import logging
from collections.abc import Sequence

from reviewspan.cli.data_flags import read_options
from reviewspan.cli.parsing import Parser
from reviewspan.cli.scoring import GOLD_HELP, add_scoring_flags, print_scores, read_gold
from reviewspan.extractor import Extractor
from reviewspan.metrics.labels import meet_labels, relabel
from reviewspan.metrics.seen import SEEN_FILE, load_seen
from reviewspan.modeling.record import Review
from reviewspan.taggers.folders import find_folder, read_config

logger = logging.getLogger(__name__)


def main(argv: Sequence[str]) -> int:
    parser = Parser("evaluate")
    parser.add_argument("model", metavar="MODEL", help="a model folder or Hub id")
    parser.add_argument("gold", metavar="DATA", help=GOLD_HELP)
    parser.add_argument("--device", help="such as cpu or cuda (default: a GPU if there is one)")
    add_scoring_flags(parser, rival="MODEL")
    args = parser.parse(argv)
    from reviewspan.data_prep.progress import progress_bar

    models = [args.model, args.against] if args.against else [args.model]
    folders = {model: find_folder(model) for model in models}
    gold = [review for review in read_gold(args) if review.terms is not None]
    # Labels are checked before any weights are loaded.
    label_map = read_options(args).label_map
    names = {
        model: meet_labels(gold, read_config(folder)["term_labels"], label_map, model)
        for model, folder in folders.items()
    }
    seen = load_seen(folders[args.model])
    if seen is None:
        logger.warning("%s has no %s, so what it was trained on is unknown.", args.model, SEEN_FILE)

    def predict(model: str) -> list[Review]:
        found = Extractor.from_pretrained(folders[model], args.device).extract_many(gold)
        progress = progress_bar("reviews", iterable=found, total=len(gold), leave=False)
        return [relabel(review, names[model]) for review in progress]

    print_scores(args, gold, predict, args.model, seen)
    return 0
