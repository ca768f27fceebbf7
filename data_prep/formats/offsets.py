"""Finding a span whose offsets another program counted in its own way."""

import reprlib
from collections.abc import Callable, Sequence

from reviewspan.data_prep.formats.reading import check_span
from reviewspan.modeling.errors import ReviewspanError
from reviewspan.modeling.words import Span, split_words

UTF16_REPAIR = "spans counted in UTF-16 units, moved to code points"
_MOVED = "spans whose offsets missed their quoted text, moved onto it"

# Ways to count a text: what a character past U+FFFF, a CR and an LF each add. Browsers count an
# emoji as two, and both they and XML parsers turn CRLF into LF.
Counting = tuple[int, int, int]
_UTF16 = (2, 1, 1)
_COUNTINGS = [_UTF16, (1, 0, 1), (2, 0, 1), (1, 1, 2)]


class Locator:
    """Places spans in one text, and calls `repaired` with the kind of each repair."""

    def __init__(self, text: str, repaired: Callable[[str], None]) -> None:
        self._text = text
        self._repaired = repaired
        self._recounts: dict[Counting, dict[int, int]] = {}

    def quoted(self, start: int, end: int, quote: str) -> Span:
        """Where the span is, given the text that the file says it holds."""
        if self._holds((start, end), quote):
            return start, end
        for counting in _COUNTINGS:
            span = self._recount((start, end), counting)
            if span and self._holds(span, quote):
                self._repaired(UTF16_REPAIR if counting == _UTF16 else _MOVED)
                return span
        check_span(self._text, start, end)
        first = self._text.find(quote)
        if quote and 0 <= first == self._text.rfind(quote):
            self._repaired(_MOVED)
            return first, first + len(quote)
        raise ReviewspanError(
            f"the term {reprlib.repr(quote)} is not at [{start},{end}), which holds "
            f"{reprlib.repr(self._text[start:end])}"
        )

    def unquoted(self, spans: Sequence[Span]) -> list[Span]:
        """With no quote to go by, offsets are UTF-16 if only that puts all on whole words."""
        if spans and max(self._text, default="") > "\uffff" and not self._on_words(spans):
            moved = [span for given in spans if (span := self._recount(given, _UTF16))]
            if len(moved) == len(spans) and self._on_words(moved):
                for old, new in zip(spans, moved, strict=True):
                    if old != new:
                        self._repaired(UTF16_REPAIR)
                return moved
        for span in spans:
            check_span(self._text, *span)
        return list(spans)

    def _holds(self, span: Span, quote: str) -> bool:
        start, end = span
        if not 0 <= start < end <= len(self._text):
            return False
        # Label Studio writes a line break as \n, and XML attributes turn it into a space.
        found = self._text[start:end].split()
        return found in (quote.split(), quote.replace("\\n", "\n").split())

    def _on_words(self, spans: Sequence[Span]) -> bool:
        words = split_words(self._text)
        starts, ends = {start for start, _ in words}, {end for _, end in words}
        for start, end in spans:
            found = self._text[start:end]
            first, stop = end - len(found.lstrip()), start + len(found.rstrip())
            if end > len(self._text) or first not in starts or stop not in ends:
                return False
        return True

    def _recount(self, span: Span, counting: Counting) -> Span | None:
        """The span in code points, if its offsets were counted in that way."""
        if counting not in self._recounts:
            astral, line_breaks = counting[0], {"\r": counting[1], "\n": counting[2]}
            offsets, count = {0: 0}, 0
            for index, character in enumerate(self._text, 1):
                count += astral if character > "\uffff" else line_breaks.get(character, 1)
                offsets.setdefault(count, index)
            self._recounts[counting] = offsets
        offsets = self._recounts[counting]
        start, end = offsets.get(span[0]), offsets.get(span[1])
        return None if start is None or end is None else (start, end)
