"""The bundled sample keeps the conventions that its README states."""

import json
from importlib.resources import files

import pytest

from reviewspan.data_prep.fingerprints import fingerprint
from reviewspan.modeling.record import POLARITIES
from reviewspan.modeling.words import split_words

SIZES = {"train": 300, "validation": 50, "test": 50}


def read_part(part):
    path = files("reviewspan.data_prep") / "sample" / f"{part}.jsonl"
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


@pytest.fixture(scope="module")
def reviews():
    return [review for part in SIZES for review in read_part(part)]


@pytest.mark.parametrize("part", SIZES)
def test_each_part_has_its_size_and_every_kind_of_case(part):
    records = read_part(part)
    pairs = [pair for record in records for pair in record["pairs"]]
    assert len(records) == SIZES[part]
    assert {pair["polarity"] for pair in pairs} == set(POLARITIES)
    assert any(pair["aspect"] is None for pair in pairs)
    assert any(record["terms"] == [] for record in records)


def test_terms_match_their_offsets_and_lie_apart_on_word_boundaries(reviews):
    for review in reviews:
        starts, ends = zip(*split_words(review["text"]), strict=True)
        free_from = 0
        for term in review["terms"]:
            start, end = term["start"], term["end"]
            assert review["text"][start:end] == term["text"], review["id"]
            assert start in starts and end in ends, review["id"]
            assert free_from <= start < end, review["id"]
            free_from = end


def test_pairs_join_every_aspect_and_every_opinion(reviews):
    for review in reviews:
        links = [(pair["aspect"], pair["opinion"]) for pair in review["pairs"]]
        roles = {(aspect, "ASPECT") for aspect, _ in links if aspect is not None}
        roles |= {(opinion, "OPINION") for _, opinion in links}
        assert roles == set(enumerate(term["label"] for term in review["terms"])), review["id"]
        assert len(set(links)) == len(links), review["id"]


def test_no_review_or_id_is_repeated_within_or_across_parts(reviews):
    assert len({fingerprint(review["text"]) for review in reviews}) == len(reviews)
    assert len({review["id"] for review in reviews}) == len(reviews)


def test_the_example_sentence_is_left_for_a_model_to_generalise_to(reviews):
    example = fingerprint("The room was clean but the wifi was slow.")
    assert example not in {fingerprint(review["text"]) for review in reviews}
