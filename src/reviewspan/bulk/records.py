"""Records in JSONL and Parquet, as `extract` writes them."""

import os
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import msgspec

from reviewspan.data_prep.formats.jsonl import review_from_dict
from reviewspan.data_prep.formats.reading import parse_json
from reviewspan.data_prep.tables.source import Source
from reviewspan.data_prep.tables.values import json_value
from reviewspan.modeling.errors import ReviewspanError
from reviewspan.modeling.record import Review

_JSON_AS_IT_IS = {str, int, bool, type(None)}


def with_json_meta(review: Review) -> Review:
    """The review with the dates and other values of its `meta` as JSON holds them."""
    if _JSON_AS_IT_IS.issuperset(map(type, review.meta.values())):
        return review
    return replace(review, meta=json_value(review.meta))


def record_line(review: Review) -> str:
    compact = msgspec.json.encode(with_json_meta(review).to_dict())
    return msgspec.json.format(compact, indent=0).decode()


def read_extracted(path: str | os.PathLike[str]) -> Iterator[Review]:
    """Stream back the JSONL or Parquet that `extract` wrote; both give `meta` as JSON holds it.

    A row that `extract` could not process has no `terms`.
    """
    path = Path(path)
    suffix = path.suffix.lower()
    if suffix in (".csv", ".tsv", ".xlsx"):
        raise ReviewspanError(
            f"{path}: is a spreadsheet, not records; run extract with -o NAME.jsonl"
        )
    is_parquet = suffix == ".parquet"
    for number, row in enumerate(_parquet_rows(path) if is_parquet else _lines(path), 1):
        try:
            if is_parquet:
                yield with_json_meta(review_from_dict(row, str(number)))
            elif row.strip():
                yield review_from_dict(parse_json(row.rstrip()), str(number))
        except ReviewspanError as error:
            place = "row" if is_parquet else "line"
            raise ReviewspanError(f"{path}: {place} {number}: {error}") from None


def _parquet_rows(path: Path) -> Iterator[Any]:
    from reviewspan.data_prep.tables.parquet import read_parquet  # pyarrow is slow to import

    return read_parquet(path, str(path))


def _lines(path: Path) -> Iterator[Any]:
    with Source(str(path), path).open_text() as text:
        yield from text.lines()
