"""What the baseline taggers share: their training reviews, and tables from text to a label."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from pathlib import Path

from reviewspan.modeling.errors import ReviewspanError
from reviewspan.modeling.record import Review, check_length
from reviewspan.taggers.folders import read_json


def training_reviews(reviews: Iterable[Review]) -> tuple[list[Review], list[str]]:
    """The reviews whose terms are annotated, and their labels."""
    annotated = [review for review in reviews if review.terms is not None]
    for review in annotated:
        check_length(review)
    labels = sorted({term.label for review in annotated for term in review.terms or ()})
    if not labels:
        raise ReviewspanError("nothing to learn from: the training reviews have no terms")
    return annotated, labels


def commonest(observations: Iterable[tuple[str, str]]) -> dict[str, str]:
    """Each key's commonest value. A tie goes to the value that was seen first."""
    counts: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for key, value in observations:
        counts[key][value] += 1
    return {key: counts[key].most_common(1)[0][0] for key in sorted(counts)}


def read_table(path: Path) -> dict[str, str]:
    table = read_json(path)
    if not isinstance(table, dict) or not all(isinstance(value, str) for value in table.values()):
        raise ReviewspanError(f"{path}: not a JSON object of strings")
    return table
