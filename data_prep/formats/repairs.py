"""What is done to every review after reading: new label names, and repairs with one answer."""

from dataclasses import replace

from reviewspan.data_prep.formats.reading import Reading
from reviewspan.modeling.errors import ReviewspanError
from reviewspan.modeling.record import Pair, Review, Term, check_length

# Zero-width characters that a selection with the mouse picks up unseen.
_INVISIBLE = "\u200b\u2060\ufeff"


def repair(review: Review, reading: Reading, trim: bool) -> Review:
    """Rename labels, trim spaces off terms if asked, and merge repeated terms and pairs."""
    check_length(review)
    try:
        f"{review.id}{review.text}".encode()
    except UnicodeEncodeError:
        raise ReviewspanError(
            f"review {review.id!a} holds half of a surrogate pair, such as a cut emoji; remove it"
        ) from None
    if not review.terms:
        return review

    def note(kind: str) -> None:
        reading.notes.add(kind, f"review {review.id}")

    terms: list[Term] = []
    index_of: dict[tuple[int, int, str], int] = {}
    moved: dict[int | None, int | None] = {None: None}
    for old_index, given in enumerate(review.terms):
        term = _trimmed(given) if trim else given
        if not term.text:
            note("terms of nothing but space, left out")
            continue
        if term is not given:
            note("terms with space at an edge, trimmed")
        if term.label in reading.options.label_map:
            term = replace(term, label=reading.options.label_map[term.label])
        moved[old_index] = index = index_of.setdefault(
            (term.start, term.end, term.label), len(terms)
        )
        if index == len(terms):
            terms.append(term)
        else:
            note("repeated terms, merged")
    if review.pairs is None:
        return replace(review, terms=tuple(terms))
    pairs: dict[tuple[int | None, int, str | None], Pair] = {}
    for pair in review.pairs:
        aspect, opinion = moved.get(pair.aspect), moved.get(pair.opinion)
        if opinion is None or pair.aspect not in moved or aspect == opinion:
            note("pairs that lost a term, left out")
        elif (aspect, opinion, pair.polarity) in pairs:
            note("repeated pairs, merged")
        else:
            pairs[aspect, opinion, pair.polarity] = Pair(aspect, opinion, pair.polarity, pair.score)
    return replace(review, terms=tuple(terms), pairs=tuple(pairs.values()))


def _trimmed(term: Term) -> Term:
    def blank(character: str) -> bool:
        return character.isspace() or character in _INVISIBLE

    first, stop = 0, len(term.text)
    while first < stop and blank(term.text[first]):
        first += 1
    while first < stop and blank(term.text[stop - 1]):
        stop -= 1
    if stop - first == len(term.text):
        return term
    return replace(
        term, start=term.start + first, end=term.start + stop, text=term.text[first:stop]
    )
