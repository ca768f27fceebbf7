"""The baseline of SemEval-2014 Task 4: find the training terms again.

It keeps the original's quirks, so that it gives the published counts: terms are lower-cased but the
text is not, and a term needs a space on both sides.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from reviewspan.modeling.record import Review, Term
from reviewspan.taggers.baselines import commonest, read_table, training_reviews
from reviewspan.taggers.folders import read_config, write_config, write_json

TERMS_FILE = "terms.json"


class DictionaryTagger:
    def __init__(self, labels: Sequence[str], label_by_term: Mapping[str, str]) -> None:
        self.labels = labels
        self._label_by_term = label_by_term
        self._word_counts = sorted({term.count(" ") + 1 for term in label_by_term})

    def tag(self, reviews: Sequence[Review]) -> list[Review]:
        return [
            replace(review, terms=tuple(self._find(review.text)), pairs=None) for review in reviews
        ]

    def _find(self, text: str) -> Iterator[Term]:
        spaces = [offset for offset, character in enumerate(text) if character == " "]
        last_end: dict[str, int] = {}
        for index, space in enumerate(spaces):
            for count in self._word_counts:
                if index + count >= len(spaces):
                    break
                end = spaces[index + count]
                term = text[space + 1 : end]
                # Two repeats of one term cannot share the space between them.
                if term in self._label_by_term and last_end.get(term, -1) < space:
                    last_end[term] = end
                    yield Term(space + 1, end, term, self._label_by_term[term])


def fit(reviews: Iterable[Review], folder: Path) -> None:
    reviews, labels = training_reviews(reviews)
    terms = ((term.text.lower(), term.label) for review in reviews for term in review.terms or ())
    write_json(folder / TERMS_FILE, commonest(terms))
    write_config(folder, "dictionary", labels)


def load(folder: Path, device: str | None = None) -> DictionaryTagger:
    return DictionaryTagger(read_config(folder)["term_labels"], read_table(folder / TERMS_FILE))
