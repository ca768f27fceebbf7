"""Models for the tests of `extract` that need no torch."""

import json
import zlib
from dataclasses import replace

from reviewspan import Pair, Term
from reviewspan.cli import main
from reviewspan.modeling.words import split_words
from reviewspan.taggers.folders import write_config, write_json

LABELS = ["ASPECT", "OPINION"]
LABEL_OF = dict.fromkeys(["pool", "bed", "wifi"], "ASPECT") | {"cold": "OPINION", "ok": "OPINION"}


class FakeTagger:
    """Like an encoder's last digits, its scores depend on the reviews that share the batch."""

    labels = LABELS

    def __init__(self, with_pairs):
        self.with_pairs = with_pairs
        self.tagged = []
        self.fail_on = {}

    def tag(self, reviews):
        texts = [review.text for review in reviews]
        for text in self.fail_on.keys() & texts:
            raise self.fail_on[text]
        self.tagged += texts
        score = zlib.crc32("\n".join(texts).encode()) % 9973 / 10_000
        return [self._tag(review, score) for review in reviews]

    def _tag(self, review, score):
        words = [(start, end, review.text[start:end]) for start, end in split_words(review.text)]
        terms = tuple(Term(*w, LABEL_OF[w[2]], score) for w in words if w[2] in LABEL_OF)
        pairs = tuple(
            Pair(index - 1 if index else None, index, "negative", score)
            for index, term in enumerate(terms)
            if term.text == "cold"
        )
        return replace(review, terms=terms, pairs=pairs if self.with_pairs else None)


def fake_model(folder, monkeypatch, with_pairs=False):
    """A folder that loads as a `FakeTagger`; returns that tagger."""
    folder.mkdir()
    roles = {"aspect_labels": ["ASPECT"], "opinion_labels": ["OPINION"]} if with_pairs else {}
    write_config(folder, "fake", LABELS, **roles)
    tagger = FakeTagger(with_pairs)
    monkeypatch.setattr("reviewspan.extractor.load_tagger", lambda model, device: tagger)
    return tagger


def word_list_model(folder):
    """A real model, which another process can load."""
    folder.mkdir(parents=True)
    write_config(folder, "argmax", LABELS)
    write_json(folder / "tags.json", {word: f"B-{label}" for word, label in LABEL_OF.items()})
    return folder


def extract(*words):
    return main(["extract", *map(str, words)])


def records(text):
    return [json.loads(line) for line in text.split("\n") if line]
