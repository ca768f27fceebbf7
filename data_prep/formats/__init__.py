"""Labelled data in any format, told from its content and read into records."""

import logging
import re
from pathlib import Path

from reviewspan.data_prep.formats import (
    aste,
    conll,
    doccano,
    hugging_face,
    jsonl,
    label_studio,
    semeval,
)
from reviewspan.data_prep.formats.reading import (
    MAX_FILE_BYTES,
    Reading,
    ReadOptions,
    Row,
    at,
    decode,
    json_rows,
)
from reviewspan.data_prep.formats.repairs import repair
from reviewspan.modeling.errors import ReviewspanError
from reviewspan.modeling.record import Review

__all__ = ["ReadOptions", "Reading", "read_labelled", "read_source"]

logger = logging.getLogger(__name__)

_DEFAULTS = ReadOptions()
_JSON_SIGN = re.compile(r'\s*(\[\s*[\[\]{]|\{\s*"[^"\n]*"\s*:)')
_ROW_READERS = [
    (jsonl.is_record, jsonl.read),
    (label_studio.is_task, label_studio.read_tasks),
    (label_studio.is_min_record, label_studio.read_min),
    (doccano.is_example, doccano.read),
    (hugging_face.is_token_row, hugging_face.read),
]


def read_labelled(
    source: str | Path, options: ReadOptions = _DEFAULTS, split: str = "train"
) -> list[Review]:
    """The reviews of a file, or of one `split` of a Hugging Face dataset. Repairs are logged."""
    reading = Reading(options)
    reviews = read_source(source, reading, split)
    for line in reading.notes.lines():
        logger.warning("%s: %s", source, line)
    return reviews


def read_source(source: str | Path, reading: Reading, split: str = "train") -> list[Review]:
    """As `read_labelled`, with the format's name and the repairs left in `reading`."""
    with at(source):
        path = Path(source)
        if path.is_file():
            reviews = _read_file(path, reading)
        elif path.is_dir() or (isinstance(source, str) and hugging_face.names_a_dataset(source)):
            reviews = _read_rows(hugging_face.dataset_rows(str(source), split, reading), reading)
        else:
            raise ReviewspanError("not a regular file" if path.exists() else "no such file")
        if not reviews:
            raise ReviewspanError("is empty: it holds no reviews")
        # SemEval's official measure is on its offsets as published.
        trim = reading.format_name != semeval.FORMAT_NAME
        return [repair(review, reading, trim) for review in reviews]


def _read_file(path: Path, reading: Reading) -> list[Review]:
    if (size := path.stat().st_size) > MAX_FILE_BYTES:
        raise ReviewspanError(f"has {size:,} bytes; the limit is {MAX_FILE_BYTES:,}")
    with path.open("rb") as file:
        magic = file.read(4)
    if magic in (b"PK\3\4", b"PK\5\6"):
        return doccano.read_zip(path, reading)
    if magic == b"PAR1":
        return _read_rows(hugging_face.parquet_rows(path), reading)
    text = decode(path.read_bytes(), reading.options.encoding)
    suffix = path.suffix.lower()
    if not text or text.isspace():
        return []
    if _JSON_SIGN.match(text):
        return _read_rows(json_rows(text), reading)
    if semeval.SIGN.match(text) or suffix == ".xml":
        return semeval.read(text, reading)
    if aste.SIGN.search(text):
        return aste.read(text, reading)
    if suffix in (".json", ".jsonl"):  # broken, and JSON's message will say where
        return _read_rows(json_rows(text), reading)
    return conll.read(text, reading)


def _read_rows(rows: list[Row], reading: Reading) -> list[Review]:
    for recognises, read in _ROW_READERS:
        if any(recognises(fields) for _, fields in rows):
            return read(rows, reading)
    return jsonl.read(rows, reading)
