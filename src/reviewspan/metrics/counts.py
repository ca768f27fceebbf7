"""What counts as one right answer, and the precision, recall and F1 of such counts."""

from collections.abc import Iterable, Sequence, Set
from typing import NamedTuple, Self

from reviewspan.modeling.record import Review, Term

TermKey = tuple[int, int, str]
PairKey = tuple[TermKey | None, TermKey]


class Counts(NamedTuple):
    gold: int = 0
    found: int = 0
    right: int = 0

    @classmethod
    def of(cls, gold: Set[object], found: Set[object]) -> Self:
        return cls(len(gold), len(found), len(gold & found))

    @classmethod
    def total(cls, parts: Iterable[Self]) -> Self:
        return cls(*map(sum, zip(*parts, strict=True)))

    @property
    def f1(self) -> float:
        return 2 * self.right / ((self.gold + self.found) or 1)

    def named(self, prefix: str) -> dict[str, float]:
        """Precision, recall and F1. Each is 0 where it would divide by zero."""
        return {
            f"{prefix}_precision": self.right / (self.found or 1),
            f"{prefix}_recall": self.right / (self.gold or 1),
            f"{prefix}_f1": self.f1,
        }


def annotated(gold: Sequence[Review], predicted: Sequence[Review]) -> list[tuple[Review, Review]]:
    """Each gold review that has its terms annotated, beside its prediction."""
    return [both for both in zip(gold, predicted, strict=True) if both[0].terms is not None]


def term_key(term: Term) -> TermKey:
    return term.start, term.end, term.label


def keyed_terms(review: Review) -> dict[TermKey, Term]:
    """The review's terms. One that is listed twice counts once."""
    return {term_key(term): term for term in review.terms or ()}


def span_counts(gold: Review, predicted: Review) -> Counts:
    return Counts.of(keyed_terms(gold).keys(), keyed_terms(predicted).keys())


def pair_counts(gold: Review, predicted: Review) -> Counts:
    return Counts.of(*({pair for pair, _ in triplet_keys(side)} for side in (gold, predicted)))


def triplet_counts(gold: Review, predicted: Review) -> Counts:
    """Any polarity is right for a gold pair that has none."""
    wanted = set(triplet_keys(gold))
    found = {
        (pair, None if (pair, None) in wanted else polarity)
        for pair, polarity in triplet_keys(predicted)
    }
    return Counts.of(wanted, found)


def triplet_keys(review: Review) -> list[tuple[PairKey, str | None]]:
    keys = [term_key(term) for term in review.terms or ()]
    return [
        ((None if pair.aspect is None else keys[pair.aspect], keys[pair.opinion]), pair.polarity)
        for pair in review.pairs or ()
    ]
