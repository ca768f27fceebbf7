"""Writing CSV, TSV and xlsx that open rightly in Excel and hold no live formula."""

import csv
import logging
import math
import re
from collections.abc import Iterable, Sequence
from datetime import datetime
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from reviewspan.data_prep.extras import import_extra
from reviewspan.data_prep.tables.values import as_text, kind_of

logger = logging.getLogger(__name__)

EXCEL_ROWS = 1_048_576
EXCEL_CELL_CHARACTERS = 32_767

_FORMULA = re.compile(r"(?![-+]\d+(?:[.,]\d+)?\Z)(?:[\t\r]|[\s\0]*[-=+@－＝＋＠])")
_DATE_FORMATS = {"date": "yyyy-mm-dd", "datetime": "yyyy-mm-dd hh:mm:ss"}


def write_delimited(
    header: Sequence[str], rows: Iterable[Sequence[Any]], path: Path, separator: str
) -> None:
    # Excel takes a file for UTF-8 only if it begins with a byte-order mark.
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        writer = csv.writer(file, delimiter=separator)
        writer.writerow(map(_inert, header))
        writer.writerows(map(_inert, row) for row in rows)


def _inert(value: Any) -> Any:
    if type(value) is str and value[:1].isalnum():  # most cells
        return value
    if value is None or type(value) is int or (type(value) is float and math.isfinite(value)):
        return value
    text = as_text(value)
    return f"'{text}" if _FORMULA.match(text) else text


def write_workbook(header: Sequence[str], rows: Iterable[Sequence[Any]], path: Path) -> None:
    """Rows past Excel's limit go on to a further sheet, under the same header."""
    xlsxwriter = import_extra("xlsxwriter", "xlsx")
    with TemporaryDirectory() as scratch:
        options = {"constant_memory": True, "tmpdir": scratch, "use_zip64": True}
        with xlsxwriter.Workbook(path, options) as book:
            # With no clock time in it, the same rows give the same file.
            book.set_properties({"created": datetime(2000, 1, 1)})
            sheets = _Sheets(book, header)
            for row in rows:
                sheets.append(row)
    if sheets.cut_cells:
        logger.warning(
            "%s cells are cut at Excel's limit of %s characters; JSONL and Parquet hold them whole",
            f"{sheets.cut_cells:,}",
            f"{EXCEL_CELL_CHARACTERS:,}",
        )


class _Sheets:
    def __init__(self, book: Any, header: Sequence[str]) -> None:
        self.cut_cells = 0
        self._book = book
        self._header = header
        self._bold = book.add_format({"bold": True})
        self._dates = {
            kind: book.add_format({"num_format": form}) for kind, form in _DATE_FORMATS.items()
        }
        self._add_sheet()

    def append(self, row: Sequence[Any]) -> None:
        if self._row == EXCEL_ROWS - 1:
            self._add_sheet()
        self._row += 1
        for column, value in enumerate(row):
            kind = kind_of(value)
            if kind == "int" or (kind == "float" and math.isfinite(value)):
                self._sheet.write_number(self._row, column, value)
            elif kind == "bool":
                self._sheet.write_boolean(self._row, column, value)
            elif kind in self._dates and value.year > 1900:
                self._sheet.write_datetime(self._row, column, value, self._dates[kind])
            elif text := as_text(value):
                self._write_text(column, text)

    def _add_sheet(self) -> None:
        count = len(self._book.worksheets())
        self._sheet = self._book.add_worksheet(f"terms {count + 1}" if count else "terms")
        self._row = 0
        self._sheet.freeze_panes(1, 0)
        self._sheet.set_row(0, None, self._bold)
        for column, name in enumerate(self._header):
            self._sheet.set_column(column, column, 60 if name == "text" else 19)
            self._write_text(column, name)

    def _write_text(self, column: int, text: str) -> None:
        units = text.encode("utf-16-le")  # Excel counts an emoji as two characters
        if len(units) > 2 * EXCEL_CELL_CHARACTERS:
            self.cut_cells += 1
            text = units[: 2 * (EXCEL_CELL_CHARACTERS - 1)].decode("utf-16-le", "ignore") + "…"
        if text.startswith("<r>") and text.endswith("</r>"):
            # XlsxWriter would take this for its own markup, and write it unescaped.
            self._sheet.write_rich_string(self._row, column, text[0], text[1], text[2:])
        else:
            self._sheet.write_string(self._row, column, text)
