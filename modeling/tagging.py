"""The one loop of every neural tagger: text, words, windows, network, decoding, pairs, record."""

from collections.abc import Sequence
from itertools import chain, islice, pairwise
from typing import Any, Protocol

import numpy as np
from tokenizers import Tokenizer

from .decoding import FoundTerms, Transitions, decode
from .labels import TagSet
from .pairing import IMPLICIT, PlacedTerms, candidates, ranges
from .record import Pair, Review, Term, check_length
from .scores import calibrated
from .settings import Settings
from .windows import Cutter, Pieces
from .words import sentence_starts

# Reviews go through the loop in groups of about this many subwords, which bounds its memory.
_GROUP_SUBWORDS = 32_768
# Windows that share more, as in training, take longer and find the terms no better.
_OVERLAP_SUBWORDS = 16


class Network(Protocol):
    """All that a kind of neural model supplies."""

    def transitions(self) -> Transitions | None:
        """The CRF's weights; None for a softmax head."""

    def run(self, windows: Sequence[Sequence[int]]) -> tuple[np.ndarray, np.ndarray]:
        """Emissions and pair states for the subwords of all windows, end to end."""

    def score_pairs(self, states: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """For each candidate's row, the probability of no link and then of each polarity."""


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
        return self.tag_with_marginals(reviews)[0]

    def tag_with_marginals(self, reviews: Sequence[Review]) -> tuple[list[Review], list[Any]]:
        """The records, and for each the log-probabilities (words, word tags) of its words' tags."""
        for review in reviews:
            check_length(review)
        texts = [review.text for review in reviews]
        tag = self._tag_by_sentence if self.settings.by_sentence else self._tag_whole
        found = tag(texts, self._cutter.cut(texts))
        records = [
            Review(review.id, review.text, terms, pairs, review.words, review.meta)
            for review, (terms, pairs, _) in zip(reviews, found, strict=True)
        ]
        return records, [marginals for *_, marginals in found]

    def _tag_by_sentence(self, texts: list[str], pieces: list[Pieces]) -> list[tuple]:
        sentences = [
            piece.split(sentence_starts(text, piece.words))
            for text, piece in zip(texts, pieces, strict=True)
        ]
        sources = [text for text, own in zip(texts, sentences, strict=True) for _ in own]
        found = iter(self._tag_whole(sources, [*chain.from_iterable(sentences)]))
        return [_joined([*islice(found, len(own))]) for own in sentences]

    def _tag_whole(self, texts: list[str], pieces: list[Pieces]) -> list[tuple]:
        """Each text's terms, pairs and marginals."""
        wordless = ((), () if self.settings.has_pairs else None, np.empty((0, 0)))
        found: list[tuple] = [wordless] * len(texts)
        for group in _groups(pieces):
            results = self._tag_group([texts[i] for i in group], [pieces[i] for i in group])
            for index, result in zip(group, results, strict=True):
                found[index] = result
        return found

    def _tag_group(self, texts: list[str], pieces: list[Pieces]) -> list[tuple]:
        """Words are numbered through the whole group."""
        emissions, states = self._run_stitched(pieces)
        word_counts = np.array([len(piece.words) for piece in pieces])
        steps = np.diff(np.fromiter(chain.from_iterable(piece.edges for piece in pieces), np.intp))
        subword_counts = steps[steps > 0]  # the others step back to the next text's 0
        transitions = self.network.transitions()
        found, marginals = decode(emissions, subword_counts, word_counts, self._tags, transitions)
        if least := self.settings.term_threshold:
            sure = calibrated(found.score, self.settings.term_calibration) >= least
            found = FoundTerms(*(column[sure] for column in found))

        word_edges = np.append(0, word_counts.cumsum())
        owners = np.searchsorted(word_edges, found.first, side="right") - 1
        terms = _by_review(self._terms(texts, pieces, found, owners), owners, len(texts))
        pairs: Sequence[Any] = [None] * len(texts)
        if self.settings.has_pairs:
            placed = PlacedTerms(found.first, found.stop, (found.tag - 1) // 2, owners)
            edges = np.append(0, subword_counts.cumsum())
            pairs = _by_review(*self._pairs(placed, found.score, edges, states), len(texts))
        each = (marginals[first:stop] for first, stop in pairwise(word_edges.tolist()))
        return list(zip(terms, pairs, each, strict=True))

    def _run_stitched(self, pieces: list[Pieces]) -> tuple[np.ndarray, np.ndarray]:
        """The network's outputs for each subword, taken from its word's most central window."""
        inputs, starts, counts = [], [], []
        position = 0
        for piece in pieces:
            edges = piece.edges
            for window in self._cutter.windows(piece, _OVERLAP_SUBWORDS):
                inputs.append(self._cutter.input_ids(piece, window))
                first, stop = window.owned
                starts.append(position + 1 + edges[first] - edges[window.seen[0]])
                counts.append(edges[stop] - edges[first])
                position += len(inputs[-1])
        emissions, states = self.network.run(inputs)
        kept = ranges(np.array(starts), np.array(counts))
        return emissions[kept], states[kept]

    def _terms(
        self, texts: list[str], pieces: list[Pieces], found: FoundTerms, owners: np.ndarray
    ) -> list[Term]:
        words = [*chain.from_iterable(piece.words for piece in pieces)]
        kinds = [(name[2:], name[0] == "I") for name in self._tags.word_tags]
        scores = calibrated(found.score, self.settings.term_calibration)
        columns = (owners, found.first, found.stop, found.tag, scores)
        terms = []
        for owner, first, stop, tag, score in zip(*(c.tolist() for c in columns), strict=True):
            start, end, (label, orphan) = words[first][0], words[stop - 1][1], kinds[tag]
            terms.append(Term(start, end, texts[owner][start:end], label, score, None, orphan))
        return terms

    def _pairs(
        self, terms: PlacedTerms, term_chances: np.ndarray, edges: np.ndarray, states: np.ndarray
    ) -> tuple[list[Pair], np.ndarray]:
        """The pairs, and the review of each."""
        settings = self.settings
        aspect, opinion, rows = candidates(terms, edges, settings)
        if not len(rows):
            return [], opinion
        chances = self.network.score_pairs(states, rows)[:, 1:]
        # A pair is right only if its terms are.
        named = aspect != IMPLICIT
        both = term_chances[opinion] * np.where(named, term_chances[aspect], 1)
        scores = calibrated(chances.max(1) * both, settings.pair_calibration)
        # An opinion's aspect is named in the text or it is not: its best pair decides which.
        best = np.zeros((2, len(terms.first)))
        np.maximum.at(best, (named.astype(np.intp), opinion), scores)
        kept = (scores >= settings.pair_threshold) & (named == (best[1] >= best[0])[opinion])

        owners = terms.review[opinion[kept]]
        before = np.searchsorted(terms.review, owners)
        columns = (aspect[kept] - before, opinion[kept] - before, chances[kept].argmax(1))
        return [
            Pair(None if own_aspect < 0 else own_aspect, own, settings.polarities[polarity], score)
            for own_aspect, own, polarity, score in zip(
                *(column.tolist() for column in (*columns, scores[kept])), strict=True
            )
        ], owners


def _joined(sentences: list[tuple]) -> tuple:
    """A review's terms, pairs and marginals, from those of its sentences."""
    if len(sentences) == 1:
        return sentences[0]
    terms: list[Term] = []
    pairs: list[Pair] = []
    for own_terms, own_pairs, _ in sentences:
        pairs += (pair.shifted(len(terms)) for pair in own_pairs or ())
        terms += own_terms
    marginals = np.concatenate([own for *_, own in sentences])
    return tuple(terms), None if sentences[0][1] is None else tuple(pairs), marginals


def _by_review(items: list[Any], owners: np.ndarray, reviews: int) -> list[tuple]:
    edges = np.searchsorted(owners, np.arange(reviews + 1)).tolist()
    return [tuple(items[first:stop]) for first, stop in pairwise(edges)]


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
