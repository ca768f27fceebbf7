from random import Random

import pytest
import tiny

from reviewspan.distill.swapping import TermSwapper, rewritten


def triplets(review):
    return [
        (
            pair.aspect is not None and review.terms[pair.aspect].text,
            review.terms[pair.opinion].text,
        )
        + (pair.polarity,)
        for pair in review.pairs
    ]


def assert_offsets_hold(review):
    assert all(review.text[term.start : term.end] == term.text for term in review.terms)


@pytest.mark.parametrize("seed", range(5))
def test_a_swapped_opinion_has_the_polarity_of_its_place(seed):
    random, swapper = Random(seed), TermSwapper(tiny.REVIEWS)
    known = {triplet[1:] for review in tiny.REVIEWS for triplet in triplets(review)}
    swapped = [swapper.swapped(review, 1, random) for review in tiny.REVIEWS]
    assert sum(a.text != b.text for a, b in zip(swapped, tiny.REVIEWS, strict=True)) > 5
    for review in swapped:
        assert_offsets_hold(review)
        assert {triplet[1:] for triplet in triplets(review)} <= known


def test_text_put_beside_a_term_stays_outside_it():
    review = rewritten(tiny.REVIEWS[1], [(0, 0, "<"), (4, 4, ">"), (5, 6, "PP")])
    assert review.text == "<nice> PPool"
    assert [term.text for term in review.terms] == ["nice", "PPool"]
