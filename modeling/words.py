"""The rules that cut text into words and sentences, and how terms and BIO tags lie on words."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence

import regex

from .record import Term

Span = tuple[int, int]

_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_LETTER = rf"[[\p{{L}}\p{{N}}]--[{_UNSPACED}]]"
_WORD = regex.compile(
    rf"""
      {_LETTER} [{_LETTER}\p{{M}}\u00ad\u200c\u200d]*  # letters and digits, with their marks
        (?: (?<=[nN]) ['’][tT] \b )?                    # "don't" stays whole
    | ['’] (?i: s|re|ve|ll|d|m ) \b                     # the "'s" of "hotel's"
    | (?= [^\s\p{{Cc}}\p{{Cf}}] ) \X                    # any other visible character stands alone
    """,
    regex.VERBOSE | regex.VERSION1,
)
EMOJI = regex.compile(r"[\p{Extended_Pictographic}\p{Regional_Indicator}]")
_SENTENCE_END = regex.compile(
    r"""
      (?: [!?]
        | (?<! \. | \b\p{L}{1,3} ) \.               # not "...", nor "4 hr."
        | (?<= \b\p{Ll}{2,3} ) \. (?= \s++\p{Lu} )  # "bad. The", but not "Mr. Lee"
      ) ["'”’)]*+ \s++ (?! [.!?,;:)] )
    | [。！？]++ [」』”]*+
    """,
    regex.VERBOSE,
)


def split_words(text: str) -> list[Span]:
    """The (start, end) of each word of `text`."""
    return [match.span() for match in _WORD.finditer(text)]


def sentence_starts(text: str, words: Sequence[Span]) -> list[int]:
    """The index of the first word of each sentence after the first."""
    ends = (match.end() for match in _SENTENCE_END.finditer(text))
    firsts = {bisect_left(words, (end, end)) for end in ends}
    return sorted(firsts - {0, len(words)})


def place_terms(words: Sequence[Span], terms: Iterable[Term]) -> list[Span | None]:
    """For each term, the range of words that it touches, or None where BIO cannot hold it.

    Of terms that share a word, the one that starts first is kept, and then the longest.
    """
    starts = [start for start, _ in words]
    ends = [end for _, end in words]
    ranges = [(bisect_right(ends, term.start), bisect_left(starts, term.end)) for term in terms]
    placed: list[Span | None] = [None] * len(ranges)
    free_from = 0
    for index in sorted(range(len(ranges)), key=lambda i: (ranges[i][0], -ranges[i][1])):
        first, stop = ranges[index]
        if free_from <= first < stop:
            placed[index], free_from = (first, stop), stop
    return placed


def tags_from_terms(
    words: Sequence[Span], terms: Sequence[Term], keep_orphans: bool = False
) -> list[str]:
    """One BIO tag for each word. With `keep_orphans`, a term that I- opened is written so."""
    tags = ["O"] * len(words)
    for term, place in zip(terms, place_terms(words, terms), strict=True):
        if place is not None:
            first, stop = place
            tags[first:stop] = [f"I-{term.label}"] * (stop - first)
            if not (keep_orphans and term.orphan):
                tags[first] = f"B-{term.label}"
    return tags


def terms_from_tags(text: str, words: Sequence[Span], tags: Sequence[str]) -> tuple[Term, ...]:
    """The terms that BIO tags mark. An I- tag with no opener starts one, as in conlleval."""
    terms = []
    first = 0
    while first < len(tags):
        tag, stop = tags[first], first + 1
        if tag != "O":
            label = tag[2:]
            while stop < len(tags) and tags[stop] == f"I-{label}":
                stop += 1
            start, end = words[first][0], words[stop - 1][1]
            terms.append(Term(start, end, text[start:end], label, orphan=tag[0] == "I"))
        first = stop
    return tuple(terms)
