"""Telling which column holds the reviews."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from reviewspan.modeling.errors import ReviewspanError, suggestion

SAMPLE_ROWS = 200

_TEXT_NAME = re.compile(
    r"(?:customer|guest|user|full|isi)?"
    r"(?:reviews?|comments?|feedback|text|body|content|sentence|ulasan|komentar|teks)"
    r"(?:text|body|content)?"
)
_NUMBER = re.compile(r"\s*[-+]?\d[\d.,:/ -]*")
_SENTENCE_WORDS = 4

Sample = Mapping[str, Sequence[Any]]  # each column's first values


class NoTextColumn(ReviewspanError):
    """No column can be the text, as opposed to several."""


def plain_name(name: str) -> str:
    """A column's name without its letter case, spaces and punctuation."""
    return re.sub(r"[\W_]+", "", name).casefold()


def names_text(name: str, wanted: str | None) -> bool:
    """Whether this is the column that the user asked for, or else a usual name for reviews."""
    if wanted is None:
        return _TEXT_NAME.fullmatch(plain_name(name)) is not None
    return plain_name(name) == plain_name(wanted)


def is_wording(value: Any) -> bool:
    return isinstance(value, str) and bool(value.strip()) and not _NUMBER.fullmatch(value)


def find_text_column(sample: Sample, wanted: str | None, where: str) -> str:
    """The column asked for, or the only one named like reviews, or the only one of sentences."""
    if wanted is not None and wanted in sample:
        return wanted
    found = [name for name in sample if names_text(name, wanted)]
    if wanted is None:
        found = [name for name in found if _may_be_text(sample[name])] or _by_content(sample)
    if len(found) == 1:
        return found[0]
    columns = ", ".join(map(repr, sample))
    if wanted is not None and not found:
        raise NoTextColumn(
            f"{where}: has no column {wanted!r}, only {columns}{suggestion(wanted, sample)}"
        )
    advice = "name it with --column"
    if any(len(name.split()) >= 3 for name in sample):
        advice += ", or add a header if the file has none"
    raise (ReviewspanError if found else NoTextColumn)(
        f"{where}: cannot tell which of the columns {columns} holds the reviews; {advice}"
    )


def _may_be_text(values: Sequence[Any]) -> bool:
    """False for a column such as "review" that holds a rating."""
    return any(map(is_wording, values)) or all(value in (None, "") for value in values)


def _by_content(sample: Sample) -> list[str]:
    words = {name: _mean_words(values) for name, values in sample.items()}
    found = [name for name in sample if words[name] >= _SENTENCE_WORDS]
    if len(sample) == 1:
        found = [name for name in sample if words[name]]
    # Names like these may be the first review of a file that has no header.
    headless = any(len(name.split()) >= 3 for name in found) or not all(map(is_wording, sample))
    return [] if headless and len(found) == 1 else found


def _mean_words(values: Sequence[Any]) -> float:
    # Scripts that are written without spaces have a word in about every two wide characters.
    counts = [
        len(value.split()) + sum("\u0e00" <= character <= "\u9fff" for character in value) / 2
        for value in values
        if is_wording(value)
    ]
    return sum(counts) / len(counts) if counts else 0
