"""The model of a run: what its folder says of it before it is loaded, and tagging one chunk."""

import hashlib
import os
from collections.abc import Sequence
from functools import cached_property
from typing import Any

from reviewspan.data_prep.fingerprints import file_digest
from reviewspan.extractor import Extractor
from reviewspan.modeling.errors import ReviewspanError
from reviewspan.modeling.record import Pair, Review, Term
from reviewspan.taggers.folders import find_folder, read_config
from reviewspan.taggers.threads import keep_freed_memory, share_cores

# What the model found in a review, as [terms, pairs], or else why it failed. Plain lists, as they
# go into the journal and between processes.
Answer = list[Any] | str


class Model:
    def __init__(self, name: str, device: str | None = None) -> None:
        self.folder = find_folder(name)
        self.device = device
        self._config = read_config(self.folder)
        self.opinion_labels: Sequence[str] = self._config.get("opinion_labels") or ()

    @property
    def labels(self) -> Sequence[str]:
        return self._config["term_labels"]

    @cached_property
    def digest(self) -> str:
        """Of the folder's own files; checkpoints in its subfolders are not the model."""
        files = sorted(path for path in self.folder.glob("[!.]*") if path.is_file())
        return hashlib.sha256("".join(map(file_digest, files)).encode()).hexdigest()

    @cached_property
    def extractor(self) -> Extractor:
        # On a CPU, torch keeps a bf16 kernel for each of its last 1,024 shapes. Packed batches
        # keep bringing new shapes, so a long run would grow by about a gigabyte.
        for cache_size in ("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "LRU_CACHE_CAPACITY"):
            os.environ.setdefault(cache_size, "32")
        extractor = Extractor.from_pretrained(self.folder, self.device)
        if self._config["kind"] == "encoder":
            share_cores()
            keep_freed_memory()
        return extractor

    def answer(self, reviews: Sequence[Review]) -> list[Answer]:
        """Tag one chunk. A review that the model fails on does not cost the others."""
        extractor = self.extractor
        try:
            return [_as_answer(review) for review in extractor.extract_many(reviews)]
        except Exception:
            extractor.extract("a review")  # if this fails too, no row is at fault: stop the run
            return [self._answer_alone(review) for review in reviews]

    def _answer_alone(self, review: Review) -> Answer:
        try:
            return _as_answer(self.extractor.extract(review))
        except ReviewspanError as error:
            return str(error)
        except Exception as error:
            return f"the model failed on it: {error!r}"


def _as_answer(review: Review) -> Answer:
    terms = [(t.start, t.end, t.label, t.score, t.polarity, t.orphan) for t in review.terms or ()]
    if review.pairs is None:
        return [terms, None]
    return [terms, [(p.aspect, p.opinion, p.polarity, p.score) for p in review.pairs]]


def with_answer(review: Review, answer: list[Any]) -> Review:
    text = review.text
    terms = tuple([Term(start, end, text[start:end], *rest) for start, end, *rest in answer[0]])
    pairs = None if answer[1] is None else tuple([Pair(*pair) for pair in answer[1]])
    return Review(review.id, text, terms, pairs, review.words, review.meta)
