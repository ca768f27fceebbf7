"""Finding a span whose offsets another program counted in its own way."""

import reprlib
from collections.abc import Callable, Sequence
from functools import cached_property

from reviewspan.data_prep.formats.reading import check_span
from reviewspan.modeling.errors import ReviewspanError
from reviewspan.modeling.words import Span, split_words

_RECOUNTED = "spans counted in UTF-16 units, moved to code points"
_AMBIGUOUS = "texts whose offsets fit UTF-16 units as well as code points, read as code points"
_MOVED = "spans whose offsets missed their quoted text, moved onto it"

# Ways to count a text: what a character past U+FFFF, a CR and an LF each add. Browsers count an
# emoji as two, and both they and XML parsers turn CRLF into LF.
Counting = tuple[int, int, int]
_UTF16 = (2, 1, 1)
_COUNTINGS = [_UTF16, (1, 0, 1), (2, 0, 1), (1, 1, 2)]


class Locator:
    """Places spans in one text, and calls `note` with the kind of each repair."""

    def __init__(self, text: str, note: Callable[[str], None]) -> None:
        self._text = text
        self._note = note
        self._recounts: dict[Counting, dict[int, int]] = {}

    def quoted(self, start: int, end: int, quote: str) -> Span:
        """Where the span is, given the text that the file says it holds."""
        if self._holds((start, end), quote):
            return start, end
        for counting in _COUNTINGS:
            span = self._recount((start, end), counting)
            if span and self._holds(span, quote):
                self._note(_RECOUNTED if counting == _UTF16 else _MOVED)
                return span
        check_span(self._text, start, end)
        first = self._text.find(quote)
        if quote and 0 <= first == self._text.rfind(quote):
            self._note(_MOVED)
            return first, first + len(quote)
        raise ReviewspanError(
            f"the term {reprlib.repr(quote)} is not at [{start},{end}), which holds "
            f"{reprlib.repr(self._text[start:end])}"
        )

    def unquoted(self, spans: Sequence[Span]) -> list[Span]:
        """With no quote to go by, offsets are UTF-16 if that fits the words better."""
        if self._has_astral:
            moved = [span for given in spans if (span := self._recount(given, _UTF16))]
            if len(moved) == len(spans) and moved != list(spans):
                fit, moved_fit = self._count_on_words(spans), self._count_on_words(moved)
                too_far = any(end > len(self._text) for _, end in spans)
                if too_far or moved_fit > max(fit, len(spans) // 2):
                    for old, new in zip(spans, moved, strict=True):
                        if old != new:
                            self._note(_RECOUNTED)
                    return moved
                if moved_fit == fit:
                    self._note(_AMBIGUOUS)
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

    @cached_property
    def _has_astral(self) -> bool:
        return max(self._text, default="") > "\uffff"

    @cached_property
    def _word_edges(self) -> tuple[set[int], set[int]]:
        words = split_words(self._text)
        return {start for start, _ in words}, {end for _, end in words}

    def _count_on_words(self, spans: Sequence[Span]) -> int:
        starts, ends = self._word_edges
        count = 0
        for start, end in spans:
            found = self._text[start:end]
            count += end - len(found.lstrip()) in starts and start + len(found.rstrip()) in ends
        return count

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
