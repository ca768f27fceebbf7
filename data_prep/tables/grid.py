"""Rows of cells, from a CSV file or a sheet: where the header is, and what each cell is called."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from typing import Any

from reviewspan.data_prep.tables.columns import (
    SAMPLE_ROWS,
    NoTextColumn,
    find_text_column,
    is_wording,
    names_text,
)
from reviewspan.data_prep.tables.source import Row, Source, without_trailing_blanks

MAX_TITLE_ROWS = 20

Cells = Sequence[Any]
# A row's number and its cells, or in their place what is wrong with it.
NumberedCells = tuple[int, list[Any] | str]


def is_filled(cell: Any) -> bool:
    return bool(cell.strip()) if isinstance(cell, str) else cell is not None


def has_text_name(cells: Cells, wanted: str | None) -> bool:
    return any(isinstance(cell, str) and names_text(cell, wanted) for cell in cells)


def find_header(rows: Sequence[Cells], wanted: str | None) -> int:
    """The header's index: the row that names the text column, or else the first that is full.

    A title, or a line of export details, fills no more than half of the table's columns.
    """
    filled = [[place for place, cell in enumerate(row) if is_filled(cell)] for row in rows]
    counts = Counter(map(len, filter(None, filled)))
    usual = max(counts, key=lambda count: (counts[count], count), default=0)
    top = [index for index in range(len(rows)) if filled[index]][: MAX_TITLE_ROWS + 1]
    full = [index for index in top if len(filled[index]) > usual / 2]
    for index in top:
        row = rows[index]
        # pandas leaves the name of its first column empty.
        if (
            (index in full or filled[index] == [1])
            and has_text_name(row, wanted)
            and (index == top[0] or all(is_wording(row[place]) for place in filled[index]))
        ):
            return index
    return (full or top or [0])[0]


class Grid:
    """The table in a sheet, or in a delimited file if `sheet` is None.

    In a delimited file, a row with more cells than the header has slipped out of its columns.
    """

    def __init__(
        self, source: Source, rows: Iterator[NumberedCells], sheet: str | None = None
    ) -> None:
        self._source = source
        self._delimited = sheet is None
        self._within = "" if sheet is None else f"sheet {sheet!r}: "
        self._place = "line" if sheet is None else f"sheet {sheet!r}, row"
        where = f"{source.name}: {self._within}".removesuffix(": ")
        start = list(islice(rows, SAMPLE_ROWS))
        cells = [[] if isinstance(row, str) else row for _, row in start]
        if not any(map(is_filled, chain.from_iterable(cells))):
            raise NoTextColumn(f"{where}: holds no table")
        header = find_header(cells, source.column)
        self._header_number = start[header][0]
        self._has_title = any(map(is_filled, chain.from_iterable(cells[:header])))
        self._names = _unique_names(cells[header])
        self._unnamed = [
            n for n, cell in zip(self._names, cells[header], strict=True) if not is_filled(cell)
        ]
        sample = {
            name: [row[place] for row in cells[header + 1 :] if place < len(row)]
            for place, name in enumerate(self._names)
        }
        for name in self._unnamed:
            if not any(map(is_filled, sample[name])):
                del sample[name]
        self.column = find_text_column(sample, source.column, where)
        self._rows = chain(start[header + 1 :], rows)

    def rows(self) -> Iterator[Row]:
        if self._has_title:
            self._source.note(
                f"{self._within}the header is {'line' if self._delimited else 'row'} "
                f"{self._header_number}; what is above it is left out"
            )
        if self._source.column is None:
            self._source.note(f"{self._within}the reviews are in column {self.column!r}")
        return without_trailing_blanks(self._numbered_rows(), self._place)

    def _numbered_rows(self) -> Iterator[tuple[int, Row | None]]:
        width = len(self._names)
        for number, cells in self._rows:
            place = f"{self._place} {number}"
            if isinstance(cells, str):
                yield number, Row(place, "", {}, cells)
            elif any(map(is_filled, cells)):
                yield number, self._row(place, cells)
            elif not (self._delimited and len(cells) <= 1 < width):  # a blank line is no row
                yield number, None

    def _row(self, place: str, cells: list[Any]) -> Row:
        width = len(self._names)
        if len(cells) == width and not self._unnamed:  # most rows
            others = dict(zip(self._names, cells, strict=True))
            return Row(place, others.pop(self.column), others)
        beyond = {
            f"column {number}": cell
            for number, cell in enumerate(cells[width:], width + 1)
            if is_filled(cell)
        }
        if self._delimited and (beyond or self.column not in self._names[: len(cells)]):
            return Row(place, "", {}, f"the header has {width} fields, and it has {len(cells)}")
        others = dict(zip(self._names, cells + [None] * (width - len(cells)), strict=False))
        text = others.pop(self.column)
        for name in self._unnamed:
            if not is_filled(others.get(name)):
                others.pop(name, None)
        return Row(place, text, others | beyond)


def _unique_names(header: Cells) -> list[str]:
    names: dict[str, None] = {}
    for number, cell in enumerate(header, 1):
        name = str(cell).strip() if is_filled(cell) else f"column {number}"
        while name in names:
            name += f" (column {number})"
        names[name] = None
    return list(names)
