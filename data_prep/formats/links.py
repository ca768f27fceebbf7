"""From an annotation tool's spans and arrows to terms and pairs."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, replace

from reviewspan.data_prep.formats.polarity import as_polarity, name_parts, polarity_in
from reviewspan.modeling.errors import ReviewspanError
from reviewspan.modeling.record import POLARITIES, Pair, Review, Term
from reviewspan.modeling.words import Span

_ASPECT_WORDS = {"aspect", "aspects", "asp", "aspek", "target", "feature"}
_OPINION_WORDS = {"opinion", "opinions", "op", "opini", "sentiment", "sentimen", "expression"}


@dataclass(frozen=True)
class Mark:
    """One label on one span. Arrows name it by `key`, which a span's several labels may share."""

    key: Hashable
    span: Span
    label: str
    polarity: str | None = None


@dataclass(frozen=True)
class Link:
    """An arrow between two marks. One from a mark to itself means that the aspect is implicit."""

    source: Hashable
    target: Hashable
    name: str = ""


def terms_and_pairs(
    text: str, marks: Sequence[Mark], links: Sequence[Link], label_map: Mapping[str, str]
) -> tuple[tuple[Term, ...], tuple[Pair, ...]]:
    """Terms in the text's order. A span's second label that is a polarity becomes its polarity."""
    if any(not mark.label.strip() for mark in marks):
        raise ReviewspanError("a span has an empty label")
    named = {mark.span for mark in marks if not as_polarity(mark.label)}
    polarity_at = {
        mark.span: polarity
        for mark in marks
        if mark.span in named and (polarity := as_polarity(mark.label))
    }
    terms: list[Term] = []
    index_of: dict[Hashable, int] = {}
    for mark in sorted(marks, key=lambda mark: (mark.span, bool(as_polarity(mark.label)))):
        start, end = mark.span
        if not (mark.span in named and as_polarity(mark.label)):
            polarity = mark.polarity or polarity_at.get(mark.span)
            terms.append(Term(start, end, text[start:end], mark.label, polarity=polarity))
        index_of.setdefault(mark.key, len(terms) - 1)
    pairs = []
    for link in links:
        for key in (link.source, link.target):
            if key not in index_of:
                raise ReviewspanError(f"a relation names the span {key!r}, which is not there")
        pairs.append(_pair(index_of[link.source], index_of[link.target], link, terms, label_map))
    return tuple(terms), tuple(pairs)


def _pair(
    aspect: int, opinion: int, link: Link, terms: Sequence[Term], label_map: Mapping[str, str]
) -> Pair:
    # Annotators draw arrows either way, so the labels' names decide wherever they can.
    source, target = (label_map.get(terms[i].label, terms[i].label) for i in (aspect, opinion))
    if _aspect_likeness(source) < _aspect_likeness(target):
        aspect, opinion = opinion, aspect
    ends = terms[opinion], terms[aspect]
    clues = [
        polarity_in(link.name),
        *(term.polarity for term in ends),
        *(polarity_in(term.label) for term in ends),
    ]
    polarity = next((clue for clue in clues if clue in POLARITIES), None)
    return Pair(None if aspect == opinion else aspect, opinion, polarity)


def _aspect_likeness(label: str) -> int:
    words = set(name_parts(label))
    if words & _ASPECT_WORDS:
        return 2
    if words & _OPINION_WORDS:
        return -2
    return -1 if polarity_in(label) else 0


def one_per_id(
    reviews: Sequence[Review], note: Callable[[str, str], None], rule: str
) -> list[Review]:
    """Of each review's annotations keep the last, so that no text lands in two splits."""
    kept: dict[tuple[str, str], Review] = {}
    for review in reviews:
        earlier = kept.get((review.id, review.text))
        if earlier and earlier.terms is not None and _labels(earlier) != _labels(review):
            note(f"annotations that another overrules ({rule})", f"review {review.id}")
        kept[review.id, review.text] = review
    return list(kept.values())


def _labels(review: Review) -> tuple[object, object]:
    return review.terms, set(review.pairs or ())


def settle_pairs(reviews: list[Review]) -> list[Review]:
    """In an export without a single link, pairs were not annotated, rather than all absent."""
    if any(review.pairs for review in reviews):
        return reviews
    return [replace(review, pairs=None) for review in reviews]
