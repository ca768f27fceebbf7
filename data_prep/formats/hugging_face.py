"""Hugging Face datasets with a column of tokens and one of tags: Parquet, a folder or a Hub id."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from reviewspan.data_prep.formats.jsonl import gather_meta, id_of
from reviewspan.data_prep.formats.reading import Reading, Row, at, check_unpacked_size, need
from reviewspan.data_prep.formats.tags import Sentence, reviews_from_sentences
from reviewspan.modeling.errors import ReviewspanError
from reviewspan.modeling.record import Review

_HUB_ID = re.compile(r"\w[\w.-]*/[\w-]+(\.\d[\w-]*)*")  # name-v1.0, but not name.txt
_TOKEN_COLUMNS = ("tokens", "words", "sentence")
_TAG_COLUMNS = ("ner_tags", "tags", "labels", "seq_label", "bio_tags", "ner", "label")
_SPLIT_NAMES = {"validation": ("validation", "valid", "dev", "val")}


def is_token_row(fields: dict[str, Any]) -> bool:
    return _token_column(fields) is not None


def _token_column(fields: dict[str, Any]) -> str | None:
    for key, value in fields.items():
        if key.lower() in _TOKEN_COLUMNS and type(value) is list and value:
            return key if type(value[0]) is str else None
    return None


def read(rows: Sequence[Row], reading: Reading) -> list[Review]:
    reading.format_name = "Hugging Face dataset of tokens and tags"
    first = next(fields for _, fields in rows if is_token_row(fields))
    token_key = str(_token_column(first))
    lists = [key for key, value in first.items() if type(value) is list and key != token_key]
    usual = [key for name in _TAG_COLUMNS for key in lists if key.lower() == name]
    if not usual and len(lists) != 1:
        raise ReviewspanError(
            f'cannot tell which column holds the tags ({", ".join(first)}); name it "tags"'
        )
    tag_key = (usual or lists)[0]
    sentences = []
    for number, (place, fields) in enumerate(rows, 1):
        with at(place):
            tokens, tags = need(fields, token_key, list), need(fields, tag_key, list)
            if len(tokens) != len(tags):
                raise ReviewspanError(f"has {len(tokens)} tokens but {len(tags)} tags")
            if not all(type(token) is str and token for token in tokens):
                raise ReviewspanError("has a token that is empty or is not text")
            names = [_tag_name(tag, reading) for tag in tags]
        meta = gather_meta(fields, {"id", "meta", token_key, *lists})
        review_id = id_of(fields, str(number))
        sentences.append(Sentence(review_id, tokens, names, [place] * len(tags), meta=meta))
    return reviews_from_sentences(sentences)


def _tag_name(tag: Any, reading: Reading) -> str:
    if type(tag) is not int:
        return str(tag)
    if str(tag) not in reading.options.label_map:
        raise ReviewspanError(
            f"the tag {tag} is a number without a name; name each, as in "
            "--label-map 0=O 1=B-ASPECT 2=I-ASPECT"
        )
    return reading.options.label_map[str(tag)]


def parquet_rows(path: Path) -> list[Row]:
    import pyarrow
    from pyarrow import parquet

    try:
        with parquet.ParquetFile(path) as file:
            groups = map(file.metadata.row_group, range(file.num_row_groups))
            check_unpacked_size(sum(group.total_byte_size for group in groups))
            # The declared size counts a repeated value once, so count again while reading.
            schema, batches, size = file.schema_arrow, [], 0
            for batch in file.iter_batches(batch_size=64):
                size += batch.nbytes
                check_unpacked_size(size)
                batches.append(batch)
    except (pyarrow.ArrowException, OSError) as error:
        raise ReviewspanError(f"not valid Parquet: {error}") from None
    features = {}
    if b"huggingface" in (schema.metadata or {}):
        from datasets import Features

        features = Features.from_arrow_schema(schema)
    return _rows([row for batch in batches for row in batch.to_pylist()], features)


def names_a_dataset(source: str) -> bool:
    """A folder, or an owner/name that is not a place on this disk; either may end in :SPLIT."""
    name = _name_and_split(source)[0]
    return Path(name).is_dir() or bool(_HUB_ID.fullmatch(name) and not Path(name).parent.is_dir())


def _name_and_split(source: str) -> tuple[str, str | None]:
    match = re.fullmatch(r"(..+):(\w+)", source)
    return (match[1], match[2]) if match and not Path(source).exists() else (source, None)


def dataset_rows(source: str, split: str, reading: Reading) -> list[Row]:
    """The rows of the split named in `source`; failing that, of `split`, or of the only one."""
    import datasets

    name, named_split = _name_and_split(source)
    saved = any((Path(name) / file).exists() for file in ("state.json", "dataset_dict.json"))
    try:
        with quiet_datasets():
            loaded = datasets.load_from_disk(name) if saved else datasets.load_dataset(name)
    except Exception as error:  # the library, the Hub client and each file reader have their own
        what = "the folder" if Path(name).is_dir() else "no such file; and on the Hub, that name"
        cause = str(error.__cause__ or error).partition("\n")[0]
        raise ReviewspanError(f"{what} does not load as a dataset: {cause}") from None
    splits = loaded if isinstance(loaded, dict) else {"train": loaded}
    wanted = [named_split] if named_split else _SPLIT_NAMES.get(split, [split])
    found = [key for key in wanted if key in splits]
    if not found and (named_split or len(splits) > 1):
        raise ReviewspanError(
            f"has no split {wanted[0]}, only {', '.join(splits)}; name one as {name}:SPLIT"
        )
    chosen = (found or list(splits))[0]
    for other in splits:
        if other != chosen and not named_split:
            reading.notes.add(f"splits not read, as this takes {chosen}", f"{name}:{other}")
    return _rows(splits[chosen].to_list(), splits[chosen].features)


def _rows(records: list[dict[str, Any]], features: dict[str, Any]) -> list[Row]:
    """With the numbers of each column of ClassLabel lists turned into their names."""
    for column, feature in features.items():
        if names := getattr(getattr(feature, "feature", None), "names", None):
            name_of = dict(enumerate(names))
            for record in records:
                record[column] = [name_of.get(tag, tag) for tag in record[column] or ()]
    return [(f"row {number}", record) for number, record in enumerate(records, 1)]


@contextmanager
def quiet_datasets() -> Iterator[None]:
    """Turn off the progress bars of `datasets`, and the usage count that it sends out even for a
    local folder. Both settings are put back."""
    import datasets

    bars_were_on = datasets.is_progress_bar_enabled()
    counted = datasets.config.HF_UPDATE_DOWNLOAD_COUNTS
    datasets.disable_progress_bars()
    datasets.config.HF_UPDATE_DOWNLOAD_COUNTS = False
    try:
        yield
    finally:
        datasets.config.HF_UPDATE_DOWNLOAD_COUNTS = counted
        if bars_were_on:
            datasets.enable_progress_bars()
