"""CoNLL: a word and its tag on each line, and a blank line after each review."""

import csv
import re
import reprlib
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

from reviewspan.data_prep.formats.jsonl import to_json, write_lines
from reviewspan.data_prep.formats.reading import Reading, at, numbered_lines, parse_json
from reviewspan.data_prep.formats.tags import (
    Sentence,
    has_prefix,
    looks_like_a_tag,
    reviews_from_sentences,
)
from reviewspan.modeling.errors import ReviewspanError
from reviewspan.modeling.record import Review, Word
from reviewspan.modeling.words import split_words, tags_from_terms

_COMMENT = re.compile(r"# ?([\w .-]+?) = ?(.*)")
_LABEL_STUDIO_GAP = " -X- _ "
_HEADER_SEARCH = 10  # lines
_WORD_HEADS = {"word", "words", "token", "tokens", "form", "text"}
_TAG_HEADS = {"tag", "tags", "label", "labels", "ner", "ner_tag", "ner_tags", "bio", "iob"}
_SENTENCE_HEAD = re.compile(r"(sentence|sent|review|doc)[ _]?(id|#|no|number)?")

Line = tuple[int, str]
Split = Callable[[str], list[str]]


@dataclass
class _Columns:
    """How many columns there are, and which hold what. The others are features."""

    count: int
    word: int = 0
    tag: int | None = -1
    sentence: int | None = None

    def features(self, cells: list[str]) -> tuple[str, ...]:
        taken = (None if self.tag is None else self.tag % self.count, self.sentence)
        return tuple(cells[i] for i in range(self.word + 1, self.count) if i not in taken)


def read(text: str, reading: Reading) -> list[Review]:
    lines = list(numbered_lines(text))
    sample = [line for _, line in lines[:2000] if _holds_a_word(line)]
    split = _find_separator(sample)
    rows = [split(line) for line in sample]
    if sum(map(_holds_prose, rows)) > len(rows) / 2:
        raise ReviewspanError(
            "looks like a table of reviews without term labels; that is input for extract"
        )
    reading.format_name = "CoNLL"
    for index, (_, line) in enumerate(lines[:_HEADER_SEARCH]):
        if columns := _columns_of_header(split(line)):
            lines = lines[index + 1 :]
            break
    else:
        columns = _columns_of_rows(rows)
    if columns.tag is None:
        reading.format_name = "NILC feature columns without tags"
    sentences: list[Sentence] = []
    for block in _blocks(lines, split, columns):
        sentence = _sentence(block, split, columns, str(len(sentences) + 1))
        if sentence.tokens or sentence.text is not None:
            sentences.append(sentence)
    one_word_each = len(sentences) > 3 and all(len(s.tokens) == 1 for s in sentences)
    if one_word_each and any(s.tags == ["O"] for s in sentences):
        raise ReviewspanError("a blank line follows every word; leave one only between reviews")
    reviews = reviews_from_sentences(sentences)
    if sample and _LABEL_STUDIO_GAP in sample[0]:
        reading.format_name = "Label Studio CoNLL"
        for review in reviews:
            if not review.terms:
                kind = "reviews read as having no terms, though unannotated tasks look the same"
                reading.notes.add(kind, f"review {review.id}")
    return reviews


def _holds_a_word(line: str) -> bool:
    return bool(line.strip()) and not line.startswith("-DOCSTART-") and not _COMMENT.fullmatch(line)


def _holds_prose(cells: list[str]) -> bool:
    return any(" " in cell for cell in cells) and not looks_like_a_tag(cells[-1])


def _on_tabs(line: str) -> list[str]:
    return [cell.strip(" ") for cell in re.split(r"\t+", line.rstrip("\t "))]


def _on_spaces(line: str) -> list[str]:
    # Not str.split, which also breaks at the no-break spaces that words may hold.
    return re.split(r"[ \t]+", line.strip(" \t"))


def _on_blanks(line: str) -> list[str]:
    if _LABEL_STUDIO_GAP in line:  # its labels may hold spaces
        return line.rstrip().split(_LABEL_STUDIO_GAP, 1)
    if re.search(r'\t"[^"\t]+"$', line):  # a quoted tag, so a spreadsheet has quoted every cell
        return _on_delimiter("\t")(line)
    return _on_tabs(line) if "\t" in line.strip() else _on_spaces(line)


def _on_delimiter(delimiter: str) -> Split:
    def split(line: str) -> list[str]:
        try:
            cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
        except csv.Error:
            return [line]
        while cells and not cells[-1].strip():
            cells.pop()
        return [cell.strip(" ") for cell in cells]

    return split


def _find_separator(sample: list[str]) -> Split:
    """The way of splitting that gives the most lines one same number of columns."""

    def agreement(split: Split) -> int:
        counts = Counter(len(split(line)) for line in sample)
        return max((lines for count, lines in counts.items() if count > 1), default=0)

    best = max([_on_delimiter(";"), _on_delimiter(","), _on_delimiter("|")], key=agreement)
    return best if agreement(best) > agreement(_on_blanks) else _on_blanks


