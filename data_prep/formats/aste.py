"""ASTE: `words####[([aspect indexes], [opinion indexes], 'POS')]` on each line."""

import re
import reprlib
from typing import Any

from reviewspan.data_prep.formats.polarity import as_polarity
from reviewspan.data_prep.formats.reading import (
    ASPECT,
    OPINION,
    Reading,
    at,
    numbered_lines,
    parse_json,
)
from reviewspan.data_prep.formats.tags import join_words
from reviewspan.modeling.errors import ReviewspanError
from reviewspan.modeling.record import POLARITIES, Pair, Review, Term, Word
from reviewspan.modeling.words import Span

SIGN = re.compile(r"#### *\[\s*[(\[\]]")
_PYTHON_TO_JSON = str.maketrans("()'", '[]"')
_SHAPE = "expected words####[([aspect indexes], [opinion indexes], 'POS'), ...]"


def read(text: str, reading: Reading) -> list[Review]:
    reading.format_name = "ASTE"
    reviews: list[Review] = []
    for number, line in numbered_lines(text):
        if line.strip():
            with at(f"line {number}"):
                reviews.append(_review(line, str(len(reviews) + 1), reading))
    return reviews


def _review(line: str, review_id: str, reading: Reading) -> Review:
    sentence, separator, listed = line.rpartition("####")
    try:
        triplets = parse_json(listed.translate(_PYTHON_TO_JSON))
    except ReviewspanError:
        triplets = None
    if not separator or type(triplets) is not list:
        raise ReviewspanError(_SHAPE)
    text, spans = join_words(re.findall(r"[^ \t]+", sentence))

    def term(indexes: Any, label: str) -> Term | None:
        if indexes in ([-1], []):
            return None
        start, end = _span(indexes, spans)
        return Term(start, end, text[start:end], label)

    links = []
    for triplet in triplets:
        if type(triplet) is not list or len(triplet) != 3:
            raise ReviewspanError(_SHAPE)
        polarity = as_polarity(str(triplet[2]))
        if polarity not in POLARITIES:
            raise ReviewspanError(f"unknown polarity {triplet[2]!r}; use POS, NEG or NEU")
        links.append((term(triplet[0], ASPECT), term(triplet[1], OPINION), polarity))
    terms = sorted(
        {term for link in links for term in link[:2] if term},
        key=lambda term: (term.start, term.end, term.label),
    )
    index_of = {term: index for index, term in enumerate(terms)}
    pairs = []
    for aspect, opinion, polarity in links:
        if opinion is None:
            reading.notes.add("triplets without an opinion, left out", f"review {review_id}")
        else:
            pairs.append(Pair(index_of[aspect] if aspect else None, index_of[opinion], polarity))
    return Review(review_id, text, tuple(terms), tuple(pairs), tuple(Word(*s) for s in spans))


def _span(indexes: Any, spans: list[Span]) -> Span:
    """From the first word named to the last: some corpora list every word, others just the ends."""
    if type(indexes) is not list or any(type(index) is not int for index in indexes):
        raise ReviewspanError(_SHAPE)
    if min(indexes) < 0 or max(indexes) >= len(spans):
        raise ReviewspanError(
            f"the term {reprlib.repr(indexes)} lies outside its text of {len(spans)} words, "
            "counted from 0"
        )
    return spans[min(indexes)][0], spans[max(indexes)][1]
