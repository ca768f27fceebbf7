"""What a model was trained on, as hashes: its reviews and its terms."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from reviewspan.data_prep.fingerprints import fingerprint
from reviewspan.modeling.errors import ReviewspanError
from reviewspan.modeling.record import Review, Term
from reviewspan.taggers.folders import read_json, write_json

SEEN_FILE = "seen.json"


@dataclass(frozen=True)
class Seen:
    """Terms are known by their wording alone, so that renaming a label changes nothing."""

    reviews: frozenset[str]
    terms: frozenset[str]

    @classmethod
    def of(cls, train_reviews: Iterable[Review]) -> Self:
        reviews = list(train_reviews)
        return cls(
            frozenset(fingerprint(review.text) for review in reviews),
            frozenset(fingerprint(term.text) for review in reviews for term in review.terms or ()),
        )

    def has_review(self, review: Review) -> bool:
        return fingerprint(review.text) in self.reviews

    def has_term(self, term: Term) -> bool:
        return fingerprint(term.text) in self.terms


def save_seen(folder: Path, train_reviews: Iterable[Review]) -> None:
    seen = Seen.of(train_reviews)
    write_json(folder / SEEN_FILE, {"reviews": sorted(seen.reviews), "terms": sorted(seen.terms)})


def load_seen(folder: Path) -> Seen | None:
    """None if the model came without the file."""
    path = folder / SEEN_FILE
    if not path.exists():
        return None
    hashes = read_json(path)
    try:
        return Seen(frozenset(hashes["reviews"]), frozenset(hashes["terms"]))
    except KeyError, TypeError:
        raise ReviewspanError(f"{path}: needs the lists 'reviews' and 'terms'") from None
