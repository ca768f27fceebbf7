"""`Extractor`: terms and pairs from raw text, with any kind of saved model."""

import os
from collections.abc import Callable, Iterable, Iterator
from itertools import starmap
from typing import Self

from reviewspan.modeling.errors import ReviewspanError
from reviewspan.modeling.record import Review, check_length
from reviewspan.modeling.scores import above, check_min_score
from reviewspan.taggers import Tagger, load_tagger

# How much is read ahead and tagged together: enough to sort into even batches, in bounded memory.
CHUNK_REVIEWS = 1024
CHUNK_CHARACTERS = 250_000


class Extractor:
    """Finds the terms of reviews, and their pairs if the model was trained on pairs."""

    def __init__(self, tagger: Tagger) -> None:
        self.tagger = tagger

    @classmethod
    def from_pretrained(cls, model: str | os.PathLike[str], device: str | None = None) -> Self:
        """Load a model folder or Hub id, running no code from it.

        `device` is a torch device name; the default is a GPU if there is one.
        """
        return cls(load_tagger(model, device))

    def extract(self, text: str | Review, min_score: float = 0) -> Review:
        """One review's record."""
        return next(self.extract_many([text], min_score))

    def extract_many(self, texts: Iterable[str | Review], min_score: float = 0) -> Iterator[Review]:
        """A record for each text, lazily and in order.

        A string's id is its position, from 1. A `Review` keeps its id and `meta`. Terms and
        pairs that score under `min_score` are left out.
        """
        if isinstance(texts, str):
            raise TypeError("extract_many takes several texts; for one, call extract")
        check_min_score(min_score)
        found = (review for chunk in review_chunks(texts) for review in self.tagger.tag(chunk))
        return (above(review, min_score) for review in found)


def review_chunks(texts: Iterable[str | Review]) -> Iterator[list[Review]]:
    return in_chunks(starmap(_as_review, enumerate(texts, 1)), lambda review: review.text)


def in_chunks[T](items: Iterable[T], text_of: Callable[[T], str]) -> Iterator[list[T]]:
    chunk: list[T] = []
    characters = 0
    for item in items:
        chunk.append(item)
        characters += len(text_of(item))
        if len(chunk) == CHUNK_REVIEWS or characters >= CHUNK_CHARACTERS:
            yield chunk
            chunk, characters = [], 0
    if chunk:
        yield chunk


def _as_review(number: int, text: str | Review) -> Review:
    review = text if isinstance(text, Review) else Review(str(number), text)
    if not isinstance(review.text, str):
        raise ReviewspanError(f"review {review.id} is {review.text!r}, not a string")
    check_length(review)
    return review
