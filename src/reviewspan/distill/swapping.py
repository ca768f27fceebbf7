"""Rewriting a labelled review so that its terms keep their places."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from random import Random

from reviewspan.modeling.record import Review, Term

Edit = tuple[int, int, str]  # start, end, and what to write there


def rewritten(review: Review, edits: Sequence[Edit]) -> Review:
    """`edits` are in text order. One that touches a term lies inside it, or replaces it whole."""
    text = review.text
    for start, end, new in reversed(edits):
        text = text[:start] + new + text[end:]

    def moved(term: Term) -> Term:
        start = term.start + sum(len(new) - (b - a) for a, b, new in edits if b <= term.start)
        end = term.end + sum(len(new) - (b - a) for a, b, new in edits if a < term.end)
        return replace(term, start=start, end=end, text=text[start:end])

    terms = review.terms and tuple(map(moved, review.terms))
    return Review(review.id, text, terms, review.pairs)


class TermSwapper:
    """Puts other terms of the same label, and in pairs of the same kind, in a review's places."""

    def __init__(self, reviews: Sequence[Review]) -> None:
        self._wordings = defaultdict(list)
        for review in reviews:
            for index, term in enumerate(review.terms or ()):
                self._wordings[_kind(review, index, term)].append(term.text)

    def swapped(self, review: Review, share: float, random: Random) -> Review:
        terms = review.terms or ()
        edits = [
            (term.start, term.end, random.choice(self._wordings[_kind(review, index, term)]))
            for index, term in enumerate(terms)
            if random.random() < share
            and sum(other.start < term.end and term.start < other.end for other in terms) == 1
        ]
        return rewritten(review, sorted(edits))


def _kind(review: Review, index: int, term: Term) -> tuple:
    own = (pair for pair in review.pairs or () if pair.opinion == index)
    return term.label, frozenset((pair.polarity, pair.aspect is None) for pair in own)
