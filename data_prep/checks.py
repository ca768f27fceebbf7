"""What is wrong with labelled reviews, and what a tagger cannot learn from them."""

import logging
import reprlib
from collections import Counter
from collections.abc import Sequence

from reviewspan.data_prep.fingerprints import fingerprint
from reviewspan.data_prep.notes import Notes
from reviewspan.data_prep.splits import Splits
from reviewspan.modeling.errors import ReviewspanError
from reviewspan.modeling.record import Review, Term
from reviewspan.modeling.words import place_terms, split_words

logger = logging.getLogger(__name__)


def log_findings(splits: Splits) -> None:
    """Run before training. Logs each kind of fault once, and refuses data without any term."""
    if not any(review.terms for review in splits.train):
        raise ReviewspanError(f"{splits.name}: no training review has a term to learn from")
    parts = {"train": splits.train, "validation": splits.validation, "test": splits.test}
    sizes = ", ".join(f"{len(reviews):,} {name}" for name, reviews in parts.items() if reviews)
    how = "; validation is held out of the training data" if splits.held_out else ""
    logger.info("Reviews of %s: %s%s", splits.name, sizes, how)
    known = set(count_labels(splits.train))
    for name, reviews in parts.items():
        notes = Notes()
        find_faults(reviews, notes)
        if name != "train":
            find_shared(reviews, splits.train, "the training part", notes)
            for label in sorted(count_labels(reviews).keys() - known):
                notes.add("labels that training never sees (see --label-map)", label)
        for line in notes.lines(shown=1):
            logger.warning("  %s: %s", name, line)


def count_labels(reviews: Sequence[Review]) -> Counter[str]:
    return Counter(term.label for review in reviews for term in review.terms or ())


def find_faults(reviews: Sequence[Review], notes: Notes) -> None:
    for review in reviews:
        if review.terms is None:
            notes.add("unlabelled reviews, which training leaves out", f"review {review.id}")
        elif review.terms:
            _check_terms(review, review.terms, notes)
    _check_labels(reviews, notes)
    _check_repeats(reviews, notes)


def find_shared(
    reviews: Sequence[Review], others: Sequence[Review], others_name: str, notes: Notes
) -> None:
    """Reviews whose wording is also in `others`, which flatters a score."""
    id_of = {fingerprint(other.text): other.id for other in reversed(others)}
    for review in reviews:
        if (other_id := id_of.get(fingerprint(review.text))) is not None:
            notes.add(f"texts also in {others_name}", f"review {review.id} is its {other_id}")


def _check_terms(review: Review, terms: Sequence[Term], notes: Notes) -> None:
    words = split_words(review.text)
    starts, ends = {start for start, _ in words}, {end for _, end in words}
    placed = place_terms(words, terms)
    for term, place in zip(terms, placed, strict=True):
        kinds = []
        if place is None:
            kinds.append("terms that overlap another or hold no word, which BIO cannot hold")
        elif term.start not in starts or term.end not in ends:
            kinds.append("terms that start or end inside a word, which BIO cannot hold exactly")
        if term.orphan:
            kinds.append("terms opened by an I- tag, read as if by B-")
        for kind in kinds:
            shown = reprlib.repr(term.text)
            notes.add(kind, f"review {review.id}, {shown} at [{term.start},{term.end})")
    for pair in review.pairs or ():
        if placed[pair.opinion] is None or (pair.aspect is not None and not placed[pair.aspect]):
            notes.add("pairs on a term that BIO cannot hold", f"review {review.id}")
        if pair.polarity is None:
            notes.add("pairs without a polarity", f"review {review.id}")


def _check_labels(reviews: Sequence[Review], notes: Notes) -> None:
    first_review: dict[str, str] = {}
    aspects, opinions = set(), set()
    for review in reviews:
        terms = review.terms or ()
        for term in terms:
            first_review.setdefault(term.label, review.id)
        for pair in review.pairs or ():
            opinions.add(terms[pair.opinion].label)
            if pair.aspect is not None:
                aspects.add(terms[pair.aspect].label)
    commonest: dict[str, str] = {}
    for label, _ in count_labels(reviews).most_common():
        usual = commonest.setdefault(label.strip().casefold(), label)
        if usual != label:
            notes.add(
                "labels that differ from another only in case",
                f"review {first_review[label]}, mend with --label-map {label}={usual}",
            )
    for label in sorted(aspects & opinions):
        notes.add("labels that are the aspect of one pair and the opinion of another", label)


def _check_repeats(reviews: Sequence[Review], notes: Notes) -> None:
    first_with: dict[str, Review] = {}
    ids = set()
    for review in reviews:
        if review.id in ids:
            notes.add("reviews with the id of an earlier one", f"review {review.id}")
        ids.add(review.id)
        if review.terms is None:
            continue
        first = first_with.setdefault(fingerprint(review.text), review)
        if first is not review:
            agree = _labelling(first) == _labelling(review)
            kind = "duplicate texts" if agree else "duplicate texts labelled in two ways"
            notes.add(kind, f"reviews {first.id} and {review.id}")


def _labelling(review: Review) -> tuple[Counter[object], Counter[object]]:
    """The terms and pairs by wording, since duplicates may be spaced differently."""
    terms = [(fingerprint(term.text), term.label) for term in review.terms or ()]
    pairs = [
        (None if pair.aspect is None else terms[pair.aspect], terms[pair.opinion], pair.polarity)
        for pair in review.pairs or ()
    ]
    return Counter(terms), Counter(pairs)
