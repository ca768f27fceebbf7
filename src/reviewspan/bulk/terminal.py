"""Reviews as a terminal shows them, with their terms in colour."""

import os
import re
from collections.abc import Sequence

from reviewspan.bulk.term_rows import unpaired_terms
from reviewspan.modeling.record import Review, Term

_COLOURS = ("1;36", "1;33", "1;35", "1;32", "1;34", "1;31")
# Control characters, and those that turn the direction of what follows them.
_UNSAFE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")


def harmless(text: str) -> str:
    """`text` with what a terminal would obey spelled out, as in `\\x1b`."""
    return _UNSAFE.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def show(review: Review, labels: Sequence[str]) -> str:
    """The text with its terms in brackets, then a line for each pair and for each other term."""
    terms = review.terms or ()

    def painted(term: Term, form: str = "{}") -> str:
        text = form.format(harmless(term.text))
        if os.environ.get("NO_COLOR"):
            return text
        return f"\x1b[{_COLOURS[labels.index(term.label) % len(_COLOURS)]}m{text}\x1b[0m"

    marked: list[str] = []
    position = 0
    for term in sorted(terms, key=lambda term: (term.start, -term.end)):
        if term.start >= position:  # a dictionary's matches can nest
            marked += harmless(review.text[position : term.start]), painted(term, "[{}]")
            position = term.end
    lines = [f"{harmless(review.id)}: {''.join(marked)}{harmless(review.text[position:])}"]
    for pair in review.pairs or ():
        aspect = "(implicit)" if pair.aspect is None else painted(terms[pair.aspect])
        linked = f"{aspect} -> {painted(terms[pair.opinion])}"
        lines.append(_finding(pair.polarity or "pair", pair.score, linked))
    lines += [_finding(term.label, term.score, painted(term)) for term in unpaired_terms(review)]
    if not terms:
        lines.append("   not processed" if review.terms is None else "   no terms")
    return "\n".join(lines)


def _finding(kind: str, score: float | None, words: str) -> str:
    return f"   {harmless(kind):<9} {'' if score is None else f'{score:.2f}  '}{words}"
