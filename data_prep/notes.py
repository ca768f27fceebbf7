"""Counting what was repaired, left out or found wrong, with the first places of each kind."""

from collections import Counter

PLACES_SHOWN = 3


class Notes:
    """Each kind is a plural phrase, such as "terms that overlap another"."""

    def __init__(self, places_kept: int = PLACES_SHOWN) -> None:
        self.counts: Counter[str] = Counter()
        self.places: dict[str, list[str]] = {}
        self._places_kept = places_kept

    def add(self, kind: str, place: str) -> None:
        self.counts[kind] += 1
        places = self.places.setdefault(kind, [])
        if len(places) < self._places_kept:
            places.append(place)

    def lines(self) -> list[str]:
        lines = []
        for kind, count in self.counts.items():
            places = self.places[kind] + ["..."] * (count > len(self.places[kind]))
            lines.append(f"{kind}: {count:,} ({'; '.join(places)})")
        return lines
