"""SemEval XML: 2014's `aspectTerm` and 2015/16's `Opinion`, which also marks an aspect."""

import re
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from xml.etree.ElementTree import Element, ParseError
from xml.sax.saxutils import escape, quoteattr

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import fromstring

from reviewspan.data_prep.formats.jsonl import write_lines
from reviewspan.data_prep.formats.offsets import Locator
from reviewspan.data_prep.formats.polarity import as_polarity
from reviewspan.data_prep.formats.reading import ASPECT, Reading, at
from reviewspan.modeling.errors import ReviewspanError
from reviewspan.modeling.record import Review, Term
from reviewspan.modeling.words import Span

FORMAT_NAME = "SemEval XML"
SIGN = re.compile(r"\s*<(\?xml|!DOCTYPE|!--|sentences?[\s>/]|reviews?[\s>/])", re.IGNORECASE)
_NOT_XML = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def read(text: str, reading: Reading) -> list[Review]:
    reading.format_name = FORMAT_NAME
    try:
        # Default attributes multiply just as entities do, so any DTD that has them is refused.
        root = fromstring(text.lstrip(), forbid_dtd="<!ATTLIST" in text)
    except DefusedXmlException:
        raise ReviewspanError("XML that declares entities or attributes is refused") from None
    except ParseError as error:
        raise ReviewspanError(f"not valid XML: {error}") from None
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2].lower()
        element.attrib = {name.lower(): value for name, value in element.attrib.items()}
    reviews = []
    for number, sentence in enumerate(root.iter("sentence"), 1):
        review_id = sentence.get("id", str(number))
        with at(f"sentence {review_id}"):
            reviews.append(_review(sentence, review_id, reading))
    if not reviews:
        raise ReviewspanError("holds no <sentence>, so it is not SemEval XML")
    return reviews


def _review(sentence: Element, review_id: str, reading: Reading) -> Review:
    if sentence.find(".//sentence") is not None:
        raise ReviewspanError("holds another <sentence>")
    element = sentence.find("text")
    if element is None or len(element):
        raise ReviewspanError("needs a <text> with plain text in it")
    text = element.text or ""
    if sentence.get("outofscope", "").upper() == "TRUE":
        return Review(review_id, text)
    locator = Locator(text, lambda kind: reading.notes.add(kind, f"review {review_id}"))
    terms = [_term(mark, "term", text, locator) for mark in sentence.iter("aspectterm")]
    # A target repeats for each of its categories, perhaps with another polarity.
    targets: dict[Span, Term] = {}
    for mark in sentence.iter("opinion"):
        if mark.get("target", "NULL") != "NULL":
            term = _term(mark, "target", text, locator)
            if targets.setdefault((term.start, term.end), term).polarity != term.polarity:
                targets[term.start, term.end] = replace(term, polarity="conflict")
    terms += targets.values()
    return Review(review_id, text, tuple(sorted(terms, key=lambda term: (term.start, term.end))))


def _term(mark: Element, quote_key: str, text: str, locator: Locator) -> Term:
    try:
        quote, start, end = mark.attrib[quote_key], int(mark.attrib["from"]), int(mark.attrib["to"])
    except KeyError, ValueError:
        raise ReviewspanError(
            f'a term needs "{quote_key}" and whole numbers in "from" and "to", not {mark.attrib}'
        ) from None
    start, end = locator.quoted(start, end, quote)
    name = mark.get("polarity", "")
    if name and not as_polarity(name):
        raise ReviewspanError(f"unknown polarity {name!r}")
    return Term(start, end, text[start:end], ASPECT, None, as_polarity(name))


def write(reviews: Iterable[Review], path: Path) -> None:
    """SemEval-2014 XML. It has only aspect terms, so other terms are left out."""
    head = ['<?xml version="1.0" encoding="UTF-8"?>', "<sentences>"]
    write_lines([*head, *map(_sentence, reviews), "</sentences>"], path)


def _sentence(review: Review) -> str:
    # A space of the same length stands in for a character that XML forbids, so offsets hold.
    text = _NOT_XML.sub(" ", review.text)
    lines = [
        f"    <sentence id={quoteattr(_NOT_XML.sub(' ', review.id))}>",
        f"        <text>{escape(text, {chr(13): '&#13;'})}</text>",
    ]
    marks = [
        f"            <aspectTerm term={quoteattr(text[term.start : term.end])} "
        f'polarity="{term.polarity or ""}" from="{term.start}" to="{term.end}"/>'
        for term in review.terms or ()
    ]
    if marks:
        lines += ["        <aspectTerms>", *marks, "        </aspectTerms>"]
    return "\n".join([*lines, "    </sentence>"])
