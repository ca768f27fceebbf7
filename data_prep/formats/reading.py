"""What all readers share: the options, the limits, and errors that name their place."""

import json
import re
import reprlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from reviewspan.data_prep.notes import Notes
from reviewspan.modeling.errors import ReviewspanError

MAX_FILE_BYTES = 1_000_000_000
MAX_UNPACKED_BYTES = 200_000_000
MAX_JSON_DEPTH = 50
_TOO_DEEP = f"JSON nested deeper than the limit of {MAX_JSON_DEPTH} levels"

# The labels of formats that name none.
ASPECT = "ASPECT"
OPINION = "OPINION"

Row = tuple[str, dict[str, Any]]  # a place, such as "line 3", and the object there

_KINDS = {str: "a string", int: "a whole number", list: "a list", dict: "an object"}


@dataclass(frozen=True)
class ReadOptions:
    """The text encoding of the files, and new names for their labels."""

    encoding: str = "utf-8"
    label_map: Mapping[str, str] = field(default_factory=dict, hash=False)


@dataclass
class Reading:
    """One pass over a source: its options, and what the reader has to tell about it."""

    options: ReadOptions = ReadOptions()
    notes: Notes = field(default_factory=Notes)
    format_name: str = ""


@contextmanager
def at(place: object) -> Iterator[None]:
    """Put `place` in front of the message of any refusal raised inside."""
    try:
        yield
    except ReviewspanError as error:
        raise ReviewspanError(f"{place}: {error}") from None


def decode(content: bytes, encoding: str) -> str:
    advice = "name the file's encoding with --encoding, such as cp1252 or utf-16"
    try:
        text = content.decode(encoding)
    except UnicodeError as error:
        line = content.count(b"\n", 0, getattr(error, "start", 0)) + 1
        raise ReviewspanError(f"line {line}: not {encoding} text; {advice}") from None
    if "\0" in text:
        raise ReviewspanError(f"not {encoding} text, as it holds zero bytes; {advice}")
    return text.removeprefix("\ufeff")


def numbered_lines(text: str) -> Iterator[tuple[int, str]]:
    """Unlike `str.splitlines`, this does not break at U+2028 and others that reviews hold."""
    for number, line in enumerate(text.split("\n" if "\n" in text else "\r"), 1):
        yield number, line.rstrip("\r")


def parse_json(text: str) -> Any:
    try:
        value = json.loads(text)
    except RecursionError:
        raise ReviewspanError(_TOO_DEEP) from None
    except json.JSONDecodeError as error:
        line = f"line {error.lineno}, " if "\n" in text else ""
        raise ReviewspanError(
            f"not valid JSON at {line}column {error.colno}: {error.msg}"
        ) from None
    except ValueError:
        raise ReviewspanError("holds a number with too many digits") from None
    if text.count("[") + text.count("{") > MAX_JSON_DEPTH and _depth(value) > MAX_JSON_DEPTH:
        raise ReviewspanError(_TOO_DEEP)
    return value


def json_rows(text: str) -> list[Row]:
    """The objects of a JSON list or of JSON Lines, or one object spread over lines."""
    if re.match(r"\s*\[", text):
        rows = [(f"item {number}", row) for number, row in enumerate(parse_json(text), 1)]
    elif re.match(r"\s*\{\s*?\n", text):
        rows = [("item 1", parse_json(text))]
    else:
        rows = []
        for number, line in numbered_lines(text):
            if line.strip():
                with at(f"line {number}"):
                    rows.append((f"line {number}", parse_json(line)))
    for place, row in rows:
        if type(row) is not dict:
            raise ReviewspanError(f"{place}: expected a JSON object, not {reprlib.repr(row)}")
    return rows


def _depth(value: Any) -> int:
    depth, level = 0, [value]
    while level := [item for item in level if isinstance(item, list | dict)]:
        depth += 1
        level = [part for item in level for part in (item.values() if type(item) is dict else item)]
    return depth


def need(fields: Any, key: str, kind: type) -> Any:
    """The value of a required key of a JSON object."""
    if type(fields) is not dict:
        raise ReviewspanError(f'expected an object with "{key}", not {reprlib.repr(fields)}')
    value = fields.get(key)
    if type(value) is not kind:
        if kind is int and type(value) is float and value.is_integer():  # as pandas writes them
            return int(value)
        if key not in fields:
            raise ReviewspanError(f'"{key}" is missing; the keys are {reprlib.repr(list(fields))}')
        raise ReviewspanError(f'"{key}" must be {_KINDS[kind]}, not {reprlib.repr(value)}')
    return value


def optional(fields: dict[str, Any], key: str, kind: type) -> Any:
    """The value of a key that may be absent or null."""
    return None if fields.get(key) is None else need(fields, key, kind)


def objects(fields: dict[str, Any], key: str) -> list[dict[str, Any]]:
    """A list of objects that may be absent or null."""
    listed = optional(fields, key, list) or []
    if any(type(item) is not dict for item in listed):
        raise ReviewspanError(f'"{key}" must be a list of objects, not {reprlib.repr(listed)}')
    return listed


def check_unpacked_size(size: int) -> None:
    if size > MAX_UNPACKED_BYTES:
        raise ReviewspanError(
            f"unpacks to at least {size:,} bytes; the limit is {MAX_UNPACKED_BYTES:,}"
        )


def check_span(text: str, start: int, end: int) -> None:
    if start >= end:
        raise ReviewspanError(f"the span [{start},{end}) is empty or ends before it starts")
    if start < 0 or end > len(text):
        raise ReviewspanError(
            f"the span [{start},{end}) lies outside its text of {len(text):,} characters"
        )
