"""A first draft of the synonyms file, from the aspects that the reviews use."""

from collections import defaultdict
from collections.abc import Iterable, Mapping

import regex

from reviewspan.report.spellings import fold

# Plurals in English, and the Indonesian "its", which guests write joined, apart or cut short.
_ENDINGS = ("s", "nya", "ny")
_SHORTEST_STEM = 2  # "ac", "tv"
_SHORTEST_SLIP = 5  # shorter words that differ by a letter are mostly different words
_SLIP_RARITY = 5  # a slip is at least this many times rarer than the word that was meant
_NOT_WORDING = regex.compile(r"[^\p{L}\p{N}\p{M}+#]+")

_HEAD = """\
# Spellings that count as one aspect. Edit this file, then pass it as --synonyms.
# Each line is    name: spelling, spelling
# Case does not matter, a name may have several lines, and a line that starts with # is ignored.
"""
_DOUBTFUL = "# These differ by one letter or a short ending. Remove the # where they are the same."

Groups = dict[str, list[str]]


def likely_merge(counts: Mapping[str, int]) -> tuple[str, str] | None:
    """The first two spellings that a draft would join."""
    groups = _likely_groups(counts).items()
    return next(((name, others[0]) for name, others in groups if others), None)


def _likely_groups(counts: Mapping[str, int]) -> Groups:
    """Aspects that differ only in spaces, hyphens or a known ending, under the plainest of them."""
    squashed = {name: _squash(name) for name in counts}
    stems = set(squashed.values())
    members = defaultdict(list)
    for name in sorted(counts, key=lambda name: -counts[name]):
        members[_stem(squashed[name], stems)].append(name)
    groups = {}
    for stem, names in members.items():
        plainest = next(name for name in names if squashed[name] == stem)
        groups[plainest] = [name for name in names if name != plainest]
    return groups


def draft_synonyms(counts: Mapping[str, int], synonyms: Mapping[str, str]) -> str:
    """The file's text: the user's `synonyms` so far, then what `counts` of aspects suggest."""
    kept: Groups = defaultdict(list)
    for spelling, name in synonyms.items():
        kept[name] += [spelling] if spelling != fold(name) else []
    likely = _likely_groups(counts)
    totals = {name: sum(counts[n] for n in [name, *others]) for name, others in likely.items()}
    doubtful = _doubtful_groups(totals, {name: [name, *likely[name]] for name in likely})
    lines = [_line(name, others) for name, others in kept.items()]
    placed = dict(synonyms)
    lines += _suggestions(likely, placed)
    if doubts := _suggestions(doubtful, placed):
        lines += ["", _DOUBTFUL, *(f"# {line}" for line in doubts)]
    return "\n".join([_HEAD, *lines, ""])


def _doubtful_groups(totals: Mapping[str, int], members: Groups) -> Groups:
    """Rare aspects one slip from a common one. Those with a line of their own stay apart."""
    meant_by: dict[str, str] = {}
    groups: Groups = defaultdict(list)
    for name in sorted(totals, key=lambda name: -totals[name]):
        word = _squash(name)
        if len(word) < _SHORTEST_SLIP or any(map(str.isdigit, word)):
            continue
        # Two words are near if dropping a letter from either, or an ending, makes them equal.
        near = [word, *(word[:n] + word[n + 1 :] for n in range(1, len(word)))]
        stems = [word[:-n] for n in (2, 3) if len(word) - n >= _SHORTEST_SLIP and " " not in name]
        meant = next((meant_by[form] for form in near + stems if form in meant_by), None)
        if meant and totals[meant] >= _SLIP_RARITY * totals[name] and len(members[name]) == 1:
            groups[meant].append(name)
        else:
            meant_by |= {form: name for form in near if form not in meant_by}
    return dict(sorted(groups.items(), key=lambda group: -totals[group[0]]))


def _suggestions(groups: Groups, placed: dict[str, str]) -> list[str]:
    """A line for each group, added to `placed`. A spelling has one name, so none is moved."""
    lines = []
    for plainest, others in groups.items():
        members = [fold(spelling) for spelling in [plainest, *others]]
        name = next((placed[member] for member in members if member in placed), plainest)
        if unplaced := [m for m in members if m not in placed and m != fold(name)]:
            lines.append(_line(name, unplaced))
            placed |= dict.fromkeys([fold(name), *unplaced], name)
    return lines


def _line(name: str, others: Iterable[str]) -> str:
    written = name if fold(name) == name.casefold() else fold(name)
    return f"{written}: {', '.join(map(fold, others))}"


def _squash(name: str) -> str:
    return _NOT_WORDING.sub("", fold(name)) or name


def _stem(word: str, stems: set[str]) -> str:
    for ending in _ENDINGS:
        stem = word.removesuffix(ending)
        if stem != word and len(stem) >= _SHORTEST_STEM and stem in stems:
            return _stem(stem, stems)
    return word
