"""A review as rows of a spreadsheet: one for each term, or for each pair if the model has pairs."""

from collections.abc import Collection, Iterator, Sequence
from typing import Any

from reviewspan.modeling.record import Review, Term

TERM_COLUMNS = ("term", "label", "score", "start", "end")
PAIR_COLUMNS = (
    *("aspect", "opinion", "polarity", "score"),
    *("aspect_label", "aspect_start", "aspect_end"),
    *("opinion_label", "opinion_start", "opinion_end"),
)
FAILED = "not processed"


class TermRows:
    """`carried` are the user's other columns. A model with `opinion_labels` has pairs."""

    def __init__(self, carried: Sequence[str], opinion_labels: Collection[str]) -> None:
        self._carried = carried
        self._opinion_labels = opinion_labels
        self._found = PAIR_COLUMNS if opinion_labels else TERM_COLUMNS
        # The user's columns keep their names; ours give way.
        taken = {name.casefold() for name in carried}
        own = [_free(name, "review_", taken) for name in ("id", "text")]
        own += [_free(name, "model_", taken) for name in self._found]
        self.header = [*own, *carried, _free("error", "model_", taken)]

    def rows(self, review: Review) -> Iterator[list[Any]]:
        """At least one row, so that no review is missing from the sheet."""
        found = (
            _pair_cells(review, self._opinion_labels)
            if self._opinion_labels
            else _term_cells(review)
        )
        rest = [*map(review.meta.get, self._carried), FAILED if review.terms is None else None]
        for cells in found or [[None] * len(self._found)]:
            yield [review.id, review.text, *cells, *rest]


def _free(name: str, prefix: str, taken: Collection[str]) -> str:
    while name in taken:
        name = prefix + name
    return name


def _term_cells(review: Review) -> list[list[Any]]:
    return [[t.text, t.label, t.score, t.start, t.end] for t in review.terms or ()]


def _pair_cells(review: Review, opinion_labels: Collection[str]) -> list[list[Any]]:
    """The pairs, and then each term that is in none, alone in its role's columns."""
    terms = review.terms or ()
    cells = [
        _link(None if p.aspect is None else terms[p.aspect], terms[p.opinion], p.polarity, p.score)
        for p in review.pairs or ()
    ]
    for term in unpaired_terms(review):
        aspect, opinion = (None, term) if term.label in opinion_labels else (term, None)
        cells.append(_link(aspect, opinion, None, term.score))
    return cells


def unpaired_terms(review: Review) -> list[Term]:
    paired = {index for pair in review.pairs or () for index in (pair.aspect, pair.opinion)}
    return [term for index, term in enumerate(review.terms or ()) if index not in paired]


def _link(
    aspect: Term | None, opinion: Term | None, polarity: str | None, score: float | None
) -> list[Any]:
    cells: list[Any] = [aspect and aspect.text, opinion and opinion.text, polarity, score]
    for term in (aspect, opinion):
        cells += (term.label, term.start, term.end) if term else (None, None, None)
    return cells
