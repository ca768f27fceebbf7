"""Telling that two files are the same, or two texts the same review however it was typed."""

import hashlib
import unicodedata
from pathlib import Path

import regex

_NOT_WORDING = regex.compile(r"[^\p{L}\p{N}\p{M}]+")


def fingerprint(text: str) -> str:
    """16 hex digits that depend only on the text's letters and digits, or on all of a text that
    has none. Held-out splits and saved models rest on it, so it must never change."""
    folded = unicodedata.normalize("NFKC", text).casefold()
    wording = _NOT_WORDING.sub("", folded) or folded.strip()
    return hashlib.sha256(wording.encode("utf-8", "surrogatepass")).hexdigest()[:16]


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
