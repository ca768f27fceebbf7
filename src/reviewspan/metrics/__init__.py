"""Scoring predictions against gold labels. Importing this package loads no heavy library."""

from collections.abc import Sequence

from reviewspan.modeling.record import Review

__all__ = ["score_reviews"]


def score_reviews(gold: Sequence[Review], predicted: Sequence[Review]) -> dict[str, float]:
    """Every measure of docs/scoring.md, for the same reviews in the same order."""
    from reviewspan.metrics.metric import BioMetric
    from reviewspan.metrics.scores import compute_scores

    return compute_scores(gold, predicted, BioMetric().compute)
