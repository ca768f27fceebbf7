"""From a network's probabilities to calibrated scores, and keeping what scores high enough."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from .errors import FlagError, ReviewspanError
from .record import Review, Term

_DIGITS = 4
_NEAR_ZERO = 1e-9


def log_odds(chances: np.ndarray) -> np.ndarray:
    inside = chances.clip(_NEAR_ZERO, 1 - _NEAR_ZERO)
    return np.log(inside / (1 - inside))


def calibrated(chances: np.ndarray, calibration: Sequence[float]) -> np.ndarray:
    """Platt's scaling: `calibration` is the slope and the intercept of a line in log-odds."""
    slope, intercept = calibration
    return (0.5 + 0.5 * np.tanh((slope * log_odds(chances) + intercept) / 2)).round(_DIGITS)


def check_min_score(min_score: float) -> None:
    if not 0 <= min_score <= 1:
        raise FlagError(f"the minimum score is {min_score:g}; it must be from 0 to 1")


def above(review: Review, min_score: float) -> Review:
    """The review with only the terms and pairs that score `min_score` or more."""
    if not min_score or review.terms is None:
        return review
    if any(term.score is None for term in review.terms):
        raise ReviewspanError("a minimum score needs scores, and these terms have none")
    pairs = review.pairs and tuple(p for p in review.pairs if (p.score or 0) >= min_score)
    terms = {i: term for i, term in enumerate(review.terms) if (term.score or 0) >= min_score}
    return with_terms(replace(review, pairs=pairs), terms)


def with_terms(review: Review, kept: Mapping[int, Term]) -> Review:
    """The review with these terms, given by their old indexes, and the pairs among them."""
    moved = {old: new for new, old in enumerate(kept)}
    pairs = review.pairs and tuple(
        replace(
            pair,
            aspect=None if pair.aspect is None else moved[pair.aspect],
            opinion=moved[pair.opinion],
        )
        for pair in review.pairs
        if pair.opinion in moved and (pair.aspect is None or pair.aspect in moved)
    )
    return replace(review, terms=tuple(kept.values()), pairs=pairs)
