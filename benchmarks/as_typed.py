"""Airy's tidied reviews, put back as guests type them."""

from dataclasses import replace
from random import Random

import regex

from reviewspan import Review
from reviewspan.distill.swapping import rewritten

EMOJI = ["😊", "👍", "😍", "😡", "🙏", "😭", "👍👍👍", "❤️"]


def as_typed(reviews):
    random = Random(0)
    return [_typed(review, random) for review in reviews]


def in_tens(reviews):
    return [_joined(reviews[first : first + 10]) for first in range(0, len(reviews), 10)]


def _joined(reviews):
    text, terms, pairs = "", [], []
    for review in reviews:
        pairs += (pair.shifted(len(terms)) for pair in review.pairs or ())
        terms += (
            replace(t, start=t.start + len(text), end=t.end + len(text)) for t in review.terms
        )
        text += f"{review.text} "
    linked = all(review.pairs is not None for review in reviews)
    return Review(reviews[0].id, text[:-1], tuple(terms), tuple(pairs) if linked else None)


def _typed(review, random):
    """Punctuation is attached, and sentences get capitals. A tenth of the reviews are shouted, as
    are a twentieth of the words of the rest. A third of the sentences end in a line break, and a
    third in emoji; emoji also follow a twentieth of the terms."""
    spaces = regex.finditer(r" +(?=[.,!?:;)])", review.text)
    review = rewritten(review, [(*space.span(), "") for space in spaces])
    shouted, edits = random.random() < 0.1, []
    for word in regex.finditer(r"\p{L}+", review.text):
        if shouted or random.random() < 0.05:
            edits.append((*word.span(), word[0].upper()))
        elif review.text[: word.start()].rstrip()[-1:] in ".!?":
            edits.append((*word.span(), word[0].capitalize()))
    review = rewritten(review, edits)

    endings = {term.end: random.choice(EMOJI) for term in review.terms if random.random() < 0.05}
    for end in regex.finditer(r"(?<=[.!?])(?= )|$", review.text):
        endings[end.start()] = random.choice(["", "\n", f" {random.choice(EMOJI)}"])
    places = (at for at in sorted(endings) if not any(t.start < at < t.end for t in review.terms))
    return rewritten(review, [(at, at, endings[at]) for at in places])
