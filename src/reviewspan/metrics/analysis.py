"""The scores of one system with their error analysis, as `--json` prints them."""

from collections.abc import Callable, Sequence
from typing import Any

from reviewspan.metrics.bootstrap import f1_interval, paired_test
from reviewspan.metrics.confidence import confidence
from reviewspan.metrics.counts import (
    Counts,
    annotated,
    keyed_terms,
    span_counts,
    triplet_counts,
)
from reviewspan.metrics.errors import KINDS, Mistake, find_mistakes
from reviewspan.metrics.scores import compute_scores
from reviewspan.metrics.seen import Seen
from reviewspan.modeling.record import Review

Scored = list[tuple[Review, Review]]


def analyse(
    gold: Sequence[Review], predicted: Sequence[Review], seen: Seen | None = None, examples: int = 0
) -> dict[str, Any]:
    """`score_reviews`'s keys, and those that docs/scoring.md lists under JSON."""
    reviews = annotated(gold, predicted)
    results: dict[str, Any] = {"reviews": len(reviews), "span_mode": "lenient"}
    results |= compute_scores(gold, predicted)
    results["span_f1_interval"] = f1_interval(_span_counts(reviews))
    if "triplet_f1" in results:
        results["triplet_f1_interval"] = f1_interval(_triplet_counts(reviews))
    if seen is not None:
        results["reviews_in_training"] = sum(seen.has_review(review) for review, _ in reviews)
        for name, known in (("seen", True), ("unseen", False)):
            counts = Counts.total(_counts_among(seen, known, *both) for both in reviews)
            results |= counts.named(name) | {f"{name}_gold": counts.gold}
    results |= confidence(reviews)
    mistakes: dict[str, list[tuple[Review, Mistake]]] = {kind: [] for kind in KINDS}
    for wanted, found in reviews:
        for mistake in find_mistakes(wanted, found):
            mistakes[mistake.kind].append((wanted, mistake))
    results["errors"] = {kind: len(found) for kind, found in mistakes.items()}
    if examples:
        results["examples"] = {
            kind: [_example(*both) for both in found[:examples]] for kind, found in mistakes.items()
        }
    return results


def compare(
    gold: Sequence[Review], first: Sequence[Review], second: Sequence[Review]
) -> dict[str, dict]:
    """Paired bootstrap tests of first minus second, by measure."""
    systems = [annotated(gold, predicted) for predicted in (first, second)]
    measures: dict[str, Callable[[Scored], list[Counts]]] = {"span": _span_counts}
    if all(any(None not in (a.pairs, b.pairs) for a, b in reviews) for reviews in systems):
        measures["triplet"] = _triplet_counts
    return {
        f"{prefix}_{name}": test
        for prefix, counts in measures.items()
        for name, test in paired_test(*map(counts, systems)).items()
    }


def _span_counts(reviews: Scored) -> list[Counts]:
    return [span_counts(*both) for both in reviews]


def _triplet_counts(reviews: Scored) -> list[Counts]:
    return [triplet_counts(*both) for both in reviews if both[0].pairs is not None]


def _counts_among(seen: Seen, known: bool, gold: Review, predicted: Review) -> Counts:
    """Counts among the terms whose wording was, or was not, a term in training."""
    wanted, found = (
        {key for key, term in keyed_terms(review).items() if seen.has_term(term) == known}
        for review in (gold, predicted)
    )
    return Counts.of(wanted, found)


def _example(review: Review, mistake: Mistake) -> dict[str, Any]:
    return {
        "id": review.id,
        "text": review.text,
        "gold": mistake.gold and mistake.gold.to_dict(),
        "predicted": mistake.predicted and mistake.predicted.to_dict(),
    }
