"""Chunks, entities, semantic roles and frames, read off a spaCy parse.

These rules stand in for the paper's tools, SENNA and SEMAFOR, and use their names for things.
Each function gives one value for each token of a spaCy `Doc`.
"""

from bisect import bisect_left
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from reviewspan.taggers.nilc.lexicons import Roleset

Doc = Any
Token = Any


class Phrase(NamedTuple):
    """Neighbouring tokens with an equal value are one phrase; `anchor` tells neighbours apart."""

    name: str
    anchor: int


_ENTITIES = {"PERSON": "PER", "ORG": "ORG", "GPE": "LOC", "LOC": "LOC", "FAC": "LOC"}
_NUMBERS = {"CARDINAL", "DATE", "MONEY", "ORDINAL", "PERCENT", "QUANTITY", "TIME"}
_CHUNK_BY_RELATION = {"prt": "PRT", "mark": "SBAR", "prep": "PP", "agent": "PP"}
_CHUNK_BY_WORD_CLASS = {
    **dict.fromkeys(["NOUN", "PROPN", "PRON", "NUM"], "NP"),
    **{"VERB": "VP", "AUX": "VP", "ADJ": "ADJP", "ADV": "ADVP", "ADP": "PP", "INTJ": "INTJ"},
}
_JOINS_ITS_HEAD = {"aux", "auxpass", "neg", "advmod", "compound", "amod", "nummod"}
_RELATIVE_TAGS = {"WDT", "WP"}
_ADJUNCT_WORDS = {
    "AM-TMP": "after again already always before during ever finally later never now often once "
    "since sometimes soon still then until when whenever while yet",
    "AM-LOC": "at here in inside near on there under where",
    "AM-CAU": "because due why",
    "AM-PNC": "for to",
    "AM-MNR": "by how like well with without",
}
_ADJUNCTS = {word: role for role, words in _ADJUNCT_WORDS.items() for word in words.split()}


def iobe(phrases: Sequence[Phrase | None], outside: str) -> list[str]:
    """B-, I- and E- for a phrase's first, inner and last words, and S- for a phrase of one."""
    padded = [None, *phrases, None]
    marks = []
    for before, phrase, after in zip(padded, phrases, padded[2:], strict=False):
        mark = ("IE" if phrase == before else "BS")[phrase != after]
        marks.append(f"{mark}-{phrase.name}" if phrase else outside)
    return marks


def entities(doc: Doc) -> list[Phrase | None]:
    """Named entities in SENNA's four classes, which leave out numbers and dates."""
    found: list[Phrase | None] = [None] * len(doc)
    for entity in doc.ents:
        if entity.label_ not in _NUMBERS:
            phrase = Phrase(_ENTITIES.get(entity.label_, "MISC"), entity.start)
            found[entity.start : entity.end] = [phrase] * len(entity)
    return found


def chunks(doc: Doc) -> list[Phrase | None]:
    """spaCy's noun chunks; any other word heads a chunk, which the modifiers before it join."""
    found: list[Phrase | None] = [None] * len(doc)
    for chunk in doc.noun_chunks:
        found[chunk.start : chunk.end] = [Phrase("NP", chunk.start)] * len(chunk)
    for token in reversed(doc):
        if found[token.i]:
            continue
        head = token.head.i
        if token.dep_ in _JOINS_ITS_HEAD and head > token.i and found[token.i + 1] == found[head]:
            found[token.i] = found[head]
        elif name := _CHUNK_BY_RELATION.get(token.dep_) or _CHUNK_BY_WORD_CLASS.get(token.pos_):
            found[token.i] = Phrase(name, token.i)
    return found


def roles(doc: Doc, find_roleset: Callable[[str], Roleset | None]) -> list[Phrase | None]:
    """Each token's role for the lowest verb above it in the parse that PropBank knows."""
    found: list[Phrase | None] = [None] * len(doc)
    pending: list[tuple[Token, Phrase | None]] = [(s.root, None) for s in doc.sents]
    while pending:
        token, phrase = pending.pop()
        roleset = find_roleset(token.lemma_.lower()) if token.pos_ == "VERB" else None
        found[token.i] = Phrase("V", token.i) if roleset else phrase
        for child in token.children:
            if roleset is None:
                pending.append((child, phrase))
            elif child.dep_ == "prt":
                pending.append((child, found[token.i]))
            else:
                role = _role(child, roleset)
                pending.append((child, Phrase(role, child.i) if role else None))
    return found


def _role(child: Token, roleset: Roleset) -> str | None:
    """The role of a verb's dependant. The subject takes the lowest number, the object the next."""
    relation = child.dep_
    position = None
    if relation in {"nsubj", "csubj", "agent"}:
        position = 0
    elif relation in {"dobj", "nsubjpass", "csubjpass", "ccomp", "xcomp"}:
        position = 1
    elif relation in {"dative", "oprd", "acomp", "attr"}:
        position = 2
    if position is not None:
        role = roleset.roles[min(position, len(roleset.roles) - 1)]
        return f"R-{role}" if child.tag_ in _RELATIVE_TAGS else role
    if relation == "neg":
        return "AM-NEG"
    if child.tag_ == "MD":
        return "AM-MOD"
    if relation == "npadvmod":
        return "AM-TMP"
    if relation == "prep" and child.lower_ in roleset.by_preposition:
        return roleset.by_preposition[child.lower_]
    if relation in {"prep", "advmod", "advcl"}:
        return _adjunct(child)
    return None


def _adjunct(child: Token) -> str:
    if any(token.ent_type_ in {"DATE", "TIME"} for token in child.children):
        return "AM-TMP"
    if child.dep_ == "advcl":
        return _ADJUNCTS.get(child.left_edge.lower_, "AM-ADV")
    return _ADJUNCTS.get(child.lower_, "AM-MNR" if child.lower_.endswith("ly") else "AM-ADV")


def frames(doc: Doc, find_frame: Callable[[str], str | None]) -> list[str]:
    """The frame of the nearest verb of the sentence that has one; of two, the earlier."""
    found = ["O"] * len(doc)
    for sentence in doc.sents:
        evoked = {
            token.i: frame
            for token in sentence
            if token.pos_ == "VERB" and (frame := _frame(token, find_frame))
        }
        verbs = list(evoked)
        for token in sentence:
            if verbs and not token.is_punct:
                after = bisect_left(verbs, token.i)
                _, nearest = min(
                    (abs(i - token.i), i) for i in verbs[max(after - 1, 0) : after + 1]
                )
                found[token.i] = evoked[nearest]
    return found


def _frame(verb: Token, find_frame: Callable[[str], str | None]) -> str | None:
    """A phrasal verb such as "give up" comes before its plain verb."""
    lemma = verb.lemma_.lower()
    phrasal = [f"{lemma} {child.lower_}" for child in verb.children if child.dep_ == "prt"]
    return next(filter(None, map(find_frame, [*phrasal, lemma])), None)
