"""Reviews for tests, written as "The [pool] was {cold}": [aspect] and {opinion}."""

import re

from reviewspan import Pair, Review, Term


def marked(markup, pairs=None, id="1", opinion="OPINION"):
    text, terms = "", []
    for piece in re.split(r"(\[.*?\]|\{.*?\})", markup):
        if label := {"[": "ASPECT", "{": opinion}.get(piece[:1]):
            piece = piece[1:-1]
            terms.append(Term(len(text), len(text) + len(piece), piece, label))
        text += piece
    return Review(
        id, text, tuple(terms), pairs if pairs is None else tuple(Pair(*p) for p in pairs)
    )


def found(review):
    return [(term.text, term.label) for term in review.terms]
