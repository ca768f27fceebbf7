"""Reviews from words and their tags, in BIO, IOB1, BIOES, BILOU or bare names."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import Any

from reviewspan.data_prep.formats.reading import ASPECT
from reviewspan.modeling.errors import ReviewspanError
from reviewspan.modeling.record import Review, Word
from reviewspan.modeling.words import Span, terms_from_tags

MAX_BARE_LABELS = 50
# With no B- tag at all, fewer terms than this are taken for invalid BIO rather than for IOB1.
IOB1_EVIDENCE = 20

_OUTSIDE = frozenset({"o", "other", "false", "0", "_", "-"})
_PREFIXED = re.compile(r"([A-Za-z])-(.*)|([BIESLU])_(.*)|([BIES])()")
_RUN = "T"  # a bare name: a term goes on for as long as the name repeats
_MARKS = {"B": "B", "I": "I", "E": "E", "L": "E", "S": "S", "U": "S", "T": _RUN}

Mark = tuple[str, str]  # one of O, B, I, E, S and _RUN; and the label


@dataclass
class Sentence:
    """Words as a file gives them. `places` names each word's line or row, for messages."""

    id: str
    tokens: list[str] = field(default_factory=list)
    tags: list[str] | None = None
    places: list[str] = field(default_factory=list)
    features: list[tuple[str, ...]] = field(default_factory=list)
    text: str | None = None
    meta: dict[str, Any] = field(default_factory=dict)


def has_prefix(tag: str) -> bool:
    return _PREFIXED.fullmatch(tag) is not None


def looks_like_a_tag(cell: str) -> bool:
    return has_prefix(cell) or cell.lower() in _OUTSIDE or cell.lower() == "true"


def join_words(tokens: Sequence[str]) -> tuple[str, list[Span]]:
    """A pre-split sentence as text, and where its words lie in it."""
    spans, start = [], 0
    for token in tokens:
        spans.append((start, start + len(token)))
        start += len(token) + 1
    return " ".join(tokens), spans


def reviews_from_sentences(sentences: Sequence[Sentence]) -> list[Review]:
    """The tagging scheme is decided once, from all the sentences."""
    mark_of = _marks(sentences)
    marked = [[mark_of[tag] for tag in sentence.tags or ()] for sentence in sentences]
    iob1 = _is_iob1(marked)
    reviews = []
    for sentence, marks in zip(sentences, marked, strict=True):
        text, spans = _lay_out(sentence)
        features = sentence.features or [()] * len(spans)
        words = tuple(Word(*span, row) for span, row in zip(spans, features, strict=True))
        review = Review(sentence.id, text, words=words, meta=sentence.meta)
        if sentence.tags is not None:
            review = replace(review, terms=terms_from_tags(text, spans, _as_bio(marks, iob1)))
        reviews.append(review)
    return reviews


def _lay_out(sentence: Sentence) -> tuple[str, list[Span]]:
    if sentence.text is None:
        return join_words(sentence.tokens)
    spans, end = [], 0
    for token, place in zip(sentence.tokens, sentence.places, strict=True):
        start = sentence.text.find(token, end)
        if start < 0:
            raise ReviewspanError(f"{place}: the word {token!r} is not in the text given above it")
        end = start + len(token)
        spans.append((start, end))
    return sentence.text, spans


def _marks(sentences: Sequence[Sentence]) -> dict[str, Mark]:
    first_place: dict[str, str] = {}
    for sentence in sentences:
        for tag, place in zip(sentence.tags or (), sentence.places, strict=False):
            first_place.setdefault(tag, place)
    prefixed = any(map(has_prefix, first_place))
    marks = {}
    for tag, place in first_place.items():
        mark = _mark(tag, prefixed)
        if mark is None:
            raise ReviewspanError(
                f"{place}: unknown tag {tag!r}; a tag is O, or a label after B-, I-, E- or S-"
            )
        marks[tag] = mark
    if not prefixed and len(marks) > MAX_BARE_LABELS:
        raise ReviewspanError(
            f"the tags have {len(marks):,} different values and no B- or I- prefix; the limit "
            f"is {MAX_BARE_LABELS}, so is this the column of tags?"
        )
    return marks


def _mark(tag: str, prefixed: bool) -> Mark | None:
    if tag.lower() in _OUTSIDE:
        return "O", ""
    if not prefixed:
        return (_RUN, ASPECT if tag.lower() in ("true", "1") else tag) if tag else None
    if not (match := _PREFIXED.fullmatch(tag)):
        return None
    prefix, label = (group for group in match.groups() if group is not None)
    label = ASPECT if tag == prefix else label
    return (_MARKS[prefix.upper()], label) if label and prefix.upper() in _MARKS else None


def _is_iob1(marked: Sequence[Sequence[Mark]]) -> bool:
    """In IOB1, I- opens a term, and B- only parts two neighbours with one label."""
    parted = opened = 0
    for marks in marked:
        for (_, last_label), (prefix, label) in pairwise([("O", ""), *marks]):
            if prefix in "ES" or (prefix == "B" and label != last_label):
                return False
            parted += prefix == "B"
            opened += prefix == "I" and label != last_label
    return parted > 0 or opened >= IOB1_EVIDENCE


def _as_bio(marks: Sequence[Mark], iob1: bool) -> list[str]:
    tags = []
    for (last_prefix, last_label), (prefix, label) in pairwise([("O", ""), *marks]):
        if label == last_label:
            opens = prefix in "BS" or last_prefix in "ES"
        else:
            opens = prefix in "BS" or prefix == _RUN or iob1
        tags.append("O" if prefix == "O" else f"{'B' if opens else 'I'}-{label}")
    return tags
