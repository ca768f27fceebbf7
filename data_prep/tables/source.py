"""A file of raw reviews: how to read it, and the rows that it gives."""

import io
import logging
import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple, TextIO

from reviewspan.modeling.errors import ReviewspanError

logger = logging.getLogger(__name__)

MAX_LINE_CHARACTERS = 16_000_000
BLOCK_CHARACTERS = 65_536


class Row(NamedTuple):
    """One row of the input, or what could be saved of it and the problem."""

    place: str
    text: Any
    others: dict[str, Any]
    problem: str | None = None


@dataclass
class Source:
    """`path` is None for standard input. `format` is None where the first lines must tell it."""

    name: str
    path: Path | None
    format: str | None = None
    encoding: str = "utf-8"
    column: str | None = None
    sheets: tuple[str, ...] = ()
    _noted: set[str] = field(default_factory=set, init=False, repr=False, compare=False)

    def note(self, message: str) -> None:
        """Tell the user once, however often the file is read."""
        if message not in self._noted:
            self._noted.add(message)
            logger.info("%s: %s", self.name, message)

    def open_binary(self) -> AbstractContextManager[BinaryIO]:
        return self.path.open("rb") if self.path else nullcontext(sys.stdin.buffer)

    @contextmanager
    def open_text(self) -> Iterator[Text]:
        refusal = f"{self.name}: not {self.encoding} text"
        advice = "name its encoding with --encoding, such as cp1252 or utf-16"
        with self.open_binary() as binary:
            stream = io.TextIOWrapper(binary, self.encoding, newline="")
            try:
                text = Text(self.name, stream)
                # UTF-16 without a byte-order mark passes for UTF-8.
                if text.head.count("\0") > len(text.head) / 10:
                    raise ReviewspanError(f"{refusal}, as it is full of zero bytes; {advice}")
                yield text
            except UnicodeDecodeError as error:
                near = error.object[max(0, error.start - 20) : error.start + 20]
                raise ReviewspanError(f"{refusal} near {repr(near)[1:]}; {advice}") from None
            finally:
                stream.detach()  # or it would close standard input


class Text:
    """A stream that is read once, with its beginning at hand in `head`."""

    def __init__(self, name: str, stream: TextIO) -> None:
        self.name = name
        self._stream = stream
        self.head = stream.read(BLOCK_CHARACTERS).removeprefix("\ufeff")

    def read(self, characters: int) -> str:
        """More of what follows `head`."""
        return self._stream.read(characters)

    def lines(self) -> Iterator[str]:
        """Every line from the first, with its line end."""
        yield from io.StringIO(self.head + self._line(), newline="")
        yield from iter(self._line, "")

    def _line(self) -> str:
        line = self._stream.readline(MAX_LINE_CHARACTERS)
        if len(line) == MAX_LINE_CHARACTERS:
            raise ReviewspanError(
                f"{self.name}: a line is longer than the limit of "
                f"{MAX_LINE_CHARACTERS:,} characters"
            )
        return line


def without_trailing_blanks(rows: Iterator[tuple[int, Row | None]], place: str) -> Iterator[Row]:
    """Numbered rows, where None is a blank. A blank above a later row is an empty review."""
    blanks = range(0)
    for number, row in rows:
        if row is None:
            first = blanks.start if blanks else number
            blanks = range(first, first + len(blanks) + 1)
        else:
            yield from (Row(f"{place} {blank}", "", {}) for blank in blanks)
            blanks = range(0)
            yield row
