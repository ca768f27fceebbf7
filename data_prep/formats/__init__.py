"""Labelled data in any format, told from its content and read into records."""

import logging
from pathlib import Path

from reviewspan.data_prep.formats import aste, conll, jsonl, semeval
from reviewspan.data_prep.formats.reading import (
    MAX_FILE_BYTES,
    Reading,
    ReadOptions,
    at,
    decode,
    numbered_lines,
    parse_json,
)
from reviewspan.data_prep.formats.repairs import repair
from reviewspan.modeling.errors import ReviewspanError
from reviewspan.modeling.record import Review

__all__ = ["ReadOptions", "Reading", "read_labelled", "read_source"]

logger = logging.getLogger(__name__)
_DEFAULTS = ReadOptions()


def read_labelled(source: str | Path, options: ReadOptions = _DEFAULTS) -> list[Review]:
    """The reviews of `source`. Repairs are logged."""
    reading = Reading(options)
    reviews = read_source(source, reading)
    for line in reading.notes.lines():
        logger.warning("%s: %s", source, line)
    return reviews


def read_source(source: str | Path, reading: Reading, split: str = "train") -> list[Review]:
    with at(source):
        path = Path(source)
        if not path.is_file():
            raise ReviewspanError("no such file")
        if path.stat().st_size > MAX_FILE_BYTES:
            raise ReviewspanError("too large")
        text = decode(path.read_bytes(), reading.options.encoding)
        if text.lstrip().startswith('{"'):
            reviews: list[Review] = []
            for number, line in numbered_lines(text):
                if line.strip():
                    with at(f"line {number}"):
                        default_id = str(len(reviews) + 1)
                        reviews.append(jsonl.review_from_dict(parse_json(line), default_id))
        elif semeval.SIGN.match(text):
            reviews = semeval.read(text, reading)
        elif aste.SIGN.search(text):
            reviews = aste.read(text, reading)
        else:
            reviews = conll.read(text, reading)
        if not reviews:
            raise ReviewspanError("is empty: it holds no reviews")
        trim = reading.format_name != semeval.FORMAT_NAME
        return [repair(review, reading, trim) for review in reviews]
