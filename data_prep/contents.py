"""What a labelled file holds: its reviews, their lengths, and its terms and pairs."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from statistics import median_low
from typing import Any

from reviewspan.modeling.record import Review
from reviewspan.modeling.words import split_words

COMMONEST = 5


def summarise(reviews: Sequence[Review]) -> dict[str, Any]:
    lengths = [len(split_words(review.text)) for review in reviews]
    wordings: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for review in reviews:
        for term in review.terms or ():
            wordings[term.label][" ".join(term.text.lower().split())] += 1
    pairs = [pair for review in reviews for pair in review.pairs or ()]
    return {
        "reviews": len(reviews),
        "unlabelled": sum(review.terms is None for review in reviews),
        "without_terms": sum(review.terms == () for review in reviews),
        "words": {"shortest": min(lengths), "median": median_low(lengths), "longest": max(lengths)},
        "labels": {
            label: {"terms": counts.total(), "commonest": dict(counts.most_common(COMMONEST))}
            for label, counts in sorted(wordings.items())
        },
        "pairs": dict(Counter(pair.polarity or "without polarity" for pair in pairs).most_common()),
        "implicit_aspects": sum(pair.aspect is None for pair in pairs),
    }


def describe(contents: dict[str, Any]) -> list[str]:
    """A summary as lines for people."""
    lines = [
        f"Reviews: {contents['reviews']:,} ({contents['unlabelled']:,} unlabelled, "
        f"{contents['without_terms']:,} labelled as having no terms)",
        f"Words in a review: {_listed(contents['words'])}",
    ]
    for label, found in contents["labels"].items():
        commonest = {repr(term): count for term, count in found["commonest"].items()}
        lines.append(f"{label} terms: {found['terms']:,}; commonest: {_listed(commonest)}")
    if pairs := contents["pairs"]:
        lines.append(
            f"Pairs: {sum(pairs.values()):,} ({_listed(pairs)}); "
            f"{contents['implicit_aspects']:,} with an implicit aspect"
        )
    return lines


def _listed(counts: dict[str, int]) -> str:
    return ", ".join(f"{name} {count:,}" for name, count in counts.items())
