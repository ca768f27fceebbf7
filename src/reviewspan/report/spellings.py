"""Which spellings count as one: letter case and spacing always, and the user's synonyms."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Mapping
from pathlib import Path

from reviewspan.modeling.errors import ReviewspanError

# The synonyms file gives these marks a meaning, so they do not tell spellings apart.
_SEPARATORS = re.compile(r"[\s,;:=]+")


def fold(spelling: str) -> str:
    """What spellings that differ only in case, width, spacing or separators have in common."""
    folded = unicodedata.normalize("NFKC", spelling).casefold()
    return _SEPARATORS.sub(" ", folded).strip() or spelling


def read_synonyms(path: Path) -> dict[str, str]:
    """Read lines of `name: spelling, spelling` as the name of each folded spelling."""
    try:
        lines = path.read_text(encoding="utf-8-sig").splitlines()
    except UnicodeDecodeError:
        raise ReviewspanError(f"{path}: not UTF-8 text; save it as UTF-8") from None
    names: dict[str, str] = {}
    for number, line in enumerate(lines, 1):
        if not line.strip() or line.lstrip().startswith("#"):
            continue
        name, *rest = (part.strip() for part in re.split("[:=]", line))
        if not name or len(rest) != 1 or re.search("[,;]", name):
            raise ReviewspanError(f"{path}: line {number}: expected name: spelling, spelling")
        for spelling in filter(str.strip, [name, *re.split(r"[,;\t]", rest[0])]):
            if fold(earlier := names.setdefault(fold(spelling), name)) != fold(name):
                raise ReviewspanError(
                    f"{path}: line {number}: {spelling.strip()!r} is already under {earlier!r}; "
                    "a spelling can have one name"
                )
    return names


class Vocabulary:
    """Numbers the distinct things that some spellings name, the commonest first."""

    def __init__(
        self, counts: Mapping[str, int], synonyms: Mapping[str, str] | None = None
    ) -> None:
        groups: defaultdict[str, Counter[str]] = defaultdict(Counter)
        given_names = {}
        for spelling, count in counts.items():
            key = fold(spelling)
            if synonyms and (name := synonyms.get(key)):
                key = fold(name)
                given_names[key] = name
            groups[key][spelling] = count
        keys = sorted(groups, key=lambda key: (-groups[key].total(), key))
        self.spellings = [groups[key].most_common() for key in keys]
        self.names = [
            given_names.get(key) or " ".join(group[0][0].split())
            for key, group in zip(keys, self.spellings, strict=True)
        ]
        self.numbers = {
            spelling: number for number, key in enumerate(keys) for spelling in groups[key]
        }
