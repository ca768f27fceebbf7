"""What each review says of which aspect, as numbers: all that the counts are made from."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple

from reviewspan.modeling.errors import ReviewspanError
from reviewspan.report.dates import choose_period, day_label, period_label, period_starts
from reviewspan.report.entries import Columns, Entries, Entry
from reviewspan.report.spellings import Vocabulary

GENERAL = "General remarks (no topic)"  # the implicit aspect
BLANK = "(blank)"
MAX_GROUP_VALUES = 10_000
NOTHING = -1  # in place of a missing opinion, period or offset

POLARITY_KINDS = {"negative": "complaints", "positive": "praise", "neutral": "neutral"}
_UNJUDGED = len(POLARITY_KINDS)  # the kind of an aspect that no opinion is linked to

_LEFT_OUT = {
    "repeated": "Reviews that are in more than one file count once; repeats left out: {:,}.",
    "empty": "Rows left out because they have no text: {:,}.",
    "unprocessed": "Rows left out because no terms were extracted from them: {:,}.",
}
_NO_POLARITY = (
    "This page cannot tell complaints from praise: no term in these files is linked to an opinion "
    "with a polarity. It counts terms instead. For complaints and praise, extract with a model "
    "that was trained on pairs."
)

# A review's remark on an aspect: aspect, kind, opinion, then the start and end of both terms.
Mention = tuple[int, int, int, int, int, int, int]


class Dimension(NamedTuple):
    """A way to divide the reviews: a --by column, or the periods of the trend."""

    name: str
    values: list[str]
    of_review: list[int]


@dataclass
class Facts:
    """With polarity, a mention's kind is its polarity; without, it is its term's label."""

    reviews: list[Entry]
    has_polarity: bool
    kinds: list[str]
    aspects: Vocabulary
    opinions: Vocabulary
    mentions: list[list[Mention]]  # of each review
    groups: list[Dimension]
    periods: Dimension | None
    date_range: str
    notes: list[str]  # what a reader must know to trust the counts

    def aspect_counts(self) -> dict[str, int]:
        """How often each named aspect is mentioned, before any synonyms."""
        apart = Vocabulary(dict(chain.from_iterable(self.aspects.spellings)))
        named = zip(apart.names, apart.spellings, strict=True)
        return {name: sum(n for _, n in spellings) for name, spellings in named}


def gather(
    entries: Entries, columns: Columns, synonyms: Mapping[str, str], period: str | None
) -> Facts:
    reviews = entries.reviews
    notes = [_LEFT_OUT[cause].format(n) for cause, n in entries.left_out.items() if n]
    opinion_labels = {r.terms[link.opinion][2] for r in reviews for link in r.links or ()}
    if opinion_labels:
        kinds = list(POLARITY_KINDS.values())
        kind_of = {polarity: n for n, polarity in enumerate(POLARITY_KINDS)}
        remarks = [list(_linked_remarks(review, kind_of, opinion_labels)) for review in reviews]
        if unlinked := sum(review.links is None for review in reviews):
            notes.append(
                f"Reviews that came without pairs, and so count only as mentions: {unlinked:,}."
            )
    else:
        kinds = sorted({label for review in reviews for _, _, label in review.terms})
        remarks = [
            [(kinds.index(label), start, end, NOTHING, NOTHING) for start, end, label in r.terms]
            for r in reviews
        ]
        notes.insert(0, _NO_POLARITY)
    aspects, opinions, mentions = _number_terms(reviews, remarks, synonyms)
    groups = [
        _grouping(name, [review.groups[n] or BLANK for review in reviews])
        for n, name in enumerate(columns.by)
    ]
    days = {review.day for review in reviews if review.day}
    if columns.date and (undated := sum(review.day is None for review in reviews)):
        notes.append(f"Reviews without a date, counted but not in the trend: {undated:,}.")
    return Facts(
        reviews,
        bool(opinion_labels),
        kinds,
        aspects,
        opinions,
        mentions,
        groups,
        _periods(reviews, period or choose_period(days)) if days else None,
        f"{day_label(min(days))} to {day_label(max(days))}" if days else "",
        notes,
    )


_Remark = tuple[int, int, int, int, int]  # a mention before its terms are numbered


def _linked_remarks(
    review: Entry, kind_of: Mapping[str, int], opinion_labels: set[str]
) -> Iterator[_Remark]:
    for aspect, opinion, polarity in review.links or ():
        start, end = (NOTHING, NOTHING) if aspect is None else review.terms[aspect][:2]
        yield kind_of[polarity], start, end, *review.terms[opinion][:2]
    linked = {link.aspect for link in review.links or ()}
    for place, (start, end, label) in enumerate(review.terms):
        if place not in linked and label not in opinion_labels:
            yield _UNJUDGED, start, end, NOTHING, NOTHING


def _number_terms(
    reviews: Sequence[Entry], remarks: Sequence[Sequence[_Remark]], synonyms: Mapping[str, str]
) -> tuple[Vocabulary, Vocabulary, list[list[Mention]]]:
    def terms(at: int) -> Iterator[str]:
        # An offset of NOTHING slices to "". A term with several links is still spelt once.
        for review, own in zip(reviews, remarks, strict=True):
            for start, end in dict.fromkeys(remark[at : at + 2] for remark in own):
                yield review.text[start:end]

    aspects = Vocabulary(Counter(terms(1)), synonyms)
    opinions = Vocabulary(Counter(filter(None, terms(3))))
    if "" in aspects.numbers:
        aspects.names[aspects.numbers[""]] = GENERAL
        aspects.spellings[aspects.numbers[""]] = []
    mentions = [
        [
            (
                aspects.numbers[review.text[start:end]],
                kind,
                opinions.numbers.get(review.text[opinion_start:opinion_end], NOTHING),
                start,
                end,
                opinion_start,
                opinion_end,
            )
            for kind, start, end, opinion_start, opinion_end in own
        ]
        for review, own in zip(reviews, remarks, strict=True)
    ]
    return aspects, opinions, mentions


def _grouping(name: str, cells: Sequence[str]) -> Dimension:
    vocabulary = Vocabulary(Counter(cells))
    if len(vocabulary.names) > MAX_GROUP_VALUES:
        raise ReviewspanError(
            f"--by {name}: the column has {len(vocabulary.names):,} values, and the limit is "
            f"{MAX_GROUP_VALUES:,}; to print it under each review, use --show"
        )
    return Dimension(name, vocabulary.names, [vocabulary.numbers[cell] for cell in cells])


def _periods(reviews: Sequence[Entry], period: str) -> Dimension:
    days = [review.day for review in reviews]
    starts = period_starts(min(filter(None, days)), max(filter(None, days)), period)
    numbers = [bisect_right(starts, day) - 1 if day else NOTHING for day in days]
    return Dimension(period, [period_label(start, period) for start in starts], numbers)
