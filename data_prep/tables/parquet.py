"""Reading rows from Parquet, and writing records to it."""

import json
from collections.abc import Iterable, Iterator, Mapping
from itertools import islice
from operator import attrgetter
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from reviewspan.data_prep.tables.values import json_value
from reviewspan.modeling.errors import ReviewspanError
from reviewspan.modeling.record import Review

_BATCH_ROWS = 1024
# In a file's metadata: the columns of `meta` whose values share no type, and are held as JSON.
_JSON_COLUMNS = b"reviewspan.json_columns"
_TYPES = {
    "str": pa.string(),
    "int": pa.int64(),
    "long int": pa.int64(),
    "float": pa.float64(),
    "bool": pa.bool_(),
    "date": pa.date32(),
    "datetime": pa.timestamp("us"),
}
_TERM = pa.struct(
    {
        "start": pa.int32(),
        "end": pa.int32(),
        "text": pa.string(),
        "label": pa.string(),
        "score": pa.float64(),
        "orphan": pa.bool_(),
    }
)
_PAIR = pa.struct(
    {"aspect": pa.int32(), "opinion": pa.int32(), "polarity": pa.string(), "score": pa.float64()}
)
# Arrow converts tuples much faster than it does dictionaries.
_TERM_VALUES, _PAIR_VALUES = (attrgetter(*struct.names) for struct in (_TERM, _PAIR))


def read_parquet(path: Path, name: str) -> Iterator[dict[str, Any]]:
    try:
        with (
            path.open("rb") as binary,
            pq.ParquetFile(binary, buffer_size=1 << 16, pre_buffer=False) as file,
        ):
            as_json = json.loads((file.schema_arrow.metadata or {}).get(_JSON_COLUMNS, "[]"))
            for batch in file.iter_batches(_BATCH_ROWS, use_threads=False):
                for fields in batch.to_pylist():
                    meta = fields.get("meta") or {}
                    for column in as_json:
                        if meta.get(column) is not None:
                            meta[column] = json.loads(meta[column])
                    yield fields
    except (pa.ArrowException, ValueError) as error:
        raise ReviewspanError(f"{name}: not a readable Parquet file ({error})") from None


def write_parquet(reviews: Iterable[Review], path: Path, kinds: Mapping[str, set[str]]) -> None:
    """One row for each review. `kinds` holds, for each column of `meta`, its values' kinds."""
    types = {column: _shared_type(found) for column, found in kinds.items()}
    as_json = [column for column, shared in types.items() if shared is None]
    fields = {
        "id": pa.string(),
        "text": pa.string(),
        "terms": pa.list_(_TERM),
        "pairs": pa.list_(_PAIR),
    }
    if types:
        fields["meta"] = pa.struct(types | dict.fromkeys(as_json, pa.string()))
    schema = pa.schema(fields, {_JSON_COLUMNS: json.dumps(as_json)})
    rows = (_row(review, as_json)[: len(fields)] for review in reviews)
    with path.open("wb") as binary, pq.ParquetWriter(binary, schema, compression="zstd") as writer:
        while batch := list(islice(rows, 4 * _BATCH_ROWS)):
            writer.write_table(pa.table(list(zip(*batch, strict=True)), schema=schema))


def _shared_type(kinds: set[str]) -> pa.DataType | None:
    if kinds == {"int", "float"}:
        return pa.float64()
    if kinds == {"int", "long int"}:
        return pa.int64()
    return _TYPES.get(min(kinds, default="str")) if len(kinds) <= 1 else None


def _row(review: Review, as_json: list[str]) -> tuple[Any, ...]:
    meta = dict(review.meta)
    for column in as_json:
        if meta.get(column) is not None:
            meta[column] = json.dumps(json_value(meta[column]), ensure_ascii=False)
    terms = None if review.terms is None else list(map(_TERM_VALUES, review.terms))
    pairs = None if review.pairs is None else list(map(_PAIR_VALUES, review.pairs))
    return review.id, review.text, terms, pairs, meta or None
