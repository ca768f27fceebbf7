"""Aspect and opinion term extraction from reviews."""

from reviewspan.extractor import Extractor
from reviewspan.modeling.errors import ReviewspanError
from reviewspan.modeling.record import Pair, Review, Term

__all__ = ["Extractor", "Pair", "Review", "ReviewspanError", "Term"]
