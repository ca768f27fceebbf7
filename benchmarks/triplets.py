"""Triplet F1 on three seeds, beside the rule "nearest aspect", and what pairs cost in time.

    python benchmarks/triplets.py [DATASET ...]

Runs are kept in runs/triplets, and a finished one is not run again. Run it on an idle machine.
"""

import sys
import time
from dataclasses import replace
from pathlib import Path

from neural_rows import SEEDS, cpu_seconds, spread, table, trained

from reviewspan import Extractor, Pair
from reviewspan.data_prep.splits import load_test
from reviewspan.metrics import score_reviews

RESULTS = Path("runs/triplets")
MEASURES = ("span_mean_f1", "triplet_f1", "pair_f1")
RECIPES = {"airy-triplets": "default", "aste-14res": "english", "aste-14lap": "english"}


def nearest_aspect(review, implicit):
    """The model's terms, with each opinion on the aspect that is fewest characters away.

    In a review with no aspect, its opinions pair with an implicit one if the corpus has such.
    """
    terms = review.terms
    aspects = [index for index, term in enumerate(terms) if term.label == "ASPECT"]

    def nearest(opinion):
        gaps = {i: max(terms[i].start - opinion.end, opinion.start - terms[i].end) for i in aspects}
        return min(gaps, key=gaps.get, default=None)

    pairs = [Pair(nearest(term), i) for i, term in enumerate(terms) if term.label == "OPINION"]
    return replace(review, pairs=tuple(pairs) if aspects or implicit else ())


def extract_and_time_pairs(folder, gold):
    """The records, and the time spent on pairs over the time spent on all else."""
    extractor = Extractor.from_pretrained(folder)
    tagger, spent = extractor.tagger, []

    def timed(function):
        def call(*arguments):
            started = time.perf_counter()
            result = function(*arguments)
            spent.append(time.perf_counter() - started)
            return result

        return call

    projection = tagger.network.model.pair_head.project
    projection.forward, tagger._pair = timed(projection.forward), timed(tagger._pair)
    found = timed(list)(extractor.extract_many(gold))
    *for_pairs, whole = spent
    return found, sum(for_pairs) / (whole - sum(for_pairs))


def row(dataset):
    flags = [f"--recipe={RECIPES[dataset]}", f"--dataset={dataset}", "--score_test=False"]
    runs = [trained(RESULTS / f"{dataset}-{seed}", *flags, f"--seed={seed}") for seed in SEEDS]
    gold = load_test(dataset)
    implicit = any(pair.aspect is None for review in gold for pair in review.pairs)
    by_seed, costs = [], []
    for run in runs:
        found, cost = extract_and_time_pairs(run.folder, gold)
        learned = score_reviews(gold, found)
        by_rule = score_reviews(gold, [nearest_aspect(review, implicit) for review in found])
        by_seed.append([*(learned[key] for key in MEASURES), by_rule["pair_f1"]])
        costs.append(cost)
    return [
        f"`{dataset}`, `{RECIPES[dataset]}`",
        *map(spread, zip(*by_seed, strict=True)),
        f"{100 * max(costs):.1f}%",
        f"{cpu_seconds(runs) / 60:.0f}",
    ]


def main():
    measures = ["Span F1", "Triplet F1", "Pair F1", "Pair F1, nearest aspect", "Time pairs add"]
    print(table(["Corpus, recipe", *measures, "CPU minutes"], map(row, sys.argv[1:] or RECIPES)))


if __name__ == "__main__":
    main()
