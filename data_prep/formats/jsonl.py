"""Our own format: one record a line."""

import json
import reprlib
from collections.abc import Collection, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from reviewspan.data_prep.formats.polarity import as_polarity
from reviewspan.data_prep.formats.reading import Reading, Row, at, check_span, need, optional
from reviewspan.modeling.errors import ReviewspanError
from reviewspan.modeling.record import POLARITIES, Pair, Review, Term, Word

_KEYS = frozenset({"id", "text", "terms", "pairs", "words", "meta"})
_TERM_POLARITIES = (*POLARITIES, "conflict")

to_json = json.JSONEncoder(ensure_ascii=False, default=str).encode


def is_record(fields: dict[str, Any]) -> bool:
    return "terms" in fields


def read(rows: Sequence[Row], reading: Reading) -> list[Review]:
    reading.format_name = "records"
    reviews = []
    for number, (place, fields) in enumerate(rows, 1):
        with at(place):
            reviews.append(review_from_dict(_in_lower_case(fields), str(number)))
    return reviews


def _in_lower_case(fields: dict[str, Any]) -> dict[str, Any]:
    """Take "Text" for "text", unless both are there."""
    absent = {"id", "text", "terms", "pairs"} - fields.keys()
    return {key.lower() if key.lower() in absent else key: value for key, value in fields.items()}


def review_from_dict(fields: dict[str, Any], default_id: str) -> Review:
    """Validate one record. Keys that a record does not have go to `meta`."""
    text = need(fields, "text", str)
    terms = optional(fields, "terms", list)
    pairs = optional(fields, "pairs", list)
    words = optional(fields, "words", list)
    return Review(
        id_of(fields, default_id),
        text,
        None if terms is None else tuple([_term(term, text) for term in terms]),
        None if pairs is None else tuple([_pair(pair, len(terms or ())) for pair in pairs]),
        None if words is None else _words(words, text),
        gather_meta(fields, _KEYS),
    )


def to_line(review: Review) -> str:
    """The record as JSON, without a line break."""
    return to_json(review.to_dict())


def write(reviews: Iterable[Review], path: Path) -> None:
    write_lines(map(to_line, reviews), path)


def write_lines(lines: Iterable[str], path: Path) -> None:
    with Path(path).open("w", encoding="utf-8", newline="\n") as file:
        file.writelines(f"{line}\n" for line in lines)


def id_of(fields: Mapping[str, Any], default_id: str, key: str = "id") -> str:
    return default_id if fields.get(key) is None else str(fields[key])


def gather_meta(fields: Mapping[str, Any], reserved: Collection[str]) -> dict[str, Any]:
    """The user's own keys: those that the format does not reserve, and those under "meta"."""
    meta = {key: value for key, value in fields.items() if key not in reserved}
    nested = fields.get("meta")
    if type(nested) is dict:
        meta.update(nested)
    elif nested is not None:
        meta["meta"] = nested
    return meta


def spread_meta(meta: Mapping[str, Any], reserved: Collection[str]) -> dict[str, Any]:
    """The inverse of `gather_meta`, for tools that show top-level keys as columns."""
    fields = {key: value for key, value in meta.items() if key not in reserved}
    if clashing := {key: value for key, value in meta.items() if key in reserved}:
        fields["meta"] = clashing
    return fields


def _term(fields: Any, text: str) -> Term:
    start, end = need(fields, "start", int), need(fields, "end", int)
    check_span(text, start, end)
    found = text[start:end]
    if fields.get("text") not in (found, None):
        raise ReviewspanError(
            f"the term {reprlib.repr(fields['text'])} is not at [{start},{end}), which holds "
            f"{reprlib.repr(found)}; offsets count code points, and the end is exclusive"
        )
    label = need(fields, "label", str)
    if not label.strip():
        raise ReviewspanError(f"the term at [{start},{end}) has an empty label")
    polarity = _polarity(fields, _TERM_POLARITIES)
    return Term(start, end, found, label, _score(fields), polarity, fields.get("orphan") is True)


def _pair(fields: Any, term_count: int) -> Pair:
    opinion, aspect = need(fields, "opinion", int), optional(fields, "aspect", int)
    for index in (opinion, aspect):
        if index is not None and not 0 <= index < term_count:
            raise ReviewspanError(
                f"a pair names term {index}, but there are {term_count} terms, counted from 0"
            )
    if aspect == opinion:
        raise ReviewspanError(f"a pair links term {aspect} to itself; an implicit aspect is null")
    return Pair(aspect, opinion, _polarity(fields, POLARITIES), _score(fields))


def _words(listed: list[Any], text: str) -> tuple[Word, ...]:
    words: list[Word] = []
    for fields in listed:
        start, end = need(fields, "start", int), need(fields, "end", int)
        check_span(text, start, end)
        if words and start < words[-1].end:
            raise ReviewspanError(f"the word at [{start},{end}) starts before the last one ends")
        words.append(Word(start, end, tuple(map(str, optional(fields, "features", list) or ()))))
    return tuple(words)


def _polarity(fields: dict[str, Any], allowed: tuple[str, ...]) -> str | None:
    name = fields.get("polarity")
    if name is None or name in allowed:
        return name
    polarity = as_polarity(str(name))
    if polarity not in allowed:
        raise ReviewspanError(f"unknown polarity {reprlib.repr(name)}; use {', '.join(allowed)}")
    return polarity


def _score(fields: dict[str, Any]) -> float | None:
    score = fields.get("score")
    if score is not None and type(score) not in (float, int):
        raise ReviewspanError(f'"score" must be a number, not {reprlib.repr(score)}')
    return score
