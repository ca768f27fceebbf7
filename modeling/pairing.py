"""Which terms are candidates for a pair, and how the network is told of a candidate."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from .settings import Settings

# Terms with more words than this between them never pair, so the work grows linearly with length.
REACH = 40
GAP_BUCKETS = (0, 1, 2, 3, 4, 6, 9, 14, 22, REACH)
MAX_BETWEEN = 3


class PlacedTerm(NamedTuple):
    first: int  # word
    stop: int
    label: str


class Candidate(NamedTuple):
    """One row of the pair head's input. An implicit aspect has the opinion's own subwords."""

    aspect_start: int  # subword
    aspect_stop: int
    opinion_start: int
    opinion_stop: int
    placement: int  # 0 for an implicit aspect; else the gap's bucket, and which term comes first
    aspects_between: int
    opinions_between: int


def candidates(
    terms: Sequence[PlacedTerm], edges: Sequence[int], offset: int, settings: Settings
) -> Iterator[tuple[int | None, int, Candidate]]:
    """(aspect index, opinion index, row) for terms that are in text order and do not overlap.

    Word `i` starts at subword `offset + edges[i]`.
    """
    aspects = [i for i, term in enumerate(terms) if term.label in settings.aspect_labels]
    opinions = [i for i, term in enumerate(terms) if term.label in settings.opinion_labels]
    firsts, stops = [terms[i].first for i in aspects], [terms[i].stop for i in aspects]
    subwords = [(offset + edges[term.first], offset + edges[term.stop]) for term in terms]
    for opinion in opinions:
        first, stop, _ = terms[opinion]
        if settings.implicit_aspects:
            yield None, opinion, Candidate(*subwords[opinion], *subwords[opinion], 0, 0, 0)
        near = aspects[bisect_left(stops, first - REACH) : bisect_right(firsts, stop + REACH)]
        for aspect in near:
            if aspect == opinion:
                continue
            left, right = sorted((aspect, opinion))
            bucket = bisect_left(GAP_BUCKETS, terms[right].first - terms[left].stop)
            row = Candidate(
                *subwords[aspect],
                *subwords[opinion],
                1 + 2 * bucket + (opinion < aspect),
                _count_between(aspects, left, right),
                _count_between(opinions, left, right),
            )
            yield aspect, opinion, row


def spans_to_pool(rows: Any) -> list[tuple[Any, Any, str]]:
    """Starts, stops and how to pool: for the aspects, the opinions, and from one to the other.

    `rows` is an array or a tensor of `Candidate` rows.
    """
    a_start, a_stop, o_start, o_stop = rows.T[:4]
    stretch = (a_start.clip(max=o_start), a_stop.clip(min=o_stop), "max")
    return [(a_start, a_stop, "mean"), (o_start, o_stop, "mean"), stretch]


def _count_between(indexes: list[int], left: int, right: int) -> int:
    return min(MAX_BETWEEN, bisect_left(indexes, right) - bisect_right(indexes, left))
