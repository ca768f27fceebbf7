"""Cutting reviews into sentences, for models that were trained on single ones."""

import random
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
import tiny

from reviewspan import Extractor, Review
from reviewspan.cli import main
from reviewspan.modeling.words import sentence_starts, split_words

SINGLE = [review for review in tiny.REVIEWS if "." not in review.text]


@pytest.mark.parametrize(
    "marked",
    [
        "Nice pool. |Slow wifi! |Why? |no idea",
        "nice pool . |slow wifi ! ! ! |ok .",
        'They said "never." |It was bad. |We left.\r\n|Good.  ',
        "Mr. Lee has a 4 hr. battery, e.g. the 2.5 kg one... or so",
        "It works (really!), on booking.com too",
        "房间很干净。|很好！？|「好。」|好",
        "",
        "?! ",
    ],
)
def test_where_sentences_start(marked):
    text = marked.replace("|", "")
    words = split_words(text)
    cuts = [0, *(words[first][0] for first in sentence_starts(text, words)), len(text)]
    assert "|".join(text[start:end] for start, end in pairwise(cuts)) == marked


def trained(encoder, reviews, folder):
    data = tiny.write_reviews(folder / "data.jsonl", reviews)
    more = ["--max_steps=60", "--eval_strategy=no", "--output_dir", folder / "model"]
    assert main(["train", *tiny.train_flags(encoder, data, *more)]) == 0
    return Extractor.from_pretrained(folder / "model")


@pytest.fixture(scope="module")
def tagger(tiny_encoder, tmp_path_factory):
    return trained(tiny_encoder, SINGLE, tmp_path_factory.mktemp("sentences")).tagger


@pytest.mark.parametrize("seed", range(5))
def test_a_review_gives_what_its_sentences_give(tagger, seed):
    assert tagger.settings.by_sentence
    texts = [f"{review.text}! " for review in random.Random(seed).choices(SINGLE, k=12)]
    reviews = [Review(str(n), text) for n, text in enumerate(["".join(texts), "", *texts])]
    (whole, empty, *alone), (marginals, _, *own_marginals) = tagger.tag_with_marginals(reviews)

    terms, pairs, shift = [], [], 0
    for sentence in alone:
        before = len(terms)
        for pair in sentence.pairs:
            aspect = None if pair.aspect is None else pair.aspect + before
            pairs.append(replace(pair, aspect=aspect, opinion=pair.opinion + before))
        terms += (replace(t, start=t.start + shift, end=t.end + shift) for t in sentence.terms)
        shift += len(sentence.text)
    assert pairs and empty.terms == empty.pairs == ()
    for found, expected in ((whole.terms, terms), (whole.pairs, pairs)):
        assert [replace(x, score=None) for x in found] == [replace(x, score=None) for x in expected]
        assert [x.score for x in found] == pytest.approx([x.score for x in expected], abs=1e-3)
    np.testing.assert_allclose(marginals, np.concatenate(own_marginals), atol=1e-3)


def test_a_model_of_whole_reviews_links_across_sentences(tiny_encoder, tmp_path):
    linked = tiny.review("We tried the pool. Very cold!", [("pool", "cold", "negative")])
    extractor = trained(tiny_encoder, [*SINGLE[:4], replace(linked, id="9")], tmp_path)
    found = extractor.extract(linked.text)
    assert [term.text for term in found.terms] == ["pool", "cold"]
    assert [(pair.aspect, pair.opinion) for pair in found.pairs] == [(0, 1)]
