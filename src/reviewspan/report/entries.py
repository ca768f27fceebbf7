"""Extracted files, cut down to what a report needs of each review."""

import logging
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from itertools import islice
from pathlib import Path
from sys import intern
from typing import Any, NamedTuple

from reviewspan.bulk.records import read_extracted
from reviewspan.data_prep.tables.columns import plain_name
from reviewspan.data_prep.tables.values import as_text
from reviewspan.modeling.errors import ReviewspanError, suggestion
from reviewspan.modeling.record import Review
from reviewspan.report.dates import read_dates, without_time
from reviewspan.report.repeats import Repeats, Row

logger = logging.getLogger(__name__)

HEAD_RECORDS = 1000  # enough to tell a file's columns, and whether its ids are row numbers
_RECORD_FIELDS = ("id", "text")


@dataclass(frozen=True)
class Columns:
    """The columns that the user named. No other reaches the page."""

    by: Sequence[str] = ()
    show: Sequence[str] = ()
    date: str | None = None
    date_order: str | None = None
    same: Sequence[str] = ()


class Link(NamedTuple):
    """A pair, as places in `Entry.terms`."""

    aspect: int | None
    opinion: int
    polarity: str


@dataclass(slots=True)
class Entry:
    """One review. `links` is None when it came from a model without pairs or polarity."""

    text: str
    terms: tuple[tuple[int, int, str], ...]  # start, end, label
    links: tuple[Link, ...] | None
    groups: tuple[str, ...]  # its cells in the --by columns
    shown: tuple[str, ...]  # its cells in the --show columns
    day: date | None = None


@dataclass
class Entries:
    """The distinct reviews of all files, and how many rows were left out, by cause."""

    reviews: list[Entry]
    left_out: Counter[str]


def read_entries(paths: Sequence[Path], columns: Columns) -> Entries:
    """Read the files. Of a review that is in several, the copy in the last file is kept."""
    heads = [_head(path) for path in paths]
    headers = list(map(_header, heads))
    shared = sorted(set.intersection(*map(set, headers)))
    numbered = any(r.id == str(n) for head in heads for n, r in enumerate(head, 1))
    same = columns.same or (() if numbered else _RECORD_FIELDS)
    repeats = Repeats(cells_decide=bool(same))
    entries = Entries([], Counter())
    for path, header in zip(paths[::-1], headers[::-1], strict=True):
        identity = [_find(name, header, path) for name in same or shared]
        reviews, rows = [], []
        for review, entry in _read_file(path, header, columns, entries.left_out):
            reviews.append(entry)
            if len(paths) > 1:
                cells = tuple(_cell(review, name) for name in identity)
                rows.append(Row(review.id, " ".join(review.text.split()), cells))
        repeated = repeats.find(rows)
        entries.reviews += (entry for n, entry in enumerate(reviews) if n not in repeated)
        entries.left_out["repeated"] += len(repeated)
    if not entries.reviews:
        raise ReviewspanError(f"{', '.join(map(str, paths))}: no reviews to report on")
    if repeats.look_alikes:
        logger.warning(
            f"reviews that count although another file has their text: {repeats.look_alikes:,}; "
            "if they are repeats, name the columns that identify a review with --same"
        )
    return entries


def _read_file(
    path: Path, header: dict[str, str], columns: Columns, left_out: Counter[str]
) -> Iterator[tuple[Review, Entry]]:
    """Each review with its entry. The entries get their days when the whole file has been seen."""
    by = [_find(name, header, path) for name in columns.by]
    show = [_find(name, header, path) for name in columns.show]
    date_column = _find(columns.date, header, path) if columns.date else None
    dated: list[tuple[Entry, str]] = []
    places: dict[str, str] = {}
    for review in read_extracted(path):
        if not review.text.strip():
            left_out["empty"] += 1
        elif review.terms is None:
            left_out["unprocessed"] += 1
        else:
            entry = Entry(
                _writable(review.text),
                tuple((term.start, term.end, intern(term.label)) for term in review.terms),
                _links(review),
                tuple(intern(_cell(review, name)) for name in by),
                tuple(_cell(review, name) for name in show),
            )
            if date_column and (cell := intern(without_time(_cell(review, date_column)))):
                dated.append((entry, cell))
                if cell not in places:
                    places[cell] = f"{path}: review {review.id}, column {date_column}"
            yield review, entry
    days = read_dates(places, columns.date_order)
    for entry, cell in dated:
        entry.day = days[cell]


def _links(review: Review) -> tuple[Link, ...] | None:
    if review.pairs is None:
        return None
    links = [Link(p.aspect, p.opinion, intern(p.polarity)) for p in review.pairs if p.polarity]
    return None if review.pairs and not links else tuple(links)


def _head(path: Path) -> list[Review]:
    head = list(islice(read_extracted(path), HEAD_RECORDS))
    if not head:
        raise ReviewspanError(f"{path}: holds no records")
    if all(review.terms is None for review in head):
        raise ReviewspanError(f"{path}: holds no terms; give the output of reviewspan extract")
    return head


def _header(head: Sequence[Review]) -> dict[str, str]:
    """A file's columns, under their plain names and their exact ones."""
    exact = {name: name for review in head for name in review.meta}
    return {plain_name(name): name for name in exact} | exact


def _find(name: str, header: dict[str, str], path: Path) -> str:
    known = {field: field for field in _RECORD_FIELDS} | header
    wanted = name if name in known else plain_name(name)
    if wanted not in known:
        raise ReviewspanError(
            f"{path}: no column {name!r} among {', '.join(dict.fromkeys(known.values()))}"
            f"{suggestion(wanted, known)}"
        )
    return known[wanted]


def _cell(review: Review, name: str) -> str:
    """A column's value as text, so that 5, 5.0 and "5" from different formats are one value."""
    value: Any = review.meta.get(name)
    if value is None and name in _RECORD_FIELDS:
        value = getattr(review, name)
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return _writable(as_text(value).strip())


def _writable(text: str) -> str:
    """JSON can hold half of an emoji, and UTF-8 cannot. A "?" in its place keeps the offsets."""
    return text.encode(errors="replace").decode()
