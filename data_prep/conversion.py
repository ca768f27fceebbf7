"""Writing reviews in another format, and telling what that format could not hold."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from reviewspan.data_prep.formats import (
    Reading,
    conll,
    doccano,
    jsonl,
    label_studio,
    read_source,
    semeval,
)
from reviewspan.data_prep.formats.reading import ASPECT
from reviewspan.data_prep.notes import Notes
from reviewspan.modeling.errors import ReviewspanError
from reviewspan.modeling.record import Review, Term

WRITERS: dict[str, Callable[[Iterable[Review], Path], None]] = {
    "jsonl": jsonl.write,
    "conll": conll.write,
    "conll-commented": partial(conll.write, comments=True),
    "semeval": semeval.write,
    "label-studio": label_studio.write,
    "doccano": doccano.write,
}
_FORMAT_OF_SUFFIX = {
    ".jsonl": "jsonl",
    ".json": "label-studio",
    ".xml": "semeval",
    **dict.fromkeys([".conll", ".bio", ".iob", ".tsv", ".txt"], "conll"),
}


def format_of(path: Path) -> str:
    if path.suffix.lower() not in _FORMAT_OF_SUFFIX:
        raise ReviewspanError(
            f"{path}: cannot tell the format from its name; end it in "
            f"{', '.join(_FORMAT_OF_SUFFIX)}, or pass --to"
        )
    return _FORMAT_OF_SUFFIX[path.suffix.lower()]


def write_as(reviews: Sequence[Review], path: Path, target: str, losses: Notes) -> int:
    """Write `path`, read it back, and note each difference. Returns the number of reviews."""
    held = [review for review in reviews if _can_hold(review, target, losses)]
    if not held:
        raise ReviewspanError(f"{target} can hold none of these reviews: {losses.lines()[0]}")
    WRITERS[target](map(_aspects_only, held) if target == "semeval" else held, path)
    try:
        read_back = read_source(path, Reading())
    except ReviewspanError as error:
        cause = str(error).removeprefix(f"{path}: ")
        raise ReviewspanError(f"{target} cannot hold these reviews: {cause}") from None
    if len(read_back) != len(held):
        raise ReviewspanError(f"{target} cannot hold these reviews: some have the same id and text")
    for before, after in zip(held, read_back, strict=True):
        for kind in _differences(before, after):
            losses.add(kind, f"review {before.id}")
        if target == "doccano" and _is_shifted_in_utf16(before):
            kind = "spans after an emoji, which doccano will show shifted as it counts UTF-16 units"
            losses.add(kind, f"review {before.id}")
    return len(held)


def _can_hold(review: Review, target: str, losses: Notes) -> bool:
    # Written there, an unlabelled review would claim to have no terms.
    if review.terms is None and target in ("conll", "conll-commented", "semeval"):
        losses.add("unlabelled reviews, left out", f"review {review.id}")
    elif target == "conll" and not conll.words_of(review):
        losses.add("reviews without words, left out", f"review {review.id}")
    else:
        return True
    return False


def _aspects_only(review: Review) -> Review:
    return replace(review, terms=tuple(t for t in review.terms or () if t.label.upper() == ASPECT))


def _is_shifted_in_utf16(review: Review) -> bool:
    last_end = max((term.end for term in review.terms or ()), default=0)
    return max(review.text[:last_end], default="") > "\uffff"


def _differences(before: Review, after: Review) -> list[str]:
    same_text = before.text == after.text

    def key(term: Term) -> tuple[object, str]:
        where = (term.start, term.end) if same_text else "".join(term.text.split())
        return where, term.label

    def terms(review: Review, detail: str = "label") -> Counter[tuple[object, object]]:
        details = [(key(term), getattr(term, detail)) for term in review.terms or ()]
        return Counter(found for found in details if found[1])

    def pairs(review: Review) -> Counter[object]:
        keys = [key(term) for term in review.terms or ()]
        return Counter(
            (None if pair.aspect is None else keys[pair.aspect], keys[pair.opinion], pair.polarity)
            for pair in review.pairs or ()
        )

    kinds = [f"{label} terms" for _, label in (terms(before) - terms(after)).elements()]
    kinds += ["pairs"] * (pairs(before) - pairs(after)).total()
    for detail, kind in [
        ("polarity", "polarities of terms"),
        ("score", "scores of terms"),
        ("orphan", "marks of terms opened by I-"),
    ]:
        kinds += [kind] * (terms(before, detail) - terms(after, detail)).total()
    if not same_text:
        kinds.append("texts exactly as typed")
    if before.id != after.id:
        kinds.append("ids")
    if jsonl.to_json(sorted(before.meta.items())) != jsonl.to_json(sorted(after.meta.items())):
        kinds.append("other columns of reviews")
    if before.words not in (None, after.words):
        kinds.append("a corpus's own words of reviews")
    if not before.pairs and before.pairs != after.pairs:
        kinds.append('the difference between "no pairs" and "pairs not annotated"')
    return kinds
