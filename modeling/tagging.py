"""The one loop of every neural tagger: text, words, windows, network, decoding, pairs, record."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np
from tokenizers import Tokenizer

from .decoding import Transitions, decode
from .labels import TagSet
from .pairing import PlacedTerm, candidates
from .record import Pair, Review, Term, check_length
from .settings import Settings
from .windows import Cutter, Pieces

SCORE_DIGITS = 4
# Reviews go through the loop in groups of about this many subwords, which bounds its memory.
_GROUP_SUBWORDS = 16_384


class Network(Protocol):
    """All that a kind of neural model supplies."""

    def transitions(self) -> Transitions | None:
        """The CRF's weights; None for a softmax head."""

    def run(self, windows: Sequence[Sequence[int]]) -> tuple[np.ndarray, np.ndarray]:
        """Emissions and pair states for the subwords of all windows, end to end."""

    def score_pairs(self, states: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """For each `Candidate` row, the probability of no link and then of each polarity."""


class NeuralTagger:
    def __init__(self, network: Network, tokenizer: Tokenizer, settings: Settings) -> None:
        self.network = network
        self.settings = settings
        self._cutter = Cutter(tokenizer, settings)
        self._tags = TagSet(settings.term_labels, settings.head)

    @property
    def labels(self) -> Sequence[str]:
        return self.settings.term_labels

    def tag(self, reviews: Sequence[Review]) -> list[Review]:
        for review in reviews:
            check_length(review)
        pieces = self._cutter.cut([review.text for review in reviews])
        terms: dict[int, list[Term]] = {}
        pairs: dict[int, list[Pair]] = {}
        for group in _groups(pieces):
            found = self._tag_group([reviews[i].text for i in group], [pieces[i] for i in group])
            terms.update(zip(group, found[0], strict=True))
            pairs.update(zip(group, found[1], strict=True))
        return [
            Review(
                review.id,
                review.text,
                tuple(terms.get(index, ())),
                tuple(pairs.get(index, ())) if self.settings.has_pairs else None,
                review.words,
                review.meta,
            )
            for index, review in enumerate(reviews)
        ]

    def _tag_group(
        self, texts: list[str], pieces: list[Pieces]
    ) -> tuple[list[list[Term]], list[list[Pair]]]:
        emissions, states = self._run_stitched(pieces)
        word_counts = np.array([len(piece.words) for piece in pieces])
        subword_counts = np.concatenate([np.diff(piece.edges) for piece in pieces])
        found = decode(
            emissions, subword_counts, word_counts, self._tags, self.network.transitions()
        )

        owners = np.searchsorted(word_counts.cumsum(), found.first, side="right")
        before = (word_counts.cumsum() - word_counts)[owners]
        scores = found.score.round(SCORE_DIGITS)
        columns = (owners, found.first - before, found.stop - before, found.tag, scores)
        terms: list[list[Term]] = [[] for _ in pieces]
        placed: list[list[PlacedTerm]] = [[] for _ in pieces]
        for owner, first, stop, tag, score in zip(*(c.tolist() for c in columns), strict=True):
            start, end = pieces[owner].words[first][0], pieces[owner].words[stop - 1][1]
            name = self._tags.names[tag]
            text, label = texts[owner][start:end], name[2:]
            terms[owner].append(Term(start, end, text, label, score, orphan=name[0] == "I"))
            placed[owner].append(PlacedTerm(first, stop, label))
        return terms, self._pair(pieces, placed, terms, states)

    def _run_stitched(self, pieces: list[Pieces]) -> tuple[np.ndarray, np.ndarray]:
        """The network's outputs for each subword, taken from its word's most central window."""
        inputs = []
        kept: list[int] = []
        position = 0
        for piece in pieces:
            for window in self._cutter.windows(piece):
                inputs.append(self._cutter.input_ids(piece, window))
                shift = position + 1 - piece.edges[window.seen[0]]
                kept += range(*(shift + piece.edges[word] for word in window.owned))
                position += len(inputs[-1])
        emissions, states = self.network.run(inputs)
        return emissions[kept], states[kept]

    def _pair(
        self,
        pieces: list[Pieces],
        placed: list[list[PlacedTerm]],
        terms: list[list[Term]],
        states: np.ndarray,
    ) -> list[list[Pair]]:
        pairs: list[list[Pair]] = [[] for _ in pieces]
        links, rows = [], []
        offset = 0
        for owner, piece in enumerate(pieces):
            for aspect, opinion, row in candidates(
                placed[owner], piece.edges, offset, self.settings
            ):
                links.append((owner, aspect, opinion))
                rows.append(row)
            offset += len(piece.ids)
        if not rows:
            return pairs
        chances = self.network.score_pairs(states, np.array(rows, np.int64))[:, 1:]
        for (owner, aspect, opinion), polarity, chance in zip(
            links, chances.argmax(1).tolist(), chances.max(1).tolist(), strict=True
        ):
            # A pair is right only if its terms are.
            for index in (aspect, opinion):
                chance *= 1 if index is None else terms[owner][index].score
            score = round(chance, SCORE_DIGITS)
            if score >= self.settings.pair_threshold:
                pairs[owner].append(
                    Pair(aspect, opinion, self.settings.polarities[polarity], score)
                )
        return [_explicit_or_implicit(found) for found in pairs]


def _explicit_or_implicit(pairs: list[Pair]) -> list[Pair]:
    """An opinion's aspect is named in the text or it is not: its best pair decides which."""
    ranked = sorted(pairs, key=lambda pair: pair.score or 0)
    implicit = {pair.opinion: pair.aspect is None for pair in ranked}
    return [pair for pair in pairs if (pair.aspect is None) == implicit[pair.opinion]]


def _groups(pieces: list[Pieces]) -> list[list[int]]:
    """The indexes of the texts that have words, in groups of like lengths."""
    groups: list[list[int]] = []
    room = 0
    for size, index in sorted((len(piece.ids), i) for i, piece in enumerate(pieces) if piece.ids):
        if size > room:
            groups.append([])
            room = _GROUP_SUBWORDS
        groups[-1].append(index)
        room -= size
    return groups
