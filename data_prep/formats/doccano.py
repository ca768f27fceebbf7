"""doccano: JSONL of spans or of entities and relations, and the ZIP that it downloads."""

import reprlib
import zlib
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path, PurePosixPath
from typing import Any
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile

from reviewspan.data_prep.formats.jsonl import (
    gather_meta,
    id_of,
    spread_meta,
    to_json,
    write_lines,
)
from reviewspan.data_prep.formats.links import Link, Mark, one_per_id, settle_pairs, terms_and_pairs
from reviewspan.data_prep.formats.offsets import Locator
from reviewspan.data_prep.formats.reading import (
    Reading,
    Row,
    at,
    check_unpacked_size,
    decode,
    json_rows,
    need,
    objects,
    optional,
)
from reviewspan.modeling.errors import ReviewspanError
from reviewspan.modeling.record import Review

_SPAN_KEYS = ("entities", "label", "labels")
_RESERVED = {"id", "text", "data", "meta", "relations", "Comments", *_SPAN_KEYS}


def is_example(fields: dict[str, Any]) -> bool:
    return "tokens" not in fields and any(
        type(spans := fields.get(key)) is list and all(type(span) in (list, dict) for span in spans)
        for key in _SPAN_KEYS
    )


def read(rows: Sequence[Row], reading: Reading) -> list[Review]:
    reading.format_name = "doccano JSONL"
    return _finish(_reviews(rows, reading), reading)


def read_zip(path: Path, reading: Reading) -> list[Review]:
    """Each member of the project has a file, and each file holds every example."""
    reading.format_name = "doccano ZIP"
    reviews = []
    for name, content in _unpack(path):
        with at(name):
            reviews += _reviews(json_rows(decode(content, reading.options.encoding)), reading)
    # An example that a member has not touched must not overrule another member's work.
    labelled = {review.id for review in reviews if review.terms}
    order = {key: index for index, key in enumerate(dict.fromkeys(r.id for r in reviews))}
    reviews = [review for review in reviews if review.terms or review.id not in labelled]
    reviews = one_per_id(reviews, reading.notes.add, "the last file by name wins")
    return _finish(sorted(reviews, key=lambda review: order[review.id]), reading)


def _unpack(path: Path) -> list[tuple[str, bytes]]:
    try:
        with ZipFile(path) as archive:
            check_unpacked_size(sum(member.file_size for member in archive.infolist()))
            files = []
            for member in sorted(archive.infolist(), key=lambda member: member.filename):
                name = PurePosixPath(member.filename)
                if name.suffix.lower() in (".jsonl", ".json") and not name.name.startswith("."):
                    # Other methods cannot be stopped at the size that the archive declares.
                    if member.compress_type not in (ZIP_STORED, ZIP_DEFLATED):
                        raise ReviewspanError(f"{name} is not packed with Deflate; unpack it first")
                    with archive.open(member) as file:
                        files.append((member.filename, file.read(member.file_size)))
    except (BadZipFile, RuntimeError, EOFError, zlib.error) as error:
        raise ReviewspanError(f"cannot be unpacked: {error}") from None
    if not files:
        raise ReviewspanError(
            "is a ZIP archive without doccano's .jsonl files; save a workbook of words and tags "
            "as CSV, and unpack any other archive first"
        )
    return files


def _reviews(rows: Sequence[Row], reading: Reading) -> list[Review]:
    if rows and not any(is_example(fields) for _, fields in rows):
        raise ReviewspanError("is not a doccano export of spans; unpack the archive first")
    reviews = []
    for number, (place, fields) in enumerate(rows, 1):
        with at(place):
            reviews.append(_review(fields, str(number), reading))
    return reviews


def _review(fields: dict[str, Any], default_id: str, reading: Reading) -> Review:
    text = need(fields, "data" if "data" in fields and "text" not in fields else "text", str)
    review = Review(id_of(fields, default_id), text, meta=gather_meta(fields, _RESERVED))
    key = next((key for key in _SPAN_KEYS if fields.get(key) is not None), None)
    if key is None:
        return review
    entities = [_as_entity(span) for span in need(fields, key, list)]
    spans = [(need(e, "start_offset", int), need(e, "end_offset", int)) for e in entities]
    locator = Locator(text, lambda kind: reading.notes.add(kind, f"review {review.id}"))
    marks = [
        Mark(str(entity.get("id")), span, need(entity, "label", str))
        for entity, span in zip(entities, locator.unquoted(spans), strict=True)
    ]
    links = [
        Link(str(link.get("from_id")), str(link.get("to_id")), optional(link, "type", str) or "")
        for link in objects(fields, "relations")
    ]
    terms, pairs = terms_and_pairs(text, marks, links, reading.options.label_map)
    return replace(review, terms=terms, pairs=pairs)


def _as_entity(span: Any) -> dict[str, Any]:
    if type(span) is dict:
        return span
    if type(span) is not list or len(span) != 3:
        raise ReviewspanError(f"a span must be [start, end, label], not {reprlib.repr(span)}")
    return dict(zip(("start_offset", "end_offset", "label"), span, strict=True))


def _finish(reviews: list[Review], reading: Reading) -> list[Review]:
    for review in reviews:
        if review.terms == ():
            kind = "examples without spans, read as having no terms (export only approved ones)"
            reading.notes.add(kind, f"review {review.id}")
    return settle_pairs(reviews)


def write(reviews: Iterable[Review], path: Path) -> None:
    """Entities and relations if any review has a pair; otherwise the plain list of spans."""
    reviews = list(reviews)
    with_pairs = any(review.pairs for review in reviews)
    write_lines((to_json(_example(review, with_pairs)) for review in reviews), path)


def _example(review: Review, with_pairs: bool) -> dict[str, Any]:
    fields = {"id": review.id, "text": review.text, **spread_meta(review.meta, _RESERVED)}
    if review.terms is None:
        return fields
    if not with_pairs:
        return {**fields, "label": [[term.start, term.end, term.label] for term in review.terms]}
    fields["entities"] = [
        {"id": index, "label": term.label, "start_offset": term.start, "end_offset": term.end}
        for index, term in enumerate(review.terms)
    ]
    fields["relations"] = [
        {
            "id": index,
            "from_id": pair.opinion if pair.aspect is None else pair.aspect,
            "to_id": pair.opinion,
            "type": pair.polarity or "pair",
        }
        for index, pair in enumerate(review.pairs or ())
    ]
    return fields
