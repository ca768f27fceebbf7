"""Sorting a model's mistakes into kinds, and finding the reviews that have most."""

from collections.abc import Iterable, Sequence
from heapq import nlargest
from typing import NamedTuple

from reviewspan.metrics.counts import annotated, keyed_terms, span_counts
from reviewspan.modeling.record import Review, Term

KINDS = {
    "boundary": "the right label, other edges",
    "label": "the right edges, another label",
    "missed": "a gold term with no prediction",
    "spurious": "a prediction with no gold term",
}


class Mistake(NamedTuple):
    kind: str
    gold: Term | None
    predicted: Term | None


def find_mistakes(gold: Review, predicted: Review) -> list[Mistake]:
    """The review's mistakes, in reading order. Each wrong term belongs to exactly one."""
    wanted, found = keyed_terms(gold), keyed_terms(predicted)
    missed = [wanted[key] for key in sorted(wanted.keys() - found.keys())]
    spurious = [found[key] for key in sorted(found.keys() - wanted.keys())]
    mistakes = []
    for kind in ("label", "boundary"):
        matches, missed, spurious = _match(kind, missed, spurious)
        mistakes += matches
    mistakes += [Mistake("missed", term, None) for term in missed]
    mistakes += [Mistake("spurious", None, term) for term in spurious]
    return sorted(mistakes, key=lambda m: min(term.start for term in m[1:] if term))


def _match(
    kind: str, missed: list[Term], spurious: list[Term]
) -> tuple[list[Mistake], list[Term], list[Term]]:
    """Match terms one to one, in one sweep from the left. Also returns those left over."""

    def group(term: Term) -> object:
        return (term.start, term.end) if kind == "label" else term.label

    waiting: dict[object, list[Term]] = {}
    for term in reversed(spurious):
        waiting.setdefault(group(term), []).append(term)
    matches, unmatched = [], []
    for term in missed:
        queue = waiting.get(group(term), [])
        while queue and queue[-1].end <= term.start:
            queue.pop()
        if queue and queue[-1].start < term.end:
            matches.append(Mistake(kind, term, queue.pop()))
        else:
            unmatched.append(term)
    taken = {match.predicted for match in matches}
    return matches, unmatched, [term for term in spurious if term not in taken]


def worst_errors(
    gold: Sequence[Review], predicted: Sequence[Review], count: int
) -> list[dict[str, str]]:
    """The `count` reviews with most wrong terms, worst first, as rows of a table."""

    def wrong_terms(both: tuple[Review, Review]) -> int:
        counts = span_counts(*both)
        return counts.gold + counts.found - 2 * counts.right

    worst = nlargest(count, filter(wrong_terms, annotated(gold, predicted)), key=wrong_terms)
    return [
        {
            "id": wanted.id,
            "text": wanted.text,
            "gold": _listed(wanted.terms or ()),
            "predicted": _listed(found.terms or ()),
        }
        for wanted, found in worst
    ]


def _listed(terms: Iterable[Term]) -> str:
    return "; ".join(f"{term.text} ({term.label})" for term in terms)
