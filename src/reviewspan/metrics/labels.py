"""Making the labels of predictions meet those of the gold."""

import logging
import shlex
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace

from reviewspan.modeling.errors import ReviewspanError
from reviewspan.modeling.record import Review
from reviewspan.modeling.scores import with_terms

logger = logging.getLogger(__name__)


def labels_of(reviews: Iterable[Review]) -> set[str]:
    return {term.label for review in reviews for term in review.terms or ()}


def meet_labels(
    gold: Sequence[Review], labels: Collection[str], label_map: Mapping[str, str], name: str
) -> dict[str, str]:
    """The gold's name for each of `labels` that is scored. `name` says whose labels they are.

    The gold was read with `label_map`. Renamings of labels that it lacks apply to this side too.
    """
    wanted = labels_of(gold)
    names = {label: label if label in wanted else label_map.get(label, label) for label in labels}
    missing = sorted(wanted - set(names.values()))
    extra = sorted(set(names.values()) - wanted)
    if missing and extra:
        renamings = (shlex.quote(f"{old}={new}") for old, new in zip(missing, extra, strict=False))
        raise ReviewspanError(
            f"the labels do not meet: the gold has {', '.join(sorted(wanted))}, and {name} has "
            f"{', '.join(sorted(set(names.values())))}; say which are the same, such as: "
            f"--label-map {' '.join(renamings)}"
        )
    if missing:
        logger.warning("%s gives no %s, so those terms count as missed.", name, ", ".join(missing))
    if not extra or not wanted:
        return names
    logger.warning(
        "The gold has no %s, so %s is scored on %s alone.",
        ", ".join(extra),
        name,
        ", ".join(sorted(wanted)),
    )
    return {label: new for label, new in names.items() if new in wanted}


def relabel(review: Review, names: Mapping[str, str]) -> Review:
    """Rename labels. Terms whose label is not in `names` are left out, with their pairs."""
    terms = enumerate(review.terms or ())
    kept = {i: replace(term, label=names[term.label]) for i, term in terms if term.label in names}
    return with_terms(review, kept)
