"""Choosing, on validation data, the score below which a pair is not given."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from reviewspan.metrics import score_reviews
from reviewspan.modeling.record import Review

THRESHOLDS = [round(0.05 * step, 2) for step in range(2, 16)]


def best_threshold(gold: Sequence[Review], predicted: Sequence[Review]) -> float:
    """`predicted` holds every pair that scores `THRESHOLDS[0]` or more."""
    scores = [
        score_reviews(gold, [_above(review, threshold) for review in predicted])["triplet_f1"]
        for threshold in THRESHOLDS
    ]
    # A few hundred reviews give a ragged curve, so each point is judged with its neighbours.
    smooth = np.convolve(np.pad(scores, 2, mode="edge"), [1, 2, 3, 2, 1], mode="valid")
    return THRESHOLDS[int(smooth.argmax())]


def _above(review: Review, threshold: float) -> Review:
    pairs = (pair for pair in review.pairs or () if (pair.score or 0) >= threshold)
    return replace(review, pairs=tuple(pairs))
