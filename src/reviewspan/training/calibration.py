"""Fitting a model's scores, and the score that a pair needs, to validation reviews."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from reviewspan.metrics.confidence import pair_outcomes, term_outcomes
from reviewspan.metrics.counts import annotated
from reviewspan.modeling.record import Review
from reviewspan.modeling.scores import calibrated, log_odds

# The reviews are tagged with this slope, so that rounding leaves sure terms apart.
_PROBE_SLOPE = 0.4
# Pairs less likely than this could never be given, and would swamp those that could.
_LEAST_PAIR = 0.2
_NEWTON_STEPS = 30


def calibrate(tag: Callable[..., list[Review]], gold: Sequence[Review]) -> dict[str, Any]:
    """New values for fields of `Settings`. `tag` takes reviews, and fields to tag them with."""
    probe = (_PROBE_SLOPE, 0.0)
    found = tag(gold, term_calibration=probe, pair_calibration=probe, pair_threshold=_LEAST_PAIR)
    reviews = annotated(gold, found)
    settings: dict[str, Any] = {}
    if len(terms := term_outcomes(reviews)):
        slope, intercept = _fit_line(terms)
        settings["term_calibration"] = [slope * _PROBE_SLOPE, intercept]
    if len(pairs := pair_outcomes(reviews)):
        slope, intercept = line = _fit_line(pairs)
        settings["pair_calibration"] = [slope * _PROBE_SLOPE, intercept]
        wanted = sum(len(review.pairs or ()) for review in gold)
        best_f1 = _best_f1(pairs, wanted)
        # A pair raises F1 if its chance of being right is over half of F1 (Lipton et al., 2014).
        least = float(calibrated(np.array(_LEAST_PAIR), line))
        settings["pair_threshold"] = round(max(best_f1 / 2, least), 4)
    return settings


def _fit_line(outcomes: np.ndarray) -> tuple[float, float]:
    """Logistic regression on log-odds. A weak pull to no change steadies it on a few reviews."""
    scores, right = outcomes.T
    inputs = np.stack([log_odds(scores.clip(1e-4, 1 - 1e-4)), np.ones(len(scores))], axis=1)
    unchanged, line = np.array([1.0, 0.0]), np.zeros(2)
    for _ in range(_NEWTON_STEPS):
        chances = 1 / (1 + np.exp(-inputs @ line))
        curvature = inputs.T * (chances * (1 - chances)) @ inputs + np.eye(2)
        line += np.linalg.solve(curvature, inputs.T @ (right - chances) + unchanged - line)
    # A model that has learned nothing must still rank its own findings the right way up.
    return max(float(line[0]), 0.1), float(line[1])


def _best_f1(outcomes: np.ndarray, wanted: int) -> float:
    right = outcomes[np.argsort(-outcomes[:, 0]), 1].cumsum()
    return float((2 * right / (wanted + 1 + np.arange(len(right)))).max())
