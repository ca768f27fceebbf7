"""Whether scores mean what they say, and what a minimum score trades."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from reviewspan.metrics.counts import Counts, keyed_terms, span_counts, triplet_counts, triplet_keys
from reviewspan.modeling.record import Review
from reviewspan.modeling.scores import above

Scored = Sequence[tuple[Review, Review]]  # gold and predicted
MIN_SCORES = (0.0, 0.5, 0.7, 0.8, 0.9, 0.95)
_BINS = 10


def term_outcomes(reviews: Scored) -> np.ndarray:
    """A row for each predicted term: its score, and 1 if it is right."""
    rows = []
    for gold, predicted in reviews:
        wanted = keyed_terms(gold)
        rows += [(term.score, key in wanted) for key, term in keyed_terms(predicted).items()]
    return np.array(rows, float).reshape(-1, 2)


def pair_outcomes(reviews: Scored) -> np.ndarray:
    """The same for each predicted triplet, in reviews whose pairs are annotated."""
    rows = []
    for gold, predicted in reviews:
        if gold.pairs is not None:
            wanted = set(triplet_keys(gold))
            for pair, key in zip(predicted.pairs or (), triplet_keys(predicted), strict=True):
                rows.append((pair.score, key in wanted or (key[0], None) in wanted))
    return np.array(rows, float).reshape(-1, 2)


def calibration_error(outcomes: np.ndarray) -> float:
    """The mean gap between score and share right, over ten bins of equal width."""
    scores, right = outcomes.T
    bins = (scores * _BINS).astype(int).clip(0, _BINS - 1)
    return float(np.abs(np.bincount(bins, scores - right)).sum() / len(scores))


def confidence(reviews: Scored) -> dict[str, Any]:
    """The keys that docs/scoring.md lists under Scores; none unless every term has a score."""
    terms, pairs = term_outcomes(reviews), pair_outcomes(reviews)
    if not len(terms) or np.isnan(terms).any():
        return {}
    results: dict[str, Any] = {"span_calibration_error": calibration_error(terms)}
    linked = len(pairs) and not np.isnan(pairs).any()
    if linked:
        results["triplet_calibration_error"] = calibration_error(pairs)
    results["by_min_score"] = []
    for min_score in MIN_SCORES:
        kept = [(gold, above(predicted, min_score)) for gold, predicted in reviews]
        row = Counts.total(span_counts(*both) for both in kept).named("span")
        if linked:
            counts = (triplet_counts(*both) for both in kept if both[0].pairs is not None)
            row |= Counts.total(counts).named("triplet")
        results["by_min_score"].append({"min_score": min_score} | row)
    return results
