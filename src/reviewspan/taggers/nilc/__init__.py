"""The feature CRF of Balage Filho and Pardo (NILC_USP at SemEval-2014), on CRFsuite."""

import hashlib
import logging
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from reviewspan.data_prep.extras import import_extra
from reviewspan.modeling.errors import ReviewspanError
from reviewspan.modeling.record import Review
from reviewspan.modeling.words import tags_from_terms, terms_from_tags
from reviewspan.taggers.baselines import training_reviews
from reviewspan.taggers.folders import read_config, write_config
from reviewspan.taggers.nilc.columns import (
    Columns,
    computed_columns,
    has_ready_columns,
    parse_features,
    ready_columns,
)

logger = logging.getLogger(__name__)

WEIGHTS_FILE = "model.crfsuite"
WINDOW = 2  # words on either side
C = 4.0  # the paper's, for CRF++, whose penalty is |w|^2 / 2C
_STAND_INS = "computed with spaCy and NLTK's data, which stand in for SENNA and SEMAFOR"


class NilcTagger:
    def __init__(
        self, labels: Sequence[str], features: Sequence[str], ready: bool, weights: bytes
    ) -> None:
        self.labels = labels
        self._features = features
        self._trained_on_ready = ready
        self._told_of_stand_ins = False
        self._weights = weights  # CRFsuite reads from this buffer for as long as it lives
        self._crf = import_extra("pycrfsuite", "nilc").Tagger()
        self._crf.open_inmemory(weights)

    def tag(self, reviews: Sequence[Review]) -> list[Review]:
        tagged = []
        for review, columns in zip(reviews, self._columns(reviews), strict=True):
            terms = terms_from_tags(review.text, columns.words, self._crf.tag(_attributes(columns)))
            # Every run of term words opens with I-, which is no fault where there is no B-.
            terms = tuple(replace(term, orphan=False) for term in terms)
            tagged.append(replace(review, terms=terms, pairs=None))
        return tagged

    def _columns(self, reviews: Sequence[Review]) -> Iterator[Columns]:
        """Columns from the source that training had, where the review offers it."""
        ready = [self._trained_on_ready and has_ready_columns(review) for review in reviews]
        raw = [review.text for review, has in zip(reviews, ready, strict=True) if not has]
        if raw and self._trained_on_ready and not self._told_of_stand_ins:
            self._told_of_stand_ins = True
            logger.warning(
                "This model was trained on ready feature columns. For raw text they are %s. "
                "A model trained on raw text suits it better.",
                _STAND_INS,
            )
        computed = computed_columns(raw, self._features)
        for review, has in zip(reviews, ready, strict=True):
            yield ready_columns(review, self._features) if has else next(computed)


def fit(reviews: Iterable[Review], folder: Path, features: str = "word,pos") -> None:
    names = parse_features(features)
    reviews, labels = training_reviews(reviews)
    trainer = import_extra("pycrfsuite", "nilc").Trainer(verbose=False)
    trainer.set_params({"c2": 1 / (2 * C), "feature.possible_states": True})
    # Two tools' columns never mix in one model: each would blur what the other's values mean.
    ready = all(map(has_ready_columns, reviews))
    if ready:
        source = "read from the data's own columns"
        all_columns: Iterable[Columns] = (ready_columns(review, names) for review in reviews)
    else:
        source = "from the text" if names == ["word"] else f"for English, {_STAND_INS}"
        all_columns = computed_columns([review.text for review in reviews], names)
        if any(word.features for review in reviews for word in review.words or ()):
            logger.warning("The data's own columns are not used: not every word has all five.")
    logger.info("Features %s: %s.", ",".join(names), source)
    for review, columns in zip(reviews, all_columns, strict=True):
        # The paper's True and False, with one True for each label.
        tags = tags_from_terms(columns.words, review.terms or ())
        if tags:
            trainer.append(_attributes(columns), [t if t == "O" else f"I{t[1:]}" for t in tags])
    path = folder / WEIGHTS_FILE
    trainer.train(str(path))
    digest = hashlib.sha256(path.read_bytes()).hexdigest()
    write_config(folder, "nilc", labels, features=names, ready_columns=ready, sha256=digest)


def load(folder: Path, device: str | None = None) -> NilcTagger:
    config = read_config(folder)
    path = folder / WEIGHTS_FILE
    if not path.is_file():
        raise ReviewspanError(f"{folder}: not a whole model: it has no {WEIGHTS_FILE}")
    weights = path.read_bytes()
    # CRFsuite would crash on a file that was cut short.
    if hashlib.sha256(weights).hexdigest() != config["sha256"]:
        raise ReviewspanError(f"{path}: damaged: its SHA-256 is not the one in config.json")
    return NilcTagger(config["term_labels"], config["features"], config["ready_columns"], weights)


def _attributes(columns: Columns) -> list[list[str]]:
    """For each word, each column's values in the window round it."""
    attributes: list[list[str]] = [[] for _ in columns.words]
    for name, values in columns.values.items():
        padded = [""] * WINDOW + values + [""] * WINDOW
        for shift in range(2 * WINDOW + 1):
            for word, value in zip(attributes, padded[shift:], strict=False):
                word.append(f"{name}{shift - WINDOW:+}={value}")
    return attributes
