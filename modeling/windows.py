"""From a text's words to subwords, and from subwords to the windows that an encoder can take."""

import unicodedata
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, chain, pairwise
from math import inf

from tokenizers import Tokenizer

from .settings import Settings
from .words import EMOJI, Span, split_words

# A longer word, such as a pasted key, is known to the encoder by its beginning.
_MAX_WORD_SUBWORDS = 24
_MAX_CACHED_WORDS = 50_000


@dataclass(frozen=True, slots=True)
class Pieces:
    """A text, cut up. Word `i` is at `words[i]`; its subwords are `ids[edges[i]:edges[i+1]]`."""

    words: list[Span]
    ids: list[int]
    edges: list[int]

    def split(self, starts: Sequence[int]) -> list["Pieces"]:
        """The parts that begin at word 0 and at each of these words."""
        if not starts:
            return [self]
        edges = self.edges
        return [
            Pieces(
                self.words[first:stop],
                self.ids[edges[first] : edges[stop]],
                [edge - edges[first] for edge in edges[first : stop + 1]],
            )
            for first, stop in pairwise([0, *starts, len(self.words)])
        ]


@dataclass(frozen=True, slots=True)
class Window:
    """The words that one pass of the encoder sees, and those to which it is the most central."""

    seen: Span
    owned: Span


class Cutter:
    """Cuts texts alike for training and extraction.

    Each word is tokenised alone, so its subwords do not depend on the spacing around it, and no
    text can spell a special token.
    """

    def __init__(self, tokenizer: Tokenizer, settings: Settings) -> None:
        self.settings = settings
        self._tokenizer = tokenizer
        self._capacity = settings.window - 2
        self._word_limit = min(_MAX_WORD_SUBWORDS, self._capacity // 4)
        self._bare_space = tokenizer.token_to_id("▁")
        self._cache: dict[str, list[int]] = {}

    def cut(self, texts: Sequence[str]) -> list[Pieces]:
        spans = [self._words(text) for text in texts]
        words = [self._spell(text, where) for text, where in zip(texts, spans, strict=True)]
        if len(self._cache) > _MAX_CACHED_WORDS:
            self._cache = {}
        cache = self._cache
        cache.update(self._tokenise([*{*chain.from_iterable(words)}.difference(cache)]))
        subwords = ([cache[word] for word in spelled] for spelled in words)
        return [
            Pieces(where, [*chain.from_iterable(ids)], [0, *accumulate(map(len, ids))])
            for where, ids in zip(spans, subwords, strict=True)
        ]

    def windows(self, pieces: Pieces, overlap: float = inf) -> list[Window]:
        """Windows of whole words that cover the text.

        Neighbours share half of their subwords, or about `overlap` if that is fewer.
        """
        edges, count = pieces.edges, len(pieces.words)
        stride = max(self._capacity // 2, self._capacity - overlap)
        windows = []
        first = owned_from = 0
        while owned_from < count:
            stop = bisect_right(edges, edges[first] + self._capacity) - 1
            following = min(stop, bisect_left(edges, edges[first] + stride))
            owned_to = count
            if stop < count:
                owned_to = bisect_left(edges, (edges[following] + edges[stop]) // 2)
            windows.append(Window((first, stop), (owned_from, owned_to)))
            first, owned_from = following, owned_to
        return windows

    def input_ids(self, pieces: Pieces, window: Window) -> list[int]:
        first, stop = window.seen
        inside = pieces.ids[pieces.edges[first] : pieces.edges[stop]]
        return [self.settings.opening_id, *inside, self.settings.closing_id]

    def _words(self, text: str) -> list[Span]:
        spans = split_words(text)
        if self.settings.skip_emoji and not text.isascii():
            return [span for span in spans if not EMOJI.match(text, span[0])]
        return spans

    def _spell(self, text: str, spans: list[Span]) -> list[str]:
        # A review in capitals throughout says nothing by its case, and is tokenised badly.
        if self.settings.lowercase or text.isupper():
            return [text[start:end].lower() for start, end in spans]
        return [text[start:end] for start, end in spans]

    def _tokenise(self, words: list[str]) -> dict[str, list[int]]:
        # Encoders were pretrained on words that follow a space, and punctuation that does not.
        spaced = [f" {word}" if word[0].isalnum() else word for word in words]
        # Half of a surrogate pair, which JSON can hold, is more than the tokenizer takes.
        clean = [unicodedata.normalize("NFC", w).encode(errors="replace").decode() for w in spaced]
        self._tokenizer.no_padding()
        self._tokenizer.no_truncation()
        encodings = self._tokenizer.encode_batch_fast(clean, add_special_tokens=False)
        subwords = {}
        for word, encoding in zip(words, encodings, strict=True):
            ids = encoding.ids
            if ids[:1] == [self._bare_space] and (len(word) == 1 or not word[0].isalnum()):
                ids = ids[1:]
            subwords[word] = ids[: self._word_limit] or [self.settings.unknown_id]
        return subwords