def _columns_of_header(cells: list[str]) -> _Columns | None:
    heads = [cell.lower() for cell in cells]
    word = next((i for i, head in enumerate(heads) if head in _WORD_HEADS), None)
    tag = next((i for i, head in enumerate(heads) if head in _TAG_HEADS), None)
    if word is None or tag is None:
        return None
    sentence = next((i for i, head in enumerate(heads) if _SENTENCE_HEAD.fullmatch(head)), None)
    return _Columns(len(cells), word, tag, sentence)


def _columns_of_rows(rows: list[list[str]]) -> _Columns:
    counts = Counter(len(row) for row in rows if len(row) > 1)
    columns = _Columns(counts.most_common(1)[0][0] if counts else 2)
    rows = [row for row in rows if len(row) == columns.count]
    if columns.count > 2 and all(row[0].isdecimal() for row in rows):
        columns.word = 1  # after the word's number
    elif columns.count == 6 and all(map(_is_nilc_without_tag, rows)):
        columns.tag = None
    elif not any(looks_like_a_tag(row[-1]) for row in rows) and any(
        has_prefix(cell) for row in rows for cell in row[1:]
    ):
        raise ReviewspanError(
            'the tags are not in the last column; add a header that names "word" and "tag"'
        )
    return columns


def _is_nilc_without_tag(row: list[str]) -> bool:
    """NILC's third column is a chunk, and its sixth a frame, which would pass for a bare tag."""
    chunk, last = row[2], row[5]
    is_tag = has_prefix(last) or last.lower() in ("true", "false")
    return (chunk == "O" or has_prefix(chunk)) and not is_tag


def _blocks(lines: Iterable[Line], split: Split, columns: _Columns) -> Iterator[list[Line]]:
    """The lines of each review."""
    block: list[Line] = []
    last_name = ""
    for number, line in lines:
        cells = split(line)
        if not any(cells) or line.startswith("-DOCSTART-"):
            if columns.sentence is None:
                yield block
                block = []
            continue
        if columns.sentence is not None and len(cells) == columns.count:
            name = cells[columns.sentence] or last_name
            if name != last_name:
                yield block
                block, last_name = [], name
        block.append((number, line))
    yield block


def _sentence(block: list[Line], split: Split, columns: _Columns, default_id: str) -> Sentence:
    sentence = Sentence(default_id, tags=None if columns.tag is None else [])
    for number, line in block:
        cells = split(line)
        if not sentence.tokens and (comment := _COMMENT.fullmatch(line)):
            with at(f"line {number}"):
                _take_comment(sentence, *comment.groups())
        elif len(cells) == columns.count and cells[columns.word]:
            sentence.tokens.append(cells[columns.word])
            sentence.places.append(f"line {number}")
            sentence.features.append(columns.features(cells))
            if sentence.tags is not None and columns.tag is not None:
                sentence.tags.append(cells[columns.tag])
        elif sentence.tokens or not line.startswith("#"):
            raise ReviewspanError(
                f"line {number}: expected {columns.count} CoNLL columns, from a word to its tag, "
                f"but found {reprlib.repr(line)}"
            )
    return sentence


def _take_comment(sentence: Sentence, key: str, value: str) -> None:
    if key in ("id", "sent_id"):
        sentence.id = value
    elif key == "id_json":
        sentence.id = str(parse_json(value))
    elif key == "text_json":
        sentence.text = str(parse_json(value))


def write(reviews: Iterable[Review], path: Path, comments: bool = False) -> None:
    """With `comments`, two lines above each review keep its id and its text as typed."""
    reviews = list(reviews)
    widths = {len(word.features) for review in reviews for word in words_of(review)}
    write_lines(
        (line for review in reviews for line in _lines(review, comments, len(widths) == 1)), path
    )


def _lines(review: Review, comments: bool, with_features: bool) -> Iterator[str]:
    if comments:
        yield f"# id_json = {to_json(review.id)}"
        yield f"# text_json = {to_json(review.text)}"
    words = words_of(review)
    tags = tags_from_terms([(w.start, w.end) for w in words], review.terms or (), keep_orphans=True)
    for word, tag in zip(words, tags, strict=True):
        features = word.features if with_features else ()
        yield "\t".join([review.text[word.start : word.end], *features, tag])
    yield ""


def words_of(review: Review) -> list[Word]:
    """The review's words, cut again wherever a term starts or ends inside one."""
    words = review.words or [Word(*span) for span in split_words(review.text)]
    edges = {edge for term in review.terms or () for edge in (term.start, term.end)}
    pieces = []
    for word in words:
        cuts = [word.start, *(i for i in range(word.start + 1, word.end) if i in edges), word.end]
        pieces += [Word(start, end, word.features) for start, end in pairwise(cuts)]
    return pieces
