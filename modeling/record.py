"""The record that every reader yields, every model returns and `.jsonl` holds."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from .errors import ReviewspanError

FORMAT_VERSION = 1  # of model folders and record files
MAX_CHARACTERS = 200_000
POLARITIES = ("positive", "negative", "neutral")


@dataclass(frozen=True, slots=True)
class Term:
    """A labelled span. Offsets count code points, so `review.text[start:end]` is `text`."""

    start: int
    end: int
    text: str
    label: str
    score: float | None = None
    polarity: str | None = None
    # Opened by an I- tag: invalid BIO, which strict scoring does not accept.
    orphan: bool = False

    def to_dict(self) -> dict[str, Any]:
        fields = {"start": self.start, "end": self.end, "text": self.text, "label": self.label}
        if self.score is not None:
            fields["score"] = self.score
        if self.polarity is not None:
            fields["polarity"] = self.polarity
        if self.orphan:
            fields["orphan"] = True
        return fields


@dataclass(frozen=True, slots=True)
class Pair:
    """An opinion on an aspect, as indexes into `Review.terms`. An implicit aspect is None."""

    aspect: int | None
    opinion: int
    polarity: str | None = None
    score: float | None = None

    def shifted(self, terms: int) -> "Pair":
        """The same pair, in a review that has this many more terms before it."""
        aspect = None if self.aspect is None else self.aspect + terms
        return Pair(aspect, self.opinion + terms, self.polarity, self.score)

    def to_dict(self) -> dict[str, Any]:
        fields: dict[str, Any] = {"aspect": self.aspect, "opinion": self.opinion}
        fields["polarity"] = self.polarity
        if self.score is not None:
            fields["score"] = self.score
        return fields


@dataclass(frozen=True, slots=True)
class Word:
    """One of a corpus's own tokens, with its feature columns."""

    start: int
    end: int
    features: tuple[str, ...] = ()

    def to_dict(self) -> dict[str, Any]:
        fields: dict[str, Any] = {"start": self.start, "end": self.end}
        if self.features:
            fields["features"] = list(self.features)
        return fields


@dataclass(frozen=True, slots=True)
class Review:
    """A text and what is known of it. `terms` and `pairs` are None when not annotated."""

    id: str
    text: str
    terms: tuple[Term, ...] | None = None
    pairs: tuple[Pair, ...] | None = None
    words: tuple[Word, ...] | None = None
    meta: Mapping[str, Any] = field(default_factory=dict, hash=False)

    def to_dict(self) -> dict[str, Any]:
        """The record as JSON holds it."""
        fields: dict[str, Any] = {"id": self.id, "text": self.text}
        if self.terms is not None:
            fields["terms"] = [term.to_dict() for term in self.terms]
        if self.pairs is not None:
            fields["pairs"] = [pair.to_dict() for pair in self.pairs]
        if self.words is not None:
            fields["words"] = [word.to_dict() for word in self.words]
        if self.meta:
            fields["meta"] = dict(self.meta)
        return fields


def check_length(review: Review) -> None:
    """Refuse a review past the size limit, before any work is spent on it."""
    if len(review.text) > MAX_CHARACTERS:
        raise ReviewspanError(
            f"review {review.id} has {len(review.text):,} characters; "
            f"the limit is {MAX_CHARACTERS:,}"
        )
