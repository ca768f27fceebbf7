"""The texts that the teacher reads: the user's own, and variations on them."""

import logging
from collections.abc import Collection, Iterator, Sequence
from random import Random

from reviewspan.data_prep.fingerprints import fingerprint
from reviewspan.data_prep.tables.reading import read_entries
from reviewspan.data_prep.tables.source import Source
from reviewspan.distill.swapping import TermSwapper
from reviewspan.modeling.errors import ReviewspanError
from reviewspan.modeling.record import Review
from reviewspan.modeling.words import split_words

logger = logging.getLogger(__name__)

_SWAPPED_TERMS = 0.4
_CHANGED_WORDS = 0.12
_SPLICED_REVIEWS = 0.4


def raw_texts(sources: Sequence[Source], held_out: Collection[str]) -> list[str]:
    """The distinct texts of the files, but for those whose fingerprint is held out."""
    texts: dict[str, str] = {}
    for source in sources:
        for review, place, problem in read_entries(source):
            if problem:
                raise ReviewspanError(f"{source.name}: {place}: {problem}")
            if review.text.strip():
                texts.setdefault(fingerprint(review.text), review.text)
    kept = [text for wording, text in texts.items() if wording not in held_out]
    if sources:
        logger.info(
            "Raw texts: %s distinct. Dropped, as they match a validation or test review: %s.",
            f"{len(texts):,}",
            f"{len(texts) - len(kept):,}",
        )
    return kept


def within(texts: Iterator[str] | Sequence[str], characters: float) -> list[str]:
    """The first texts, up to the one that reaches `characters`."""
    taken = []
    for text in texts:
        if characters <= 0:
            break
        taken.append(text)
        characters -= len(text) + 1
    return taken


def variations(tagged: Sequence[Review], random: Random) -> Iterator[str]:
    """Endless texts like these, with terms swapped, reviews spliced and words changed."""
    swapper = TermSwapper(tagged)
    words = [review.text[start:end] for review in tagged for start, end in split_words(review.text)]
    distinct = sorted(set(words))

    def swapped() -> list[str]:
        text = swapper.swapped(random.choice(tagged), _SWAPPED_TERMS, random).text
        return [text[start:end] for start, end in split_words(text)]

    def changed(word: str) -> str:
        if random.random() > _CHANGED_WORDS:
            return word
        # Drawn from the distinct words, rare ones are met as often as common ones.
        rare = random.choice(distinct)
        return random.choice(["", rare, f"{word} {rare}", _mistyped(word, random)])

    while True:
        own = swapped()
        if random.random() < _SPLICED_REVIEWS:
            other = swapped()
            own = own[: random.randint(0, len(own))] + other[random.randint(0, len(other)) :]
        yield " ".join(map(changed, own))


def _mistyped(word: str, random: Random) -> str:
    """One character is left out, doubled or put after the next."""
    at = random.randrange(len(word))
    own, following = word[at], word[at + 1 : at + 2]
    slip = random.choice([following, own * 2 + following, following + own])
    return word[:at] + slip + word[at + 2 :]
