"""The values of a user's columns, in the forms that output files can hold."""

import json
import math
from datetime import date, datetime, time
from typing import Any


def json_value(value: Any) -> Any:
    """`value` as JSON holds it: dates in ISO form, NaN as null, other strangers as text."""
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, float):
        return value if math.isfinite(value) else None if math.isnan(value) else str(value)
    if isinstance(value, dict):
        return {str(key): json_value(inner) for key, inner in value.items()}
    if isinstance(value, list | tuple):
        return [json_value(inner) for inner in value]
    if isinstance(value, date | time):
        return value.isoformat()
    return value.hex() if isinstance(value, bytes) else str(value)


def as_text(value: Any) -> str:
    if type(value) is str:
        return value
    held = json_value(value)
    if held is None:
        return ""
    return held if isinstance(held, str) else json.dumps(held, ensure_ascii=False)


def kind_of(value: Any) -> str:
    """The name of a value's type, or "other" where a column of that type would change it."""
    if isinstance(value, datetime):
        return "other" if value.tzinfo else "datetime"
    if type(value) is int and abs(value) >= 10**15:
        return "long int" if abs(value) < 2**63 else "other"  # more digits than Excel keeps
    return type(value).__name__
