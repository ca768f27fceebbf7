"""How far a score could move on another sample of reviews, and whether two systems differ."""

from collections.abc import Sequence

import numpy as np

from reviewspan.metrics.counts import Counts

RESAMPLES = 10_000
_BLOCK = 500  # resamples drawn at once
_MEASURES = ("precision", "recall", "f1")


def f1_interval(counts: Sequence[Counts]) -> list[float]:
    """The 95% percentile interval of micro F1, from each review's counts."""
    return _interval(_measures(_resampled_totals(np.array(counts)))[2])


def paired_test(first: Sequence[Counts], second: Sequence[Counts]) -> dict[str, dict]:
    """First minus second in precision, recall and F1, with both drawn on the same reviews.

    The p-value is two-sided: the share of resampled differences that lie at least as far from the
    observed difference as that lies from zero.
    """
    counts = np.hstack([np.array(first), np.array(second)])
    observed, resampled = (
        _measures(totals[:, :3]) - _measures(totals[:, 3:])
        for totals in (counts.sum(axis=0, keepdims=True), _resampled_totals(counts))
    )
    results = {}
    for name, (difference,), draws in zip(_MEASURES, observed, resampled, strict=True):
        # The margin keeps exact ties, which small samples are full of, from being lost to rounding.
        as_far = np.count_nonzero(abs(draws - difference) >= abs(difference) - 1e-12)
        results[name] = {
            "difference": float(difference),
            "interval": _interval(draws),
            "p_value": (int(as_far) + 1) / (RESAMPLES + 1),
        }
    return results


def _resampled_totals(counts: np.ndarray) -> np.ndarray:
    """Column sums of resampled rows, the same on every call.

    Reviews with equal counts are drawn as one group, so the cost hardly grows with their number.
    """
    rows, sizes = np.unique(counts, axis=0, return_counts=True)
    random = np.random.default_rng(0)
    return np.vstack(
        [
            random.multinomial(len(counts), sizes / len(counts), size=_BLOCK) @ rows
            for _ in range(RESAMPLES // _BLOCK)
        ]
    )


def _measures(totals: np.ndarray) -> np.ndarray:
    gold, found, right = totals.T
    return np.array([right, right, 2 * right]) / np.maximum([found, gold, gold + found], 1)


def _interval(draws: np.ndarray) -> list[float]:
    return np.percentile(draws, [2.5, 97.5]).tolist()
