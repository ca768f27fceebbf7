"""Picking the reviews that are most worth labelling, in memory for only those picked."""

import heapq
from collections.abc import Collection, Iterable

from reviewspan.data_prep.fingerprints import fingerprint
from reviewspan.modeling.errors import ReviewspanError
from reviewspan.modeling.record import Review
from reviewspan.modeling.words import split_words

# Reviews with no terms have no score to rank them by, yet whole misses show only there.
TERMLESS_SHARE = 0.2


def least_sure(reviews: Iterable[Review], count: int, known: Collection[str] = ()) -> list[Review]:
    """Those whose weakest term or pair scores lowest, and then the longest with no terms.

    Blank and failed rows, repeats, and texts whose fingerprint is in `known` are passed over.
    """
    doubtful, termless = _Top(count, known), _Top(count, known)
    for review in reviews:
        if review.terms:
            scores = [term.score for term in review.terms]
            scores += [pair.score for pair in review.pairs or ()]
            given = [score for score in scores if score is not None]
            if not given:
                raise ReviewspanError("--least-sure needs scores, and this model gives none")
            doubtful.offer(-min(given), review)
        elif review.terms is not None and (words := len(split_words(review.text))):
            termless.offer(words, review)
    first, then = doubtful.best_first(), termless.best_first()
    then = then[: max(int(count * TERMLESS_SHARE), count - len(first))]
    return first[: count - len(then)] + then


class _Top:
    """The `count` distinct reviews of the highest worth; of equals, the earliest."""

    def __init__(self, count: int, known: Collection[str]) -> None:
        self._count = count
        self._known = known
        self._heap: list[tuple[float, int, str, Review]] = []
        self._held: set[str] = set()
        self._offers = 0

    def offer(self, worth: float, review: Review) -> None:
        if len(self._heap) == self._count and worth <= self._heap[0][0]:
            return
        wording = fingerprint(review.text)
        if wording not in self._held and wording not in self._known:
            self._offers += 1
            self._held.add(wording)
            heapq.heappush(self._heap, (worth, -self._offers, wording, review))
            if len(self._heap) > self._count:
                self._held.remove(heapq.heappop(self._heap)[2])

    def best_first(self) -> list[Review]:
        return [review for *_, review in sorted(self._heap, reverse=True)]
