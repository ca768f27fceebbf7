"""The rule that sets validation reviews aside when the data comes without any."""

from collections.abc import Sequence

from reviewspan.data_prep.fingerprints import fingerprint
from reviewspan.modeling.record import Review

_CUT = 16**16 // 10  # a tenth of all fingerprints


def hold_out(reviews: Sequence[Review]) -> tuple[list[Review], list[Review]]:
    """(train, validation). A review's side depends on its wording alone, so duplicates stay
    together, and no review moves as the file grows or is reordered.

    In a file so small that one side would be empty or have no terms, the cut moves just far enough
    to mend that. A file with terms in only one wording serves as both.
    """
    ranks = [int(fingerprint(review.text), 16) for review in reviews]
    with_terms = {rank for review, rank in zip(reviews, ranks, strict=True) if review.terms}
    to_share = with_terms or set(ranks)
    if len(to_share) == 1:
        return list(reviews), list(reviews)
    cut = min(max(_CUT, min(to_share) + 1), max(to_share))
    train = [review for review, rank in zip(reviews, ranks, strict=True) if rank >= cut]
    validation = [review for review, rank in zip(reviews, ranks, strict=True) if rank < cut]
    return train, validation
