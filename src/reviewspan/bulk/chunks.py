"""Tagging a stream of rows in fixed chunks: the unit of sorting, resuming and sharding.

Where a chunk ends depends on the input alone, so each review meets the same neighbours in a batch,
and gets the same scores, whichever run or process tags it.
"""

import logging
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import Protocol

from tqdm import tqdm

from reviewspan.bulk.journal import Journal
from reviewspan.bulk.model import Answer, with_answer
from reviewspan.data_prep.tables.reading import Entry
from reviewspan.extractor import in_chunks
from reviewspan.modeling.record import Review

logger = logging.getLogger(__name__)


class Crew(Protocol):
    """The processes that tag."""

    size: int

    def answer(self, chunks: list[list[Review]]) -> list[list[Answer]]:
        """The answers for up to `size` chunks."""


class Tagging:
    """A record for each entry, in order, when iterated. That of a failed row has no `terms`."""

    def __init__(
        self,
        name: str,
        entries: Iterable[Entry],
        crew: Crew,
        progress: tqdm,
        journal: Journal | None = None,
    ) -> None:
        self.rows = 0
        self.failed = 0
        self.blank = 0
        self._name = name
        self._chunks = in_chunks(entries, lambda entry: entry.review.text)
        self._crew = crew
        self._progress = progress
        self._journal = journal

    def __iter__(self) -> Iterator[Review]:
        for chunk, answers in self._answered():
            for (review, place, problem), answer in zip(chunk, answers, strict=True):
                if problem or isinstance(answer, str):
                    self.failed += 1
                    self._progress.clear()
                    logger.error("%s: %s: %s", self._name, place, problem or answer)
                    yield review
                else:
                    self.blank += not review.text.strip()
                    yield with_answer(review, answer)
            self.rows += len(chunk)
            self._progress.update(len(chunk))

    def _answered(self) -> Iterator[tuple[list[Entry], list[Answer]]]:
        chunks, journal = self._chunks, self._journal
        if journal:
            for chunk in chunks:
                if (recalled := journal.recall()) is None:
                    chunks = chain([chunk], chunks)
                    break
                yield chunk, recalled
        while turn := list(islice(chunks, self._crew.size)):
            answered = self._crew.answer([[entry.review for entry in chunk] for chunk in turn])
            if journal:
                for answers in answered:
                    journal.record(answers)
            yield from zip(turn, answered, strict=True)
