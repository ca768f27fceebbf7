"""Any table of raw reviews as a stream of records, one for each row."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from reviewspan.data_prep.formats.jsonl import review_from_dict
from reviewspan.data_prep.tables.delimited import begins_with_header, read_delimited
from reviewspan.data_prep.tables.json_rows import Item, read_json, rows_from_items
from reviewspan.data_prep.tables.source import Row, Source, Text, without_trailing_blanks
from reviewspan.data_prep.tables.values import as_text
from reviewspan.data_prep.tables.workbook import read_workbook
from reviewspan.modeling.errors import ReviewspanError
from reviewspan.modeling.record import Review, Word, check_length

BINARY_FORMATS = ("xlsx", "parquet")
_SUFFIXES = {
    ".csv": "csv",
    ".tsv": "tsv",
    ".tab": "tsv",
    ".xlsx": "xlsx",
    ".xlsm": "xlsx",
    ".parquet": "parquet",
    ".json": "json",
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    # Excel's "Text" is a table, so the first line decides.
    ".txt": None,
    "": None,
}
_RECORD_PARTS = frozenset({"terms", "pairs", "words", "meta"})
_JSON_START = re.compile(r'\s*(?:\{\s*"|\[\s*[{"])')


class Entry(NamedTuple):
    """A row as a record. With a `problem`, the record holds only what could be read."""

    review: Review
    place: str
    problem: str | None = None


def format_of(path: Path) -> str | None:
    """The format that a file's name tells, or None if its first lines must."""
    if path.suffix.lower() not in _SUFFIXES:
        raise ReviewspanError(
            f"{path}: cannot read {path.suffix} files; save it as CSV, TSV, xlsx, Parquet, JSON, "
            "JSONL or text, or if it is one of these, say which with --format"
        )
    return _SUFFIXES[path.suffix.lower()]


def read_entries(source: Source) -> Iterator[Entry]:
    """An entry for each row, in order. Its id is its column "id", or else its position from 1."""
    if source.sheets and source.format != "xlsx":
        raise ReviewspanError(f"{source.name}: --sheet is for xlsx workbooks, and this is not one")
    number = 0
    for number, entry in enumerate(entries_from_rows(_rows(source)), 1):  # noqa: B007
        yield entry
    if not number:
        raise ReviewspanError(f"{source.name}: holds no reviews")


def entries_from_rows(rows: Iterable[Row]) -> Iterator[Entry]:
    for number, (place, text, others, problem) in enumerate(rows, 1):
        review_id = _take_id(others) or str(number)
        try:
            if isinstance(text, dict | list | bytes):
                raise ReviewspanError("its text is not a string")
            text = as_text(text)
            words = None if _RECORD_PARTS.isdisjoint(others) else _take_record_parts(text, others)
            review = Review(review_id, text, None, None, words, others)
            check_length(review)
        except ReviewspanError as error:
            review, problem = Review(review_id, "", meta=others), str(error)
        yield Entry(review, place, problem)


def _rows(source: Source) -> Iterator[Row]:
    if source.path and source.format == "xlsx":
        yield from read_workbook(source, source.path)
    elif source.path and source.format == "parquet":
        from reviewspan.data_prep.tables.parquet import read_parquet  # pyarrow is slow to import

        records = enumerate(read_parquet(source.path, source.name), 1)
        yield from rows_from_items(source, (Item(f"row {n}", fields) for n, fields in records))
    else:
        with source.open_text() as text:
            if text.head.strip():
                yield from _text_rows(source, text)


def _text_rows(source: Source, text: Text) -> Iterator[Row]:
    told = source.format
    if told in ("json", "jsonl") or (told is None and _JSON_START.match(text.head)):
        return read_json(source, text)
    if told == "txt" or (told is None and not source.column and not begins_with_header(text.head)):
        lines = enumerate((line.rstrip("\r\n") for line in text.lines()), 1)
        rows = ((n, Row(f"line {n}", line, {}) if line else None) for n, line in lines)
        return without_trailing_blanks(rows, "line")
    return read_delimited(source, text)


def _take_id(others: dict[str, Any]) -> str:
    for name in ("id", "ID", "Id"):
        if name in others:
            return as_text(others.pop(name))
    return ""


def _take_record_parts(text: str, others: dict[str, Any]) -> tuple[Word, ...] | None:
    """Where a row is one of our records, drop its old labels, unpack `meta` and return `words`."""
    parts = {"terms": "start", "pairs": "opinion"}
    is_record = parts.keys() <= others.keys()  # Parquet has both, even where they are null
    for part, key in parts.items():
        if part in others and (_all_have(key, others[part]) or is_record and others[part] is None):
            del others[part]
    meta = others.get("meta")
    if isinstance(meta, dict) and not meta.keys() & others.keys():
        others.update(others.pop("meta"))
    if others.get("words") and _all_have("start", others["words"]):
        return review_from_dict({"text": text, "words": others.pop("words")}, "").words
    return None


def _all_have(key: str, items: Any) -> bool:
    return isinstance(items, list) and all(isinstance(item, dict) and key in item for item in items)
