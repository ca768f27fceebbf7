"""Reading a JSON list, or one JSON value on each line, without holding the whole file."""

import json
import re
from collections.abc import Iterator
from itertools import chain, islice
from typing import Any, NamedTuple

from reviewspan.data_prep.formats.reading import parse_json
from reviewspan.data_prep.tables.columns import SAMPLE_ROWS, find_text_column
from reviewspan.data_prep.tables.source import (
    BLOCK_CHARACTERS,
    MAX_LINE_CHARACTERS,
    Row,
    Source,
    Text,
)
from reviewspan.modeling.errors import ReviewspanError

_DECODER = json.JSONDecoder()
_NOT_SPACE = re.compile(r"[^ \t\r\n]")
_SURROGATE_ESCAPE = re.compile(r"\\u[dD][89a-fA-F]")


class Item(NamedTuple):
    place: str
    value: Any
    problem: str | None = None


def read_json(source: Source, text: Text) -> Iterator[Row]:
    """The content tells a list from lines: both are saved under both file names."""
    start = text.head.lstrip()
    if re.match(r"\{[ \t]*[\r\n]", start):
        raise ReviewspanError(
            f"{source.name}: is one JSON object; it must be a list of objects or of strings, "
            "or hold one on each line"
        )
    items = _ListReader(text).items() if start.startswith("[") else _line_items(text)
    return rows_from_items(source, items)


def rows_from_items(source: Source, items: Iterator[Item]) -> Iterator[Row]:
    """Rows from objects, whose keys are the columns, or from bare strings."""
    start = list(islice(items, SAMPLE_ROWS))
    if start and all(item.problem for item in start):
        raise ReviewspanError(f"{source.name}: {start[0].place}: {start[0].problem}")
    sample: dict[str, list[Any]] = {}
    for item in start:
        if isinstance(item.value, dict):
            for name, value in item.value.items():
                sample.setdefault(name, []).append(value)
    column = find_text_column(sample, source.column, source.name) if sample else "text"
    if source.column is None and column != "text":
        source.note(f"the reviews are in column {column!r}")
    for place, value, problem in chain(start, items):
        if not isinstance(value, dict):
            yield Row(place, value, {}, problem)
        elif column in value:
            yield Row(place, value.pop(column), value)
        else:
            yield Row(place, "", value, f"it has no {column!r}")


def _line_items(text: Text) -> Iterator[Item]:
    for number, line in enumerate(text.lines(), 1):
        if line.strip():
            yield _item(f"line {number}", line.rstrip())


def _item(place: str, written: str) -> Item:
    try:
        value = parse_json(written)
        if _SURROGATE_ESCAPE.search(written):
            json.dumps(value, ensure_ascii=False).encode()
    except ReviewspanError as error:
        return Item(place, None, str(error))
    except UnicodeEncodeError:
        return Item(place, None, "it holds half of a character, such as a cut emoji")
    return Item(place, value)


class _ListReader:
    """Finds the items of a list one at a time, by where the JSON decoder stops."""

    def __init__(self, text: Text) -> None:
        self._text = text
        self._buffer = text.head
        self._at = text.head.index("[") + 1

    def items(self) -> Iterator[Item]:
        number = 0
        while self._next_mark() != "]":
            if number:
                if self._next_mark() != ",":
                    raise self._invalid(f"after item {number}", "expecting ',' or ']'")
                self._at += 1
                self._next_mark()
            number += 1
            yield self._item(f"item {number}")
        self._at += 1
        if self._next_mark():
            raise self._invalid("after the list", "more follows its closing ']'")

    def _item(self, place: str) -> Item:
        while True:
            try:
                _, end = _DECODER.raw_decode(self._buffer, self._at)
            except (RecursionError, ValueError) as error:
                if isinstance(error, RecursionError) or not self._read_more():
                    # With no end to this item, the next cannot be found.
                    problem = _item(place, self._buffer[self._at :]).problem
                    raise ReviewspanError(f"{self._text.name}: {place}: {problem}") from None
                continue
            # A number at the end of the buffer may go on in the next block.
            if end + len("e-") < len(self._buffer) or not self._read_more():
                written, self._at = self._buffer[self._at : end], end
                return _item(place, written)

    def _next_mark(self) -> str:
        """Move to the next character that is not a space. It is empty at the end of the file."""
        while not (found := _NOT_SPACE.search(self._buffer, self._at)):
            self._at = len(self._buffer)
            if not self._read_more():
                return ""
        self._at = found.start()
        return found[0]

    def _read_more(self) -> bool:
        held = len(self._buffer) - self._at
        more = self._text.read(max(held, BLOCK_CHARACTERS)) if held < MAX_LINE_CHARACTERS else ""
        if more:
            self._buffer, self._at = self._buffer[self._at :] + more, 0
        return bool(more)

    def _invalid(self, place: str, cause: str) -> ReviewspanError:
        return ReviewspanError(f"{self._text.name}: {place}: not valid JSON: {cause}")
