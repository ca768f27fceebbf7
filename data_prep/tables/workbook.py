"""Reading every sheet of an xlsx workbook."""

import warnings
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from datetime import datetime, time
from functools import cache
from itertools import islice
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import ParseError
from zipfile import BadZipFile, ZipFile
from zlib import error as ZlibError

from reviewspan.data_prep.extras import import_extra
from reviewspan.data_prep.formats.reading import check_unpacked_size
from reviewspan.data_prep.tables.columns import NoTextColumn, names_text
from reviewspan.data_prep.tables.grid import Grid, NumberedCells
from reviewspan.data_prep.tables.source import Row, Source
from reviewspan.modeling.errors import ReviewspanError, suggestion


def read_workbook(source: Source, path: Path) -> Iterator[Row]:
    """The rows of each sheet of reviews. With several, a row's column "sheet" names its own."""
    with ExitStack() as stack:
        with _unreadable(source.name), ZipFile(path) as archive:
            unpacked = sum(member.file_size for member in archive.infolist())
        try:
            check_unpacked_size(unpacked)
        except ReviewspanError as error:
            raise ReviewspanError(f"{source.name}: {error}; save it as CSV") from None
        grids = _sheets_of_reviews(source, _Workbook(source.name, path, stack))
        for sheet, grid in grids.items():
            for row in grid.rows():
                if len(grids) > 1:
                    row.others["sheet (workbook)" if "sheet" in row.others else "sheet"] = sheet
                yield row


def _sheets_of_reviews(source: Source, workbook: _Workbook) -> dict[str, Grid]:
    for sheet in source.sheets:
        if sheet not in workbook.sheets:
            raise ReviewspanError(
                f"{source.name}: has no sheet {sheet!r}, only "
                f"{', '.join(map(repr, workbook.sheets))}{suggestion(sheet, workbook.sheets)}"
            )
    grids, refusals = {}, {}
    for sheet in source.sheets or workbook.sheets:
        try:
            grids[sheet] = Grid(source, workbook.rows(sheet), sheet)
        except NoTextColumn as refusal:
            refusals[sheet] = str(refusal)
    if not grids or (refusals and source.sheets):
        raise ReviewspanError("\n".join(refusals.values()) or f"{source.name}: has no sheets")
    if source.sheets:
        return grids
    # A sheet of notes has a column of sentences too, but not one named like reviews.
    named = {sheet: grid for sheet, grid in grids.items() if names_text(grid.column, source.column)}
    grids = named or grids
    for sheet in workbook.sheets:
        if sheet not in grids:
            source.note(
                f"sheet {sheet!r} is left out, as it has no column of reviews; "
                "to read it, pass --sheet and --column"
            )
    return grids


class _Workbook:
    """Cells as they were typed. A formula gives its saved result, or itself if it has none."""

    def __init__(self, name: str, path: Path, stack: ExitStack) -> None:
        openpyxl = import_extra("openpyxl", "xlsx")
        self._name = name
        self._unescape = openpyxl.utils.escape.unescape
        self._kind_of_date = cache(openpyxl.styles.numbers.is_datetime)

        # openpyxl gives formulas or results, never both; few workbooks need the second opening.
        @cache
        def load(results: bool) -> Any:
            file = stack.enter_context(path.open("rb"))
            with _unreadable(name):
                book = openpyxl.load_workbook(file, read_only=True, data_only=results)
            return stack.enter_context(closing(book))

        self._load = load
        self.sheets = [sheet.title for sheet in load(False).worksheets]

    def rows(self, sheet: str) -> Iterator[NumberedCells]:
        results = self._cells(sheet, results=True)
        results_read = 0
        for number, cells in enumerate(self._cells(sheet, results=False), 1):
            if any(cell.data_type == "f" for cell in cells):
                saved = next(islice(results, number - results_read - 1, None))
                results_read = number
                # A result that is the empty string has no value, but has its type.
                cells = [
                    cell if result.value is None and result.data_type == "n" else result
                    for cell, result in zip(cells, saved, strict=True)
                ]
            yield number, [self._value(cell) for cell in cells]

    def _cells(self, sheet: str, results: bool) -> Iterator[Any]:
        worksheet = self._load(results)[sheet]
        worksheet.reset_dimensions()  # some programs declare too few rows
        rows = worksheet.iter_rows()
        while True:
            with _unreadable(self._name):
                block = list(islice(rows, 100))
            if not block:
                return
            yield from block

    def _value(self, cell: Any) -> Any:
        value = cell.value
        if cell.data_type == "f":
            value = getattr(value, "text", value)  # an array formula is an object
        if isinstance(value, str):
            return self._unescape(value)
        if isinstance(value, datetime):
            only_date = value.time() == time() and self._kind_of_date(cell.number_format) == "date"
            return value.date() if only_date else value
        if type(value) is int and cell.number_format.startswith("00"):
            digits = len(cell.number_format)
            return f"{value:0{digits}}" if cell.number_format == "0" * digits else value
        return value


@contextmanager
def _unreadable(name: str) -> Iterator[None]:
    try:
        with warnings.catch_warnings(action="ignore"):  # about styles that openpyxl cannot keep
            yield
    except (BadZipFile, LookupError, ParseError, TypeError, ValueError, ZlibError) as error:
        raise ReviewspanError(
            f"{name}: not a readable xlsx workbook; is it damaged, or locked by a password? "
            f"({error.__cause__ or error})"
        ) from None
