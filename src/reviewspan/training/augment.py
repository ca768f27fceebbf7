"""New labelled reviews from old ones."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from random import Random

from reviewspan.modeling.record import Review, Term
from reviewspan.modeling.words import split_words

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


def joined(reviews: Sequence[Review]) -> Review:
    """One review that says what all of these say."""
    text, pairs = "", []
    terms: list[Term] = []
    for review in reviews:
        for pair in review.pairs or ():
            aspect = None if pair.aspect is None else pair.aspect + len(terms)
            pairs.append(replace(pair, aspect=aspect, opinion=pair.opinion + len(terms)))
        for term in review.terms or ():
            terms.append(replace(term, start=term.start + len(text), end=term.end + len(text)))
        text += f"{review.text} "
    linked = all(review.pairs is not None for review in reviews)
    return Review(reviews[0].id, text[:-1], tuple(terms), tuple(pairs) if linked else None)


def with_wrong_terms(review: Review, share: float, random: Random) -> Review:
    """Some terms gain or lose a word, and with it their pairs, and other words become terms."""
    if not review.terms or review.pairs is None:
        return review
    words, terms, extra = split_words(review.text), list(review.terms), []
    for index, term in enumerate(review.terms):
        inside = [
            i for i, (start, end) in enumerate(words) if term.start < end and start < term.end
        ]
        if inside and random.random() < share:
            edges = [inside[0], inside[-1]]
            edges[random.randrange(2)] += random.choice((-1, 1))
            if 0 <= edges[0] <= edges[1] < len(words):
                terms[index] = _moved(term, review.text, words[edges[0]][0], words[edges[1]][1])
        if random.random() < share:
            extra.append(_moved(term, review.text, *random.choice(words)))
    right = {None, *(index for index, term in enumerate(review.terms) if term == terms[index])}
    pairs = tuple(pair for pair in review.pairs if {pair.aspect, pair.opinion} <= right)
    free = [new for new in extra if not any(t.start < new.end and new.start < t.end for t in terms)]
    return Review(review.id, review.text, (*terms, *free), pairs)


def _moved(term: Term, text: str, start: int, end: int) -> Term:
    return replace(term, start=start, end=end, text=text[start:end])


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
