"""The values that a swept flag can take."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from reviewspan.sweep.sections import Section

Value = str | int | float | bool
Settings = dict[str, Value]

_KEYS_BY_DISTRIBUTION = {
    "constant": ("value",),
    "categorical": ("values",),
    "int_uniform": ("min", "max"),
    "uniform": ("min", "max"),
    "q_uniform": ("min", "max", "q"),
    "log_uniform_values": ("min", "max"),
    "q_log_uniform_values": ("min", "max", "q"),
}


@dataclass(frozen=True)
class Choice:
    """Optuna draws an index, since it takes `1` and `True` for the same value."""

    values: Sequence[Value]

    def grid(self) -> Sequence[Value]:
        return self.values

    def extremes(self) -> Sequence[Value]:
        return self.values

    def distribution(self, optuna: Any) -> Any:
        return optuna.distributions.CategoricalDistribution(range(len(self.values)))

    def value(self, draw: float) -> Value:
        return self.values[int(draw)]


@dataclass(frozen=True)
class Range:
    low: float
    high: float
    log: bool = False
    whole: bool = False
    q: float | None = None  # values are rounded to a multiple of this

    def grid(self) -> Sequence[Value]:
        return range(int(self.low), int(self.high) + 1)

    def extremes(self) -> Sequence[Value]:
        return [self.value(self.low), self.value(self.high)]

    def distribution(self, optuna: Any) -> Any:
        if self.whole:
            return optuna.distributions.IntDistribution(self.low, self.high)
        return optuna.distributions.FloatDistribution(self.low, self.high, log=self.log)

    def value(self, draw: float) -> Value:
        if self.q is None:
            return draw
        rounded = round(draw / self.q) * self.q
        return rounded if isinstance(rounded, int) else float(f"{rounded:.12g}")


Parameter = Choice | Range


def read_parameter(section: Section, for_grid: bool) -> Parameter:
    if "distribution" in section:
        kind = section.choice("distribution", _KEYS_BY_DISTRIBUTION)
    else:
        kind = _implied_distribution(section)
    section.allow("distribution", *_KEYS_BY_DISTRIBUTION[kind])
    if kind in ("constant", "categorical"):
        return _choice(section, [section["value"]] if kind == "constant" else section["values"])
    whole, log = kind == "int_uniform", "log" in kind
    if for_grid and not whole:
        section.fail("a grid takes `values`, or whole numbers as `min` and `max`")
    read = section.whole_number if whole else section.number
    low = read("min", above=0) if log else read("min")
    q = None
    if kind.startswith("q_"):
        q = section.number("q", above=0) if "q" in section else 1
    return Range(low, read("max", above=low), log, whole, q)


def _implied_distribution(section: Section) -> str:
    if "value" in section:
        return "constant"
    if "values" in section:
        return "categorical"
    section.allow("value", "values", "min", "max", "distribution")
    whole = {isinstance(section.number(key), int) for key in ("min", "max")}
    if len(whole) > 1:
        section.fail("one of min and max is a whole number, so name the distribution")
    return "int_uniform" if whole.pop() else "uniform"


def _choice(section: Section, values: Any) -> Choice:
    if not isinstance(values, list) or not values:
        section.fail("values must be a list, such as [16, 32]")
    for value in values:
        if not isinstance(value, Value):
            section.fail(f"{value} is not a number, a string, true or false")
    if len(set(map(str, values))) < len(values):
        section.fail("a value is listed twice")
    return Choice(values)
