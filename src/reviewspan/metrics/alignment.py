"""Laying a file of predictions beside the gold, review by review and character by character."""

import logging
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import replace
from itertools import zip_longest

import regex

from reviewspan.modeling.errors import ReviewspanError
from reviewspan.modeling.record import Review, Term
from reviewspan.modeling.words import Span

logger = logging.getLogger(__name__)

type Character = regex.Match[str]

# How Penn Treebank tokens, such as NILC's, write brackets and quotes.
_ESCAPES = {
    **{"-LRB-": "(", "-RRB-": ")", "-LSB-": "[", "-RSB-": "]", "-LCB-": "{", "-RCB-": "}"},
    **{"``": '"', "''": '"'},
}
# Group 1 is a letter or digit; the rest are symbols.
_CHARACTER = regex.compile("|".join([*_ESCAPES, r"([\p{L}\p{N}])", r"\S"]))
_SHOWN_CHARACTERS = 60


def line_up(gold: Sequence[Review], predicted: Sequence[Review]) -> list[Review]:
    """The predictions in the gold's order, with their offsets in the gold's text.

    Reviews are matched by position, or by id where that makes all their texts agree.
    """
    if len(gold) != len(predicted):
        raise ReviewspanError(
            f"the gold has {len(gold):,} reviews and the predictions have {len(predicted):,}; "
            "both need the same reviews"
        )
    if mismatch := _first_mismatch(gold, predicted):
        by_id = {review.id: review for review in predicted}
        if len(by_id) != len(gold) or by_id.keys() != {review.id for review in gold}:
            raise ReviewspanError(mismatch)
        predicted = [by_id[review.id] for review in gold]
        if mismatch := _first_mismatch(gold, predicted):
            raise ReviewspanError(mismatch)
    for wanted, found in zip(gold, predicted, strict=True):
        if wanted.terms is not None and found.terms is None:
            raise ReviewspanError(
                f'review {found.id} has no predictions; where none was found, write "terms": []'
            )
    if moved := sum(a.text != b.text for a, b in zip(gold, predicted, strict=True)):
        logger.info(
            "Predictions spaced or punctuated unlike the gold, and aligned to its text: %d.", moved
        )
    return [_on_text(found, wanted.text) for wanted, found in zip(gold, predicted, strict=True)]


def _first_mismatch(gold: Sequence[Review], predicted: Sequence[Review]) -> str | None:
    for number, (wanted, found) in enumerate(zip(gold, predicted, strict=True), 1):
        if wanted.text == found.text:
            continue
        both = zip_longest(_letters(wanted.text), _letters(found.text))
        for a, b in both:
            if a is None or b is None or a[0] != b[0]:
                return (
                    f"review {number} (id {wanted.id}) reads {_near(wanted.text, a)} in the gold "
                    f"but {_near(found.text, b)} in the predictions; both need the same reviews, "
                    "in the same order or with the same ids"
                )
    return None


def _letters(text: str) -> list[Character]:
    return [match for match in _CHARACTER.finditer(text) if match[1]]


def _near(text: str, letter: Character | None) -> str:
    start = max((letter.start() if letter else len(text)) - _SHOWN_CHARACTERS // 2, 0)
    return repr(text[start : start + _SHOWN_CHARACTERS])


def _on_text(review: Review, text: str) -> Review:
    if review.text == text:
        return review
    places = _places(review.text, text)
    starts = [start for start, _ in places]

    def move(term: Term) -> Term:
        covered = places[bisect_left(starts, term.start) : bisect_left(starts, term.end)]
        spans = [span for _, span in covered if span]
        # A term made only of symbols that the gold lacks stays, empty, and counts as wrong.
        start, end = (spans[0][0], spans[-1][1]) if spans else (0, 0)
        return replace(term, start=start, end=end, text=text[start:end])

    terms = None if review.terms is None else tuple(map(move, review.terms))
    return replace(review, text=text, terms=terms, words=None)


def _places(source: str, target: str) -> list[tuple[int, Span | None]]:
    """Where each visible character of `source` starts, and its span in `target` if it has one."""
    places = []
    for ours, theirs in zip(_runs(source), _runs(target), strict=True):
        for match, partner in zip(ours, _partners(ours, theirs), strict=True):
            places.append((match.start(), partner.span() if partner else None))
    return places


def _runs(text: str) -> list[list[Character]]:
    """Each letter or digit alone, and the symbols, if any, before, between and after them."""
    runs: list[list[Character]] = [[]]
    for match in _CHARACTER.finditer(text):
        if match[1]:
            runs += [[match], []]
        else:
            runs[-1].append(match)
    return runs


def _partners(ours: list[Character], theirs: list[Character]) -> Sequence[Character | None]:
    """One to one where the runs are as long, and else each symbol with the next one like it."""
    if len(ours) == len(theirs):
        return theirs
    symbols = "".join(_ESCAPES.get(match[0], match[0]) for match in theirs)
    partners = []
    free_from = 0
    for match in ours:
        index = symbols.find(_ESCAPES.get(match[0], match[0]), free_from)
        partners.append(theirs[index] if index >= 0 else None)
        free_from = max(free_from, index + 1)
    return partners
