"""Reading CSV and TSV, whichever separator they use."""

import csv
import io
import re
from collections.abc import Iterator
from itertools import chain, islice

from reviewspan.data_prep.tables.columns import SAMPLE_ROWS
from reviewspan.data_prep.tables.grid import (
    Grid,
    NumberedCells,
    find_header,
    has_text_name,
    is_filled,
)
from reviewspan.data_prep.tables.source import MAX_LINE_CHARACTERS, Row, Source, Text

SEPARATORS = ",;\t|"
_EXCEL_HINT = re.compile(r"sep=(.)[\r\n]")


def read_delimited(source: Source, text: Text) -> Iterator[Row]:
    csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_CHARACTERS))
    records: Iterator[NumberedCells]
    if hint := _EXCEL_HINT.match(text.head):
        separator = hint[1]
        records = islice(_records(text.lines(), separator), 1, None)
    else:
        candidates = "\t" + SEPARATORS if source.format == "tsv" else SEPARATORS
        separator = max(candidates, key=lambda each: _fit(text.head, each, source.column))
        rows = _first_rows(text.head, separator)
        header = rows[find_header(rows, source.column)] if rows else []
        spaced = len(header) > 1 and all(name.startswith(" ") for name in header[1:])
        records = _records(text.lines(), separator, spaced)
    return Grid(source, records).rows()


def begins_with_header(head: str) -> bool:
    """Whether the first line is a row of short names, one of them a usual name for reviews."""
    first = next(io.StringIO(head, newline=""), "")
    headers = chain.from_iterable(_first_rows(first, separator) for separator in SEPARATORS)
    return any(
        len(names) > 1
        and has_text_name(names, None)
        and all(len(name.split()) <= 3 and not name.startswith(" ") for name in names)
        for names in headers
    )


def _first_rows(head: str, separator: str) -> list[list[str]]:
    records = islice(_records(io.StringIO(head, newline=""), separator), SAMPLE_ROWS)
    return [
        cells for _, cells in records if not isinstance(cells, str) and any(map(is_filled, cells))
    ]


def _fit(head: str, separator: str, wanted: str | None) -> tuple[float, ...]:
    """How much like a table the file's beginning looks when it is cut at `separator`.

    csv.Sniffer goes by counts of characters, which the commas inside reviews mislead.
    """
    rows = _first_rows(head, separator)
    if not rows:
        return ()
    index = find_header(rows, wanted)
    header, body = rows[index], rows[index + 1 :]
    named, several = has_text_name(header, wanted), len(header) > 1
    even = sum(len(row) == len(header) for row in body) / max(len(body), 1)
    regular = several and len(body) > 2 and even >= 0.9
    return (named and (several or wanted is not None), regular, named, -index, several, even)


def _records(lines: Iterator[str], separator: str, spaced: bool = False) -> Iterator[NumberedCells]:
    """Each record with its first line's number. A stray quotation mark costs only its own line."""
    dialect = csv.reader((), delimiter=separator, skipinitialspace=spaced, strict=True).dialect
    taken: list[str] = []  # the lines of the record in hand
    put_back: list[str] = []

    def feed() -> Iterator[str]:
        size = 0
        while line := put_back.pop() if put_back else next(lines, ""):
            size = size + len(line) if taken else len(line)
            taken.append(line)
            if size > MAX_LINE_CHARACTERS:
                raise csv.Error
            yield line

    def alone(line: str) -> list[str] | str:
        try:
            return next(csv.reader([line], dialect))
        except csv.Error:
            if separator == "\t":  # many programs write TSV with no quoting at all
                return line.rstrip("\r\n").split("\t")
            return "a quoted field is not closed, or holds a quotation mark that is not doubled"

    number = 1
    while True:
        try:
            for cells in csv.reader(feed(), dialect):
                yield number, cells
                number += len(taken)
                taken.clear()
            return
        except csv.Error:
            # The line where reading broke down may itself open a sound record of several lines.
            if len(taken) > 1:
                put_back.append(taken.pop())
            for line in taken:
                yield number, alone(line)
                number += 1
            taken.clear()
