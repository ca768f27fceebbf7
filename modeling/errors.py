"""The exceptions that users are meant to see."""

from collections.abc import Iterable
from difflib import get_close_matches


class ReviewspanError(Exception):
    """Bad input or set-up. The message names the file, the place and the cause."""


class FlagError(ReviewspanError):
    """A flag, or a recipe's key, is unknown or has a wrong value."""


def suggestion(word: str, known: Iterable[str]) -> str:
    """A clause that offers the nearest known word, or nothing."""
    nearest = get_close_matches(word, list(known), n=1)
    return f"; did you mean {nearest[0]}?" if nearest else ""
