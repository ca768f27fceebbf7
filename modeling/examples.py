"""Labelled reviews as training examples, one for each window."""

from collections.abc import Sequence
from itertools import chain
from typing import TYPE_CHECKING, Any, NamedTuple, TypedDict

import numpy as np

from .pairing import IMPLICIT, PlacedTerms, candidates
from .record import Review, check_length
from .settings import Settings
from .windows import Cutter, Pieces, Window
from .words import place_terms, tags_from_terms

if TYPE_CHECKING:
    from .config import BertCrfConfig


class Example(TypedDict):
    input_ids: list[int]
    word_tags: list[int]
    subword_counts: list[int]
    pair_rows: list[list[int]]
    # For each row, which answers are right: no link, then each polarity.
    pair_answers: list[list[bool]]


def make_examples(
    reviews: Sequence[Review], tokenizer: Any, config: "BertCrfConfig"
) -> list[Example]:
    """Examples for `AuxiliaryLabelCollator`. Reviews whose terms are not annotated give none."""
    labelled = [review for review in reviews if review.terms is not None]
    return [*chain.from_iterable(examples_by_review(labelled, tokenizer, config))]


def examples_by_review(
    labelled: Sequence[Review], tokenizer: Any, config: "BertCrfConfig"
) -> list[list[Example]]:
    settings = config.settings
    for review in labelled:
        check_length(review)
    cutter = Cutter(tokenizer.backend_tokenizer, settings)
    tag_ids = config.tags.ids
    examples: list[list[Example]] = []
    for review, pieces in zip(labelled, cutter.cut([r.text for r in labelled]), strict=True):
        tags = [tag_ids[tag] for tag in tags_from_terms(pieces.words, review.terms or ())]
        placed, links = _gold_links(review, pieces)
        examples.append([])
        for window in cutter.windows(pieces):
            words = range(*window.seen)
            rows, answers = _answered_candidates(placed, links, pieces, window, settings)
            examples[-1].append(
                Example(
                    input_ids=cutter.input_ids(pieces, window),
                    word_tags=[tags[word] for word in words],
                    subword_counts=[pieces.edges[word + 1] - pieces.edges[word] for word in words],
                    pair_rows=rows,
                    pair_answers=answers,
                )
            )
    return examples


class PlacedTerm(NamedTuple):
    first: int  # word
    stop: int
    label: str


_Links = dict[tuple[PlacedTerm | None, PlacedTerm], set[str | None]]


def _gold_links(review: Review, pieces: Pieces) -> tuple[list[PlacedTerm], _Links]:
    """The terms that BIO holds, in order, and the polarities of the links among them."""
    if review.pairs is None or review.terms is None:
        return [], {}
    places = place_terms(pieces.words, review.terms)
    held = {
        (term.start, term.end, term.label): PlacedTerm(*place, term.label)
        for term, place in zip(review.terms, places, strict=True)
        if place is not None
    }
    placed = [held.get((term.start, term.end, term.label)) for term in review.terms]
    links: _Links = {}
    for pair in review.pairs:
        aspect = None if pair.aspect is None else placed[pair.aspect]
        opinion = placed[pair.opinion]
        if opinion is not None and (aspect is not None or pair.aspect is None):
            links.setdefault((aspect, opinion), set()).add(pair.polarity)
    return sorted(held.values()), links


def _answered_candidates(
    placed: list[PlacedTerm], links: _Links, pieces: Pieces, window: Window, settings: Settings
) -> tuple[list[list[int]], list[list[bool]]]:
    first, stop = window.seen
    terms = [term for term in placed if first <= term.first and term.stop <= stop]
    if not (terms and settings.has_pairs):
        return [], []
    table = [
        (t.first - first, t.stop - first, settings.term_labels.index(t.label), 0) for t in terms
    ]
    edges = np.array(pieces.edges[first : stop + 1]) + 1 - pieces.edges[first]
    found = candidates(PlacedTerms(*np.array(table).T), edges, settings)
    answers = []
    for aspect, opinion in zip(found.aspect.tolist(), found.opinion.tolist(), strict=True):
        gold = links.get((None if aspect == IMPLICIT else terms[aspect], terms[opinion]), set())
        # A link without a polarity teaches that there is a link, and no more.
        answers.append([not gold, *(name in gold or None in gold for name in settings.polarities)])
    return found.rows.tolist(), answers
