"""Telling which reviews of one file are also in another.

An id proves nothing by itself when it is a row number, and neither does a short text, since
many guests write "Good". docs/report.md states the rule for users.
"""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from typing import NamedTuple

LONG_TEXT = 40  # characters; two guests seldom write the same text of this length
_DATE = re.compile(r"\d{1,4}[-/. ](?:\d{1,2}|[^\W\d]+)[-/. ]\d{2}|[^\W\d]+ \d{1,2}, \d{4}")


class Row(NamedTuple):
    id: str
    text: str
    cells: tuple[str, ...]  # in the columns that identify a review


class Repeats:
    """Takes the files one by one. Rows of one file are never taken for each other.

    With `cells_decide`, rows are the same review when their cells are equal, and only then.
    """

    def __init__(self, cells_decide: bool) -> None:
        self.look_alikes = 0  # rows that were kept, and that the user may think are repeats
        self._cells_decide = cells_decide
        self._reviews_with: defaultdict[Hashable, list[int]] = defaultdict(list)
        self._looks: set[Hashable] = set()
        self._count = 0

    def find(self, rows: Sequence[Row]) -> set[int]:
        """The places of the rows that repeat a review of the files before, each a different one."""
        all_signs = _cell_signs(rows) if self._cells_decide else _signs(rows)
        candidates: dict[Hashable, Iterator[int]] = {}
        matches: dict[int, int] = {}  # review -> place
        for place, signs in enumerate(all_signs):
            for sign in filter(self._reviews_with.__contains__, signs):
                untried = candidates.setdefault(sign, iter(self._reviews_with[sign]))
                review = next((review for review in untried if review not in matches), None)
                if review is not None:
                    matches[review] = place
                    break
            else:
                self.look_alikes += _look(rows[place]) in self._looks
        # A repeat adds its signs too: in a third file it may stand beside its new neighbours.
        review_at = {place: review for review, place in matches.items()}
        for place, signs in enumerate(all_signs):
            for sign in signs:
                self._reviews_with[sign].append(review_at.get(place, self._count + place))
        self._count += len(rows)
        if not self._cells_decide:
            self._looks.update(map(_look, rows))
        return set(review_at)


def _look(row: Row) -> Hashable:
    return row.text if len(row.text) >= LONG_TEXT else (row.text, row.cells)


def _cell_signs(rows: Sequence[Row]) -> list[list[Hashable]]:
    # Blank cells identify nothing.
    return [[row.cells] if any(row.cells) else [] for row in rows]


def _signs(rows: Sequence[Row]) -> list[list[Hashable]]:
    """For each row, values of which any one, met in another file, shows the same review."""
    before, after = _last_long_texts(rows), _last_long_texts(rows[::-1])[::-1]
    signs: list[list[Hashable]] = []
    for row, text_before, text_after in zip(rows, before, after, strict=True):
        content = (row.text, row.cells)
        if len(row.text) >= LONG_TEXT or any(map(_DATE.match, row.cells)):
            signs.append([content])
        else:
            clues = {"before": text_before, "after": text_after, "id": row.id}
            signs.append([(content, kind, clue) for kind, clue in clues.items() if clue])
    return signs


def _last_long_texts(rows: Sequence[Row]) -> list[str]:
    """For each row, the nearest long text up to it."""
    texts, last = [], ""
    for row in rows:
        if len(row.text) >= LONG_TEXT:
            last = row.text
        texts.append(last)
    return texts
