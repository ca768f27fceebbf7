"""Choosing what to label next, and handing it to Label Studio."""

import json
import random

from bulk_support import extract, fake_model

from reviewspan import Pair, Review, Term
from reviewspan.bulk.least_sure import least_sure
from reviewspan.data_prep.formats import read_labelled
from reviewspan.metrics.seen import save_seen


def scored(text, *scores, pair=None):
    terms = tuple(Term(0, 1, text[:1], "ASPECT", score) for score in scores)
    return Review(text, text, terms, None if pair is None else (Pair(None, 0, None, pair),))


def picked(reviews, count):
    return [review.text for review in least_sure(iter(reviews), count)]


def test_it_equals_sorting_by_the_weakest_score():
    rng = random.Random(0)
    reviews = [scored(f"r{n}", *rng.choices(range(50), k=3)) for n in range(500)]
    in_order = sorted(reviews, key=lambda review: min(term.score for term in review.terms))
    assert picked(reviews, 40) == [review.text for review in in_order[:40]]


def test_a_doubtful_pair_counts():
    assert picked([scored("a", 0.5), scored("b", 0.9, pair=0.4)], 1) == ["b"]


def test_the_longest_reviews_without_terms_get_a_fifth_and_any_spare_places():
    doubtful = [scored(f"d{n}", n / 10) for n in range(9)]
    termless = [scored("w " * n) for n in (1, 3, 2)]
    assert picked(termless + doubtful, 5) == ["d0", "d1", "d2", "d3", "w w w "]
    assert picked(termless + doubtful[:1], 3) == ["d0", "w w w ", "w w "]


def test_blanks_failed_rows_and_repeats_are_passed_over():
    reviews = [scored(" "), Review("x", "failed"), scored("Ok!", 0.1), scored("ok", 0.1)]
    assert picked([*reviews, scored("b", 0.9)], 5) == ["Ok!", "b"]


def test_tasks_leave_out_the_training_reviews_and_come_back_as_labels(tmp_path, monkeypatch):
    fake_model(tmp_path / "model", monkeypatch, with_pairs=True)
    monkeypatch.chdir(tmp_path)
    save_seen(tmp_path / "model", [Review("1", "Bed, ok.")])
    (tmp_path / "in.csv").write_text("id,text,hotel\n6,bed ok,A\n7,😀 pool cold,B\n8,,C\n", "utf-8")
    assert extract("model", "in.csv", "--least-sure", "5", "-o", "tasks.json") == 0
    config = (tmp_path / "tasks.config.xml").read_text("utf-8")
    assert '<Label value="OPINION"/>' in config and '<Relation value="negative"/>' in config

    (task,) = json.loads((tmp_path / "tasks.json").read_text("utf-8"))
    accepted = [{"data": task["data"], "annotations": task["predictions"]}]
    (tmp_path / "export.json").write_text(json.dumps(accepted), "utf-8")
    (review,) = read_labelled("export.json")
    assert (review.id, review.meta) == ("7", {"hotel": "B"})
    assert [(term.start, term.text) for term in review.terms] == [(2, "pool"), (7, "cold")]
    assert review.pairs == (Pair(0, 1, "negative"),)
