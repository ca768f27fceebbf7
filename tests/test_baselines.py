import random
import re

import pytest
from marked import found, marked

from reviewspan import Extractor, Review, ReviewspanError
from reviewspan.data_prep.corpora import CORPORA, fetch
from reviewspan.data_prep.formats import read_labelled
from reviewspan.metrics.scores import compute_scores
from reviewspan.taggers import argmax, dictionary, nilc

FITS = {
    "argmax": argmax.fit,
    "dictionary": dictionary.fit,
    "nilc": lambda reviews, folder: nilc.fit(reviews, folder, features="word"),
}


@pytest.fixture
def trained(tmp_path):
    def train(kind, reviews):
        FITS[kind](reviews, tmp_path)
        return Extractor.from_pretrained(tmp_path)

    return train


@pytest.mark.parametrize("kind", FITS)
def test_any_labels_and_any_text(kind, trained, tmp_path):
    review = marked("the [pool] is {too cold} here", opinion="DÉFAUT-1")
    extractor = trained(kind, [review, marked(""), *[Review("2", review.text)] * 9, review])
    assert {path.suffix for path in tmp_path.iterdir()} <= {".json", ".crfsuite"}
    assert list(extractor.tagger.labels) == ["ASPECT", "DÉFAUT-1"]
    linked = Review("7", review.text, (), (), meta={"hotel": "A"})
    results = list(extractor.extract_many(["", "  ", "\0 \ud83d", linked]))
    assert [result.terms for result in results[:2]] == [(), ()]
    assert results[3] == Review("7", review.text, review.terms, None, meta={"hotel": "A"})


@pytest.mark.parametrize("kind", FITS)
def test_training_without_terms_is_refused(kind, trained):
    with pytest.raises(ReviewspanError, match="nothing to learn from"):
        trained(kind, [marked("no terms"), Review("2", "not annotated")])


@pytest.mark.parametrize(
    ("kind", "name"),
    [("argmax", "tags.json"), ("dictionary", "terms.json"), ("nilc", "model.crfsuite")],
)
def test_a_damaged_model_is_refused(kind, name, trained, tmp_path):
    trained(kind, [marked("a [pool] here")])
    (tmp_path / name).write_text("[]", encoding="utf-8")
    with pytest.raises(ReviewspanError, match=name):
        Extractor.from_pretrained(tmp_path)
    (tmp_path / name).unlink()
    with pytest.raises(ReviewspanError, match=f"has no {name}"):
        Extractor.from_pretrained(tmp_path)


def test_argmax_takes_the_commonest_tag(trained):
    reviews = map(marked, ["[pool area] good", "[pool] {good}", "pool good"])
    review = trained("argmax", reviews).extract("POOL good unknown area")
    assert [(term.text, term.orphan) for term in review.terms] == [("POOL", False), ("area", True)]


def test_the_dictionary_keeps_the_baselines_quirks(trained):
    extractor = trained("dictionary", [marked("[Battery Life] [battery]")])
    review = extractor.extract("battery Battery battery life battery.")
    assert found(review) == [("battery", "ASPECT"), ("battery life", "ASPECT")]
    repeats = extractor.extract(" battery battery battery ")
    assert [term.start for term in repeats.terms] == [1, 17]


def test_the_dictionary_equals_one_search_for_each_term(trained):
    terms = ["a", "a a", "a b", "b  a", "b a b"]
    extractor = trained("dictionary", [marked(f"[{term}]") for term in terms])
    rng = random.Random(0)
    for _ in range(300):
        text = " ".join(rng.choices(["a", "a", "b", "A", ""], k=12))
        expected = [match.span(1) for t in terms for match in re.finditer(f" ({t}) ", text)]
        assert [(t.start, t.end) for t in extractor.extract(text).terms] == sorted(expected)


def scores_on(dataset, kind, trained):
    corpus = CORPORA[dataset]
    train, test = read_labelled(fetch(corpus.train)), read_labelled(fetch(corpus.test))
    extractor = trained(kind, train[: corpus.train_count])
    return compute_scores(test, list(extractor.extract_many(test)))


@pytest.mark.parametrize(
    ("domain", "counts"), [("laptops", (654, 440, 195)), ("restaurants", (1134, 923, 485))]
)
def test_the_dictionary_gives_the_shared_tasks_counts(corpora, trained, domain, counts):
    scores = scores_on(f"semeval14-{domain}", "dictionary", trained)
    assert (scores["span_gold"], scores["span_found"], scores["span_right"]) == counts


def test_argmax_gives_the_papers_row(corpora, trained):
    scores = scores_on("airy", "argmax", trained)
    paper = {"B-ASPECT": 0.777, "I-ASPECT": 0.592, "B-SENTIMENT": 0.810, "I-SENTIMENT": 0.391}
    assert {tag: scores[f"tag_{tag}_f1"] for tag in paper} == pytest.approx(paper, abs=0.01)
    assert scores["span_gold"] == 4147
