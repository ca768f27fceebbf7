"""What PropBank and FrameNet say of a verb, from NLTK's copies of them."""

from collections import defaultdict
from collections.abc import Mapping
from functools import cache
from typing import Any, NamedTuple

from reviewspan.data_prep.extras import import_extra
from reviewspan.modeling.errors import ReviewspanError


class Roleset(NamedTuple):
    """A verb's numbered roles, lowest first, and those that a preposition introduces."""

    roles: tuple[str, ...]
    by_preposition: Mapping[str, str]


def find_roleset(lemma: str) -> Roleset | None:
    """The roles of the verb's first sense in PropBank."""
    return _first_roleset(lemma) if f"frames/{lemma}.xml" in _propbank_files() else None


def find_frame(lemma: str) -> str | None:
    """The frame under which FrameNet has most annotated sentences for the verb."""
    units = _framenet_units().get(f"{lemma}.v")
    return _commonest_frame(tuple(units)) if units else None


@cache
def _first_roleset(lemma: str) -> Roleset | None:
    sense = _corpus("propbank", "propbank").rolesets(lemma)[0]
    numbers = sorted({role.get("n") for role in sense.iter("role") if role.get("n").isdigit()})
    by_preposition = {
        argument.get("f").lower(): f"A{argument.get('n')}"
        for argument in sense.iter("arg")
        if argument.get("f") and argument.get("n") in numbers
    }
    return Roleset(tuple(f"A{number}" for number in numbers), by_preposition) if numbers else None


@cache
def _commonest_frame(unit_ids: tuple[int, ...]) -> str:
    units = map(_corpus("framenet", "framenet_v17").lu_basic, unit_ids)
    return max(units, key=lambda unit: unit.sentenceCount.annotated).frame.name


@cache
def _propbank_files() -> frozenset[str]:
    return frozenset(_corpus("propbank", "propbank").fileids())


@cache
def _framenet_units() -> dict[str, list[int]]:
    units = defaultdict(list)
    for unit_id, name in sorted(_corpus("framenet", "framenet_v17").lu_ids_and_names().items()):
        units[name].append(unit_id)
    return units


def _corpus(reader: str, download: str) -> Any:
    corpus = getattr(import_extra("nltk.corpus", "nilc"), reader)
    try:
        corpus.ensure_loaded()
    except LookupError:
        raise ReviewspanError(
            f"this needs NLTK's {download} data; run: python -m nltk.downloader {download}"
        ) from None
    return corpus
