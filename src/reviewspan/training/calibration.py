"""Fitting a model's scores, and the score that a term or a pair needs, to validation reviews."""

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


def calibrate(
    tag: Callable[..., list[Review]], gold: Sequence[Review], drop_unsure_terms: bool = False
) -> dict[str, Any]:
    """New values for fields of `Settings`. `tag` takes reviews, and fields to tag them with."""
    probe = (_PROBE_SLOPE, 0.0)
    thresholds = {"term_threshold": 0.0, "pair_threshold": _LEAST_PAIR}
    found = tag(gold, term_calibration=probe, pair_calibration=probe, **thresholds)
    reviews = annotated(gold, found)
    settings: dict[str, Any] = {"term_threshold": 0.0}
    if len(terms := term_outcomes(reviews)):
        slope, intercept = line = _fit_line(terms)
        settings["term_calibration"] = [slope * _PROBE_SLOPE, intercept]
        if drop_unsure_terms:
            wanted = sum(len(review.terms or ()) for review in gold)
            settings["term_threshold"] = _term_threshold(terms, line, wanted)
    if len(pairs := pair_outcomes(reviews)):
        slope, intercept = line = _fit_line(pairs)
        settings["pair_calibration"] = [slope * _PROBE_SLOPE, intercept]
        wanted = sum(len(review.pairs or ()) for review in gold)
        least = float(calibrated(np.array(_LEAST_PAIR), line))
        settings["pair_threshold"] = round(max(_break_even(pairs, wanted), least), 4)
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


def _term_threshold(outcomes: np.ndarray, line: tuple[float, float], wanted: int) -> float:
    """0 unless the reviews show a gain, so that a poor fit to a few of them costs no terms."""
    least = round(_break_even(outcomes, wanted), 4)
    scores, right = outcomes.T
    kept = right[calibrated(scores, line) >= least]
    gains = kept.sum() * (wanted + len(right)) > right.sum() * (wanted + len(kept))
    return least if gains else 0.0


def _break_even(outcomes: np.ndarray, wanted: int) -> float:
    """Half of the best F1: a finding that is likelier than that raises F1 (Lipton et al., 2014)."""
    right = outcomes[np.argsort(-outcomes[:, 0]), 1].cumsum()
    return float((right / (wanted + 1 + np.arange(len(right)))).max())
