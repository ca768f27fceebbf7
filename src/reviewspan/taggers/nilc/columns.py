"""The feature columns of a review's words: read where they are ready, computed where not."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any, NamedTuple

import regex

from reviewspan.data_prep.extras import import_extra
from reviewspan.modeling.errors import ReviewspanError, suggestion
from reviewspan.modeling.record import Review
from reviewspan.modeling.words import Span, split_words
from reviewspan.taggers.nilc import parse
from reviewspan.taggers.nilc.lexicons import find_frame, find_roleset

FEATURES = ("word", "pos", "chunk", "ne", "srl", "frame")
SPACY_PIPELINE = "en_core_web_sm"

_PARSER = {"tok2vec", "tagger", "parser", "attribute_ruler", "lemmatizer"}
_COMPONENTS = {
    "word": set(),
    "pos": {"tok2vec", "tagger"},
    "chunk": _PARSER,
    "ne": {"ner"},
    "srl": _PARSER | {"ner"},
    "frame": _PARSER,
}
# spaCy's memory grows with its input, so it gets a long review in pieces. A piece ends at a
# sentence's end if it can, and else at a space.
_PIECE = regex.compile(r".{1,2000}(?:\Z|(?<=[.!?])\s)|.{1,2000}\s|.{1,2000}", regex.DOTALL)


class Columns(NamedTuple):
    words: list[Span]
    values: dict[str, list[str]]  # by feature, one for each word


def parse_features(features: str) -> list[str]:
    """The features that a flag such as "word,pos" names, in the paper's order."""
    names = features.lower().replace(",", " ").split()
    for name in names or [features]:
        if name not in FEATURES:
            raise ReviewspanError(
                f"--features takes some of {','.join(FEATURES)}, "
                f"not {name!r}{suggestion(name, FEATURES)}"
            )
    return [name for name in FEATURES if name in names]


def has_ready_columns(review: Review) -> bool:
    """Whether each word comes with all five columns that follow the word itself."""
    return {len(word.features) for word in review.words or ()} == {len(FEATURES) - 1}


def ready_columns(review: Review, features: Sequence[str]) -> Columns:
    words = review.words or ()
    rows = [(review.text[word.start : word.end], *word.features) for word in words]
    values = {name: [row[FEATURES.index(name)] for row in rows] for name in features}
    return Columns([(word.start, word.end) for word in words], values)


def computed_columns(texts: Sequence[str], features: Sequence[str]) -> Iterator[Columns]:
    """Columns for the words of our word rule. Each takes after its first spaCy token."""
    # Half of a surrogate pair, as in a cut-off emoji, cannot reach spaCy or CRFsuite.
    texts = [text.encode("utf-8", "replace").decode("utf-8") for text in texts]
    analysed = [name for name in features if name != "word"]
    docs = _parse(texts, analysed)
    for text in texts:
        words = split_words(text)
        values = {"word": [text[start:end] for start, end in words]}
        if analysed and words:
            doc = next(docs)
            starts = [token.idx for token in doc]
            tokens = [bisect_right(starts, start) - 1 for start, _ in words]
            values |= {name: _column(name, doc, tokens) for name in analysed}
        yield Columns(words, {name: values.get(name, []) for name in features})


def _column(name: str, doc: parse.Doc, tokens: list[int]) -> list[str]:
    if name == "pos":
        return [doc[token].tag_ for token in tokens]
    if name == "frame":
        frames = parse.frames(doc, find_frame)
        return [frames[token] for token in tokens]
    if name == "srl":
        phrases, outside = parse.roles(doc, find_roleset), "-"
    else:
        phrases, outside = (parse.chunks if name == "chunk" else parse.entities)(doc), "O"
    return parse.iobe([phrases[token] for token in tokens], outside)


def _parse(texts: Sequence[str], features: Sequence[str]) -> Iterator[parse.Doc]:
    """A `Doc` for each text that has words, from only the components that `features` need."""
    nlp = _pipeline()
    needed = set().union(*(_COMPONENTS[name] for name in features))
    pieces = [_PIECE.findall(text) for text in texts if split_words(text)]
    docs = nlp.pipe(
        (piece for review in pieces for piece in review),
        batch_size=64,
        disable=[name for name in nlp.pipe_names if name not in needed],
    )
    for review in pieces:
        parts = [next(docs) for _ in review]
        yield parts[0] if len(parts) == 1 else parts[0].from_docs(parts, ensure_whitespace=False)


@cache
def _pipeline() -> Any:
    spacy = import_extra("spacy", "nilc")
    if not spacy.util.is_package(SPACY_PIPELINE):
        raise ReviewspanError(
            f"this needs spaCy's English pipeline; run: python -m spacy download {SPACY_PIPELINE}"
        )
    return spacy.load(SPACY_PIPELINE)
