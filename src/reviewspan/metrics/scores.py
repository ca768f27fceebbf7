"""Every measure of predicted records against gold records."""

from collections.abc import Callable, Sequence

from reviewspan.metrics.counts import Counts, annotated, keyed_terms, pair_counts, triplet_counts
from reviewspan.metrics.tags import score_tags
from reviewspan.modeling.errors import ReviewspanError
from reviewspan.modeling.record import Review
from reviewspan.modeling.words import split_words, tags_from_terms

Rows = list[list[str]]


def compute_scores(
    gold: Sequence[Review],
    predicted: Sequence[Review],
    compute: Callable[..., dict[str, float]] = score_tags,
) -> dict[str, float]:
    """`compute` is `BioMetric.compute` or the function behind it, which needs no torch."""
    reviews = annotated(gold, predicted)
    if not reviews:
        raise ReviewspanError("nothing to score: no gold review has its terms annotated")
    references, predictions = _span_rows(reviews)
    scores = compute(predictions=predictions, references=references, words=False)
    references, predictions = _word_rows(reviews)
    scores |= compute(predictions=predictions, references=references, spans=False)
    linked = [both for both in reviews if both[0].pairs is not None]
    if any(found.pairs is not None for _, found in linked):
        scores |= Counts.total(pair_counts(*both) for both in linked).named("pair")
        scores |= Counts.total(triplet_counts(*both) for both in linked).named("triplet")
    return scores


def _span_rows(reviews: list[tuple[Review, Review]]) -> tuple[Rows, Rows]:
    """Tags that make seqeval match on character offsets, overlapping terms included.

    Each distinct span stands as one token, followed by an O, and is tagged on the sides that
    have it.
    """
    references: Rows = []
    predictions: Rows = []
    for gold, predicted in reviews:
        wanted, found = keyed_terms(gold), keyed_terms(predicted)
        references.append([])
        predictions.append([])
        for key, term in (wanted | found).items():
            opener = "I" if term.orphan else "B"
            references[-1] += [f"B-{term.label}" if key in wanted else "O", "O"]
            predictions[-1] += [f"{opener}-{term.label}" if key in found else "O", "O"]
    return references, predictions


def _word_rows(reviews: list[tuple[Review, Review]]) -> tuple[Rows, Rows]:
    """Both sides' tags on the gold's own words, or on ours where it has none."""
    references, predictions = [], []
    for gold, predicted in reviews:
        words = [(word.start, word.end) for word in gold.words or ()] or split_words(gold.text)
        references.append(tags_from_terms(words, gold.terms or (), keep_orphans=True))
        predictions.append(tags_from_terms(words, predicted.terms or (), keep_orphans=True))
    return references, predictions
