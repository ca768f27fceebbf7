"""The first paper's baseline: each word gets its commonest training tag."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from reviewspan.modeling.record import Review, Term
from reviewspan.modeling.words import split_words, tags_from_terms, terms_from_tags
from reviewspan.taggers.baselines import commonest, read_table, training_reviews
from reviewspan.taggers.folders import read_config, write_config, write_json

TAGS_FILE = "tags.json"


@dataclass(frozen=True)
class ArgmaxTagger:
    labels: Sequence[str]
    tags: Mapping[str, str]  # by lower-cased word; any other word is O

    def tag(self, reviews: Sequence[Review]) -> list[Review]:
        return [replace(review, terms=self._terms(review.text), pairs=None) for review in reviews]

    def _terms(self, text: str) -> tuple[Term, ...]:
        words = split_words(text)
        tags = [self.tags.get(text[start:end].lower(), "O") for start, end in words]
        return terms_from_tags(text, words, tags)


def fit(reviews: Iterable[Review], folder: Path) -> None:
    reviews, labels = training_reviews(reviews)
    tags = commonest(_tagged_words(reviews))
    write_json(folder / TAGS_FILE, {word: tag for word, tag in tags.items() if tag != "O"})
    write_config(folder, "argmax", labels)


def load(folder: Path, device: str | None = None) -> ArgmaxTagger:
    return ArgmaxTagger(read_config(folder)["term_labels"], read_table(folder / TAGS_FILE))


def _tagged_words(reviews: Iterable[Review]) -> Iterator[tuple[str, str]]:
    for review in reviews:
        words = split_words(review.text)
        tags = tags_from_terms(words, review.terms or (), keep_orphans=True)
        for (start, end), tag in zip(words, tags, strict=True):
            yield review.text[start:end].lower(), tag
