"""Which terms are candidates for a pair, and how the network is told of a candidate."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from .settings import Settings

# Terms with more words than this between them never pair, so the work grows linearly with length.
REACH = 40
GAP_BUCKETS = (0, 1, 2, 3, 4, 6, 9, 14, 22, REACH)
MAX_BETWEEN = 3
# A candidate's row: the aspect's first subword and its stop; the opinion's; its placement, which is
# 0 for an implicit aspect and else tells the gap and which term comes first; and how many aspects,
# and how many opinions, stand between. An implicit aspect has the opinion's own subwords.
ROW_SIZE = 7
IMPLICIT = -1


class PlacedTerms(NamedTuple):
    """Parallel arrays of terms that are in text order and do not overlap."""

    first: np.ndarray  # word
    stop: np.ndarray
    label: np.ndarray  # index into `Settings.term_labels`
    review: np.ndarray


class Candidates(NamedTuple):
    """Parallel arrays, by opinion and then by aspect."""

    aspect: np.ndarray  # index of a term, or IMPLICIT
    opinion: np.ndarray
    rows: np.ndarray  # (candidates, ROW_SIZE)


def candidates(terms: PlacedTerms, edges: np.ndarray, settings: Settings) -> Candidates:
    """Word `i` starts at subword `edges[i]`."""

    def playing(role: Sequence[str]) -> np.ndarray:
        plays = np.array([label in role for label in settings.term_labels])
        return np.flatnonzero(plays[terms.label])

    aspects, opinions = playing(settings.aspect_labels), playing(settings.opinion_labels)
    # Each review is moved out of reach of the one before it.
    first, stop = (words + terms.review * (REACH + 1) for words in (terms.first, terms.stop))
    low = np.searchsorted(stop[aspects], first[opinions] - REACH)
    counts = np.searchsorted(first[aspects], stop[opinions] + REACH, side="right") - low
    aspect, opinion = aspects[ranges(low, counts)], opinions.repeat(counts)
    # Below, an opinion that is its own aspect stands for an implicit one.
    distinct, alone = aspect != opinion, opinions if settings.implicit_aspects else opinions[:0]
    aspect, opinion = (np.concatenate([alone, side[distinct]]) for side in (aspect, opinion))
    order = opinion.argsort(kind="stable")
    aspect, opinion = aspect[order], opinion[order]

    named = aspect != opinion
    left, right = np.minimum(aspect, opinion), np.maximum(aspect, opinion)
    bucket = np.searchsorted(GAP_BUCKETS, first[right] - stop[left])
    between = (
        np.searchsorted(role, right) - np.searchsorted(role, left, side="right")
        for role in (aspects, opinions)
    )
    columns = [
        *(edges[words[side]] for side in (aspect, opinion) for words in (terms.first, terms.stop)),
        named * (1 + 2 * bucket + (opinion < aspect)),
        *(count.clip(0, MAX_BETWEEN) for count in between),
    ]
    rows = np.stack(columns, axis=1, dtype=np.int64)
    return Candidates(np.where(named, aspect, IMPLICIT), opinion, rows)


def ranges(starts: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """`range(start, start + count)` for each start and count, end to end."""
    return (starts - (counts.cumsum() - counts)).repeat(counts) + np.arange(counts.sum())


def spans_to_pool(rows: Any) -> list[tuple[Any, Any, str]]:
    """Starts, stops and how to pool: for the aspects, the opinions, and from one to the other.

    `rows` is an array or a tensor of candidates' rows.
    """
    a_start, a_stop, o_start, o_stop = rows.T[:4]
    stretch = (a_start.clip(max=o_start), a_stop.clip(min=o_stop), "max")
    return [(a_start, a_stop, "mean"), (o_start, o_stop, "mean"), stretch]
