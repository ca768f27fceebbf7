"""What format version 1 saved must open in every later release. Never remake these fixtures.

The models are tiny and random, and were overfitted on `tiny.REVIEWS`. Beside each folder is what it
found in those texts when it was saved.
"""

import json
from pathlib import Path

import pytest

from reviewspan import Extractor
from reviewspan.data_prep.formats import read_labelled
from reviewspan.hub.card import write_card
from reviewspan.taggers import KINDS

FIXTURES = Path(__file__).parent / "format-1"


def lines(name):
    return [json.loads(line) for line in (FIXTURES / name).read_bytes().splitlines()]


def take_scores(records):
    found = (item for r in records for item in (*r["terms"], *r.get("pairs", ())))
    return [item.pop("score", 0) for item in found]


@pytest.mark.parametrize("kind", KINDS)
def test_a_model_of_each_kind_finds_what_it_found(kind):
    expected = lines(f"{kind}.jsonl")
    extractor = Extractor.from_pretrained(FIXTURES / kind)
    found = [review.to_dict() for review in extractor.extract_many(r["text"] for r in expected)]
    assert take_scores(found) == pytest.approx(take_scores(expected), abs=0.03)
    assert found == expected and any(record["terms"] for record in found)
    assert "A reviewspan model" in write_card(FIXTURES / kind, "someone/model")


def test_a_record_file_opens_whole():
    reviews = read_labelled(FIXTURES / "records.jsonl")
    assert [review.to_dict() for review in reviews] == lines("records.jsonl")
