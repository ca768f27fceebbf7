"""The table of aspects: in how many reviews each is complained about, praised and mentioned."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence

from reviewspan.report.facts import NOTHING, Facts

TOP_OPINIONS = 5

Row = list[str | int]


def aspect_table(facts: Facts) -> list[Row]:
    """A header, then a row for each aspect, the most complained about first."""
    return [_header(facts), *_rows(facts, range(len(facts.reviews)))]


def grouped_table(facts: Facts) -> list[Row]:
    """That table for each combination of --by values. No review is in two, so the rows add up."""
    members = defaultdict(list)
    for review in range(len(facts.reviews)):
        members[tuple(g.values[g.of_review[review]] for g in facts.groups)].append(review)
    table: list[Row] = [[*(group.name for group in facts.groups), *_header(facts)]]
    for values in sorted(members):
        table += ([*values, *row] for row in _rows(facts, members[values]))
    return table


def _header(facts: Facts) -> Row:
    if not facts.has_polarity:
        return ["term", *facts.kinds, "mentions", "spellings"]
    opinions = ["commonest complaints", "commonest praise"]
    return ["aspect", *facts.kinds, "mentions", *opinions, "spellings"]


def _rows(facts: Facts, reviews: Iterable[int]) -> Iterator[Row]:
    said = [{mention[:3] for mention in facts.mentions[review]} for review in reviews]
    mentioned = Counter(aspect for own in said for aspect in {triple[0] for triple in own})
    by_kind = Counter(pair for own in said for pair in {triple[:2] for triple in own})
    opinions = defaultdict(list)
    for (aspect, kind, opinion), count in Counter(t for own in said for t in own).items():
        if opinion != NOTHING:
            opinions[aspect, kind].append((-count, opinion))
    for aspect in sorted(mentioned, key=lambda aspect: (-by_kind[aspect, 0], aspect)):
        row: Row = [facts.aspects.names[aspect]]
        row += [*(by_kind[aspect, kind] for kind in range(len(facts.kinds))), mentioned[aspect]]
        if facts.has_polarity:
            row += (_commonest(facts, opinions[aspect, kind]) for kind in (0, 1))
        spellings = [spelling for spelling, _ in facts.aspects.spellings[aspect]]
        yield [*row, ", ".join(spellings) if spellings != row[:1] else ""]


def _commonest(facts: Facts, opinions: Sequence[tuple[int, int]]) -> str:
    top = sorted(opinions)[:TOP_OPINIONS]
    return ", ".join(f"{facts.opinions.names[opinion]} ({-count})" for count, opinion in top)
