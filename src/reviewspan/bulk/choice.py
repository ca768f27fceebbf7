"""Which of a run's reviews, terms and pairs go into its output."""

import logging
from collections.abc import Iterable
from dataclasses import dataclass

from reviewspan.bulk.least_sure import least_sure
from reviewspan.bulk.model import Model
from reviewspan.metrics.seen import load_seen
from reviewspan.modeling.record import Review
from reviewspan.modeling.scores import above

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Choice:
    least_sure: int | None = None
    min_score: float = 0

    def of(self, reviews: Iterable[Review], model: Model) -> Iterable[Review]:
        if self.least_sure:
            seen = load_seen(model.folder)
            reviews = least_sure(reviews, self.least_sure, seen.reviews if seen else ())
            logger.info("Picked %s reviews that the model was not trained on.", f"{len(reviews):,}")
        return (above(review, self.min_score) for review in reviews)
