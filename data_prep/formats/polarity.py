"""The names that annotators give to polarities."""

import re

_SPELLINGS = {
    "positive": ("positive", "pos", "positif", "+"),
    "negative": ("negative", "neg", "negatif", "-"),
    "neutral": ("neutral", "neu", "netral"),
    "conflict": ("conflict",),
}
_POLARITY_OF = {word: polarity for polarity, words in _SPELLINGS.items() for word in words}
_NAME_PART = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|[+-]$")


def name_parts(name: str) -> list[str]:
    """The words of a name such as OPINION_POS or PositiveOpinion, in lower case."""
    return [part.lower() for part in _NAME_PART.findall(name)]


def as_polarity(name: str) -> str | None:
    """The polarity that `name` is, as a whole."""
    return _POLARITY_OF.get(name.strip().lower())


def polarity_in(name: str) -> str | None:
    """The polarity that some word of `name` is."""
    return next(filter(None, map(as_polarity, name_parts(name))), None)
