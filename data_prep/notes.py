"""Counting what was repaired, left out or found wrong, and where."""


class Notes:
    """The places of each kind of finding. A kind is a plural phrase, such as "repeated terms"."""

    def __init__(self) -> None:
        self.places: dict[str, list[str]] = {}

    def add(self, kind: str, place: str) -> None:
        self.places.setdefault(kind, []).append(place)

    def lines(self, shown: int | None = 3) -> list[str]:
        """For each kind, its count and its first `shown` places, or all of them."""
        lines = []
        for kind, places in self.places.items():
            distinct = list(dict.fromkeys(places))
            listed = distinct[:shown]
            more = "; ..." if len(listed) < len(distinct) else ""
            lines.append(f"{kind}: {len(places):,} ({'; '.join(listed)}{more})")
        return lines
