"""One mapping of a sweep file, read with messages that name the place."""

import math
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any, NoReturn

from reviewspan.modeling.errors import FlagError, suggestion


@dataclass(frozen=True)
class Section:
    place: str
    content: Any

    def __post_init__(self) -> None:
        if not isinstance(self.content, dict) or not self.content:
            self.fail("must be lines of the form `key: value`")

    def __contains__(self, key: str) -> bool:
        return key in self.content

    def __getitem__(self, key: str) -> Any:
        if key not in self:
            self.fail(f"{key} is missing")
        return self.content[key]

    def fail(self, cause: str) -> NoReturn:
        raise FlagError(f"{self.place}: {cause}")

    def allow(self, *keys: str) -> None:
        for key in self.content:
            if key not in keys:
                hint = suggestion(str(key), keys) or f"; use {', '.join(keys)}"
                self.fail(f"the key {key} is not supported{hint}")

    def section(self, key: str) -> Section:
        return Section(f"{self.place}: {key}", self[key])

    def choice(self, key: str, choices: Collection[str]) -> str:
        if str(self[key]) not in choices:
            self.fail(f"the {key} {self[key]} is not supported; use {', '.join(choices)}")
        return self[key]

    def number(self, key: str, above: float = -math.inf) -> float:
        try:
            value = float(str(self[key]))  # YAML takes 1e-6 for a string
        except ValueError:
            self.fail(f"{key} is {self[key]!r}, which is not a number")
        if not above < value < math.inf:
            bound = f"more than {above}" if value <= above > -math.inf else "finite"
            self.fail(f"{key} is {self[key]}; it must be {bound}")
        return self[key] if isinstance(self[key], int) else value

    def whole_number(self, key: str, above: float = -math.inf) -> int:
        value = self.number(key, above)
        if value != int(value):
            self.fail(f"{key} is {value}; it must be a whole number")
        return int(value)
