"""Choosing the reviews that a page quotes, when it cannot hold them all."""

import random
from collections import Counter
from collections.abc import Hashable

from reviewspan.report.facts import Facts


def quoting_order(facts: Facts) -> list[int]:
    """The reviews, ordered so that any first part covers what readers open.

    A reader opens a list such as "complaints about the pool", or those of one hotel or one month.
    Each list claims reviews at random, in proportion to the square root of its length, so long
    lists get more quotes and short ones still get some.
    """
    dimensions = [*facts.groups, *filter(None, [facts.periods])]

    def lists_of(review: int) -> list[Hashable]:
        places = [(n, dimension.of_review[review]) for n, dimension in enumerate(dimensions)]
        topics = {mention[:2] for mention in facts.mentions[review]}
        return [*topics, *(topic + place for topic in topics for place in places)]

    reviews = [review for review, mentions in enumerate(facts.mentions) if mentions]
    random.Random(0).shuffle(reviews)
    lengths = Counter(key for review in reviews for key in lists_of(review))
    steps = {key: length**-0.5 for key, length in lengths.items()}
    next_turns = {key: step / 2 for key, step in steps.items()}
    turns = {}
    for review in reviews:
        keys = lists_of(review)
        turns[review] = min(map(next_turns.__getitem__, keys))
        for key in keys:
            next_turns[key] += steps[key]
    silent = [review for review, mentions in enumerate(facts.mentions) if not mentions]
    return sorted(reviews, key=turns.__getitem__) + silent  # only a search can find these
