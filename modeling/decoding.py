"""Constrained Viterbi decoding, and the probability of each decoded term.

Given a word's tag, the labels of its trailing subwords and of the markers have only one valid
value. So the constrained CRF over subwords folds, exactly, into a smaller chain over words, in
which a misplaced auxiliary label cannot be expressed.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from .labels import TagSet

_log_sum = np.logaddexp.reduce


class Transitions(NamedTuple):
    start: np.ndarray  # (labels,)
    step: np.ndarray  # (from label, to label)
    end: np.ndarray  # (labels,)


class FoundTerms(NamedTuple):
    """Parallel arrays, in text order. Words are numbered through the whole batch."""

    first: np.ndarray
    stop: np.ndarray
    tag: np.ndarray  # of the first word
    score: np.ndarray


@dataclass(frozen=True)
class _Chain:
    """A batch of reviews, end to end. The scores of starting and ending are inside `emissions`."""

    emissions: np.ndarray  # (words, tags)
    steps: np.ndarray  # (2, from tag, to tag): out of a word of one subword, and of several
    split: np.ndarray  # (words,) 1 for a word of several subwords
    lengths: np.ndarray  # (reviews,)

    def leaving(self, words: np.ndarray) -> np.ndarray:
        return self.steps[self.split[words]]

    def positions(self) -> list[np.ndarray]:
        """For each position after the first, the words that stand there in their review."""
        order = np.argsort(-self.lengths, kind="stable")
        starts = (self.lengths.cumsum() - self.lengths)[order]
        reaching = np.searchsorted(-self.lengths[order], -np.arange(1, self.lengths.max()))
        return [starts[:count] + offset for offset, count in enumerate(reaching, 1)]


def decode(
    emissions: np.ndarray,
    subword_counts: np.ndarray,
    word_counts: np.ndarray,
    tags: TagSet,
    transitions: Transitions | None,
) -> tuple[FoundTerms, np.ndarray]:
    """The terms on each review's best path, and the log-probability of each tag of each word.

    `emissions` is (subwords, labels), without markers, for reviews of one word or more laid end to
    end. Without `transitions` each word is decoded alone and unconstrained, as softmax does.
    """
    chain = _fold(emissions.astype(np.float64), subword_counts, word_counts, tags, transitions)
    positions = chain.positions()
    path = _best_path(chain, positions)

    # B- tags are odd, and each one's I- tag follows it.
    inside = path + path % 2
    continues = np.append(False, (path[1:] == inside[:-1]) & (path[1:] > 0))
    continues[word_counts.cumsum()[:-1]] = False
    first = np.flatnonzero((path > 0) & ~continues)
    last = np.flatnonzero((path > 0) & ~np.append(continues[1:], False))
    before, after = _sums_over_paths(chain, positions)
    scores = _span_probabilities(chain, before, after, path, first, last)
    return FoundTerms(first, last + 1, path[first], scores), before + chain.emissions + after


def _fold(
    emissions: np.ndarray,
    subword_counts: np.ndarray,
    word_counts: np.ndarray,
    tags: TagSet,
    transitions: Transitions | None,
) -> _Chain:
    own = np.arange(len(tags.word_tags))
    heads = subword_counts.cumsum() - subword_counts
    scores = emissions[heads, : len(own)]
    split = (subword_counts > 1).astype(np.intp)
    if transitions is None:
        return _Chain(scores, np.zeros((2, len(own), len(own))), split, word_counts)

    start, step, end = transitions
    exits = np.stack([own, own])
    if tags.auxiliary:
        # Every path has the same markers, so their emissions change no probability.
        start, end = step[tags.opening], step[:, tags.closing]
        exits[1] = trailing = np.array(tags.trailing)
        tails = np.add.reduceat(emissions, heads) - emissions[heads]
        repeats = (subword_counts - 2)[:, None] * step[trailing, trailing]
        scores += split[:, None] * (tails[:, trailing] + step[own, trailing] + repeats)

    is_inside = (own > 0) & (own % 2 == 0)
    forbidden = is_inside & ((own + own % 2)[:, None] != own)
    lasts = word_counts.cumsum() - 1
    scores[lasts + 1 - word_counts] += np.where(is_inside, -np.inf, start[own])
    scores[lasts] += end[exits][split[lasts]]
    return _Chain(scores, np.where(forbidden, -np.inf, step[exits][..., own]), split, word_counts)


def _best_path(chain: _Chain, positions: list[np.ndarray]) -> np.ndarray:
    best = chain.emissions.copy()
    came_from = np.zeros(best.shape, np.intp)
    for words in positions:
        arrivals = best[words - 1, :, None] + chain.leaving(words - 1)
        came_from[words] = arrivals.argmax(1)
        best[words] += arrivals.max(1)
    path = best.argmax(1)  # right for each review's last word; the rest are overwritten
    for words in reversed(positions):
        path[words - 1] = came_from[words, path[words]]
    return path


def _sums_over_paths(chain: _Chain, positions: list[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """For each tag of each word, the paths that lead to it and those that lead on from it.

    Neither holds the word's own emission. The first is divided by the sum over all whole paths.
    """
    before, after = np.zeros((2, *chain.emissions.shape))
    for words in positions:
        reached = before[words - 1] + chain.emissions[words - 1]
        before[words] = _log_sum(reached[:, :, None] + chain.leaving(words - 1), axis=1)
    for words in reversed(positions):
        ahead = after[words] + chain.emissions[words]
        after[words - 1] = _log_sum(chain.leaving(words - 1) + ahead[:, None], axis=2)
    ends = chain.lengths.cumsum() - 1
    totals = _log_sum(before[ends] + chain.emissions[ends], axis=1)
    return before - totals.repeat(chain.lengths)[:, None], after


def _span_probabilities(
    chain: _Chain,
    before: np.ndarray,
    after: np.ndarray,
    path: np.ndarray,
    first: np.ndarray,
    last: np.ndarray,
) -> np.ndarray:
    """The share of all paths that agree with `path` on a span, and do not carry its term on."""
    words = np.arange(1, len(path))
    gains = chain.steps[chain.split[:-1], path[:-1], path[1:]] + chain.emissions[words, path[1:]]
    along = np.append(0, gains.cumsum())
    within = chain.emissions[first, path[first]] + along[last] - along[first]

    next_word = (last + 1) % len(path)
    ahead = chain.emissions[next_word] + after[next_word]
    following = chain.steps[chain.split[last], path[last]] + ahead
    following[np.arange(len(last)), path[last] + path[last] % 2] = -np.inf
    ending = np.where(np.isin(last + 1, chain.lengths.cumsum()), 0, _log_sum(following, axis=1))
    return np.exp(before[first, path[first]] + within + ending)
