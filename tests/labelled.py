"""Helpers for the tests of labelled data."""

import json

import pytest

from reviewspan.data_prep.formats import Reading, ReadOptions, read_source
from reviewspan.modeling.errors import ReviewspanError


def save(path, content):
    """Write text as it is, bytes, or a list of objects as JSON Lines."""
    if isinstance(content, list):
        content = "".join(json.dumps(row) + "\n" for row in content)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def read(path, **options):
    """The reviews, and the count of each kind of note."""
    reading = Reading(ReadOptions(**options))
    reviews = read_source(path, reading)
    return reviews, {kind: len(places) for kind, places in reading.notes.places.items()}


def refusal(path, **options):
    with pytest.raises(ReviewspanError) as caught:
        read(path, **options)
    message = str(caught.value)
    assert message.startswith(f"{path}: ") and "\n" not in message
    return message


def terms(review):
    return [(term.text, term.label) for term in review.terms]


def triplets(review):
    texts = {None: None, **{index: term.text for index, term in enumerate(review.terms)}}
    return [(texts[pair.aspect], texts[pair.opinion], pair.polarity) for pair in review.pairs]


def record(text, *labelled, **fields):
    """A record whose terms are given as (text, label)."""
    spans = [(text.index(term), len(term), label) for term, label in labelled]
    found = [{"start": at, "end": at + size, "label": label} for at, size, label in spans]
    return {"text": text, "terms": found, **fields}
