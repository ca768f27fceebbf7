"""The measures on sequences of BIO tags. seqeval reads the spans."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import chain
from statistics import fmean

from seqeval.metrics.sequence_labeling import get_entities
from seqeval.scheme import IOB2, Tokens

from reviewspan.metrics.counts import Counts
from reviewspan.modeling.errors import ReviewspanError

TagRows = Sequence[Sequence[str]]


def score_tags(
    *, predictions: TagRows, references: TagRows, spans: bool = True, words: bool = True
) -> dict[str, float]:
    """The exact-span measures, the per-word measures, or both."""
    for number, (gold, found) in enumerate(zip(references, predictions, strict=True), 1):
        if len(gold) != len(found):
            raise ReviewspanError(
                f"sequence {number} has {len(gold)} gold tags and {len(found)} predicted tags"
            )
    # seqeval would read "ASPECT" as the label "SPECT".
    for tag in set(chain(*references, *predictions)):
        if tag != "O" and not tag.startswith(("B-", "I-")):
            raise ReviewspanError(f"{tag!r} is not a BIO tag such as B-ASPECT, I-ASPECT or O")
    scores = _span_scores(references, predictions) if spans else {}
    return scores | (_word_scores(references, predictions) if words else {})


def _span_scores(references: TagRows, predictions: TagRows) -> dict[str, float]:
    predicted_tags = _joined(predictions)
    gold = set(get_entities(_joined(references)))
    found = set(get_entities(predicted_tags))
    opened = {entity.start for entity in Tokens(predicted_tags, IOB2).entities}
    valid = {span for span in found if span[1] in opened}
    micro = Counts.of(gold, found)
    by_label = _counts_by_name(*([span[0] for span in s] for s in (gold, found, gold & found)))
    scores = micro.named("span")
    scores["span_mean_f1"] = fmean([c.f1 for c in by_label.values() if c.gold] or [0])
    for label, counts in by_label.items():
        scores |= counts.named(f"span_{label}")
    return scores | {
        "span_gold": micro.gold,
        "span_found": micro.found,
        "span_right": micro.right,
        "strict_span_f1": Counts.of(gold, valid).f1,
        "invalid_bio": len(found - valid),
    }


def _word_scores(references: TagRows, predictions: TagRows) -> dict[str, float]:
    gold, found = list(chain(*references)), list(chain(*predictions))
    by_tag = _word_counts(gold, found)
    by_label = _word_counts([tag[2:] for tag in gold], [tag[2:] for tag in found])
    # The paper's order: each label's B- and I-, then O.
    tags = sorted(by_tag, key=lambda tag: (tag == "O", tag[2:], tag))
    return {f"tag_{tag}_f1": by_tag[tag].f1 for tag in tags} | {
        f"merged_{label}_f1": counts.f1 for label, counts in by_label.items() if label
    }


def _joined(rows: TagRows) -> list[str]:
    """One sequence, with an O after each row so that no span runs into the next."""
    return [tag for row in rows for tag in (*row, "O")]


def _word_counts(gold: list[str], found: list[str]) -> dict[str, Counts]:
    return _counts_by_name(gold, found, (a for a, b in zip(gold, found, strict=True) if a == b))


def _counts_by_name(
    gold: Iterable[str], found: Iterable[str], right: Iterable[str]
) -> dict[str, Counts]:
    tallies = Counter(gold), Counter(found), Counter(right)
    names = sorted(tallies[0] | tallies[1])
    return {name: Counts(*(tally[name] for tally in tallies)) for name in names}
