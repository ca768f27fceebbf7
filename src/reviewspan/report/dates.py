"""Reading a column of dates without guessing, and cutting it into the periods of a trend."""

import re
from collections.abc import Collection, Mapping, Sequence
from datetime import date, timedelta

from reviewspan.modeling.errors import ReviewspanError

ORDERS = ("dmy", "mdy", "ymd")
PERIODS = ("day", "week", "month", "year")
MAX_PERIODS = 1000
_LONGEST_SPAN = {"day": 31, "week": 7 * 26, "month": 365 * 5}  # in days, for the automatic choice

_MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")
_INDONESIAN_MONTHS = {"peb": 2, "mei": 5, "agu": 8, "agt": 8, "ags": 8, "okt": 10, "des": 12}
_MONTH_NUMBERS = {name.lower(): n for n, name in enumerate(_MONTHS, 1)} | _INDONESIAN_MONTHS
_TIME = re.compile(r"(?:T|,?\s+)(?:at\s+)?\d{1,2}:\d\d.*")
_WEEKDAY = re.compile(r"(?i)^(?:mon|tue|wed|thu|fri|sat|sun|sen|sel|rab|kam|jum|sab|min)\D*?[, ]+")
_PART = re.compile(r"([0-9]+)(?:st|nd|rd|th)?|([^\W\d]+)")
_COMPACT = re.compile(r"((?:19|20)\d\d)(\d\d)(\d\d)")


def without_time(cell: str) -> str:
    return _TIME.sub("", cell)


def read_dates(places: Mapping[str, str], order: str | None) -> dict[str, date]:
    """The date of each cell of one file's column. `places` says where each cell first stands.

    A file has one order, so a cell such as 13/02/2024 settles what 01/02/2024 means.
    """
    readings = {cell: _readings(cell) for cell in places}
    possible = [order] if order else list(ORDERS)
    settled_by = f"--date-order {order}"
    for cell, by_order in readings.items():
        if not by_order:
            raise ReviewspanError(f"{places[cell]}: {cell!r} is not a date, such as 2024-03-31")
        fitting = [name for name in possible if name in by_order]
        if not fitting:
            raise ReviewspanError(f"{places[cell]}: {cell!r} is not in the order of {settled_by}")
        if fitting != possible:
            possible, settled_by = fitting, repr(cell)
    for cell, by_order in readings.items():
        if len({by_order[name] for name in possible}) > 1:
            choices = " or ".join(
                f"--date-order {name} for {day_label(by_order[name])}" for name in possible
            )
            raise ReviewspanError(f"{places[cell]}: {cell!r} is ambiguous; pass {choices}")
    return {cell: by_order[possible[0]] for cell, by_order in readings.items()}


def _readings(cell: str) -> dict[str, date]:
    """What the cell means under each order that makes a date of it."""
    parts = _PART.findall(_COMPACT.sub(r"\1-\2-\3", _WEEKDAY.sub("", cell)))
    numbers = [number for number, _ in parts if number]
    names = [name[:3].lower() for _, name in parts if name]
    if len(names) == 1 and names[0] in _MONTH_NUMBERS:
        month = str(_MONTH_NUMBERS[names[0]])
        if len(numbers) == 2:  # 3 March 2024, March 3 2024 or 2024 March 3
            day, year = numbers[::-1] if len(numbers[0]) == 4 else numbers
            return _in_any_order(year, month, day)
        numbers.append(month)
    elif names:
        return {}
    if len(numbers) == 2:  # a month alone stands for its first day
        month, year = sorted(numbers, key=len)
        return _in_any_order(year, month, "1") if len(year) == 4 else {}
    if len(numbers) != 3 or names:
        return {}
    if len(numbers[0]) == 4:
        return _in_any_order(*numbers)
    by_order = {name: _date(*(numbers[name.index(part)] for part in "ymd")) for name in ORDERS}
    return {name: found for name, found in by_order.items() if found}


def _in_any_order(year: str, month: str, day: str) -> dict[str, date]:
    found = _date(year, month, day)
    return dict.fromkeys(ORDERS, found) if found else {}


def _date(year: str, month: str, day: str) -> date | None:
    if len(year) not in (2, 4) or len(month) > 2 or len(day) > 2:
        return None
    try:
        return date(int(year) + (2000 if len(year) == 2 else 0), int(month), int(day))
    except ValueError:
        return None


def choose_period(dates: Collection[date]) -> str:
    """The finest period that keeps the trend short enough to read."""
    span = (max(dates) - min(dates)).days
    only_months = all(day.day == 1 for day in dates)
    fitting = (name for name, longest in _LONGEST_SPAN.items() if span <= longest)
    return next((name for name in fitting if name == "month" or not only_months), "year")


def period_starts(first: date, last: date, period: str) -> Sequence[date]:
    """The first day of each period from the one that holds `first` to the one that holds `last`."""
    starts = [_period_start(last, period)]
    while starts[-1] > first:
        if len(starts) == MAX_PERIODS:
            raise ReviewspanError(
                f"the dates run from {first} to {last}, over {MAX_PERIODS:,} {period}s; "
                "mend a wrong date, or pass a longer --period"
            )
        starts.append(_period_start(starts[-1] - timedelta(days=1), period))
    return starts[::-1]


def _period_start(day: date, period: str) -> date:
    if period == "week":
        return day - timedelta(days=day.weekday())
    if period == "day":
        return day
    return day.replace(month=1 if period == "year" else day.month, day=1)


def day_label(day: date) -> str:
    return f"{day.day} {period_label(day, 'month')}"


def period_label(start: date, period: str) -> str:
    if period == "year":
        return str(start.year)
    if period == "month":
        return f"{_MONTHS[start.month - 1]} {start.year}"
    return day_label(start)
