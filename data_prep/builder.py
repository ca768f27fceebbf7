"""The loading script: a `datasets` builder for the named datasets and for the user's files.

builder = ReviewBuilder(Sources("airy"))
builder.download_and_prepare()
builder.as_dataset()  # a DatasetDict of train, validation and test
"""

import hashlib
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import datasets
from datasets import List, Value

from reviewspan.data_prep.fingerprints import file_digest
from reviewspan.data_prep.formats import Reading, jsonl, read_source
from reviewspan.data_prep.formats.hugging_face import quiet_datasets
from reviewspan.data_prep.sources import PARTS, Parts, Sources, read_parts
from reviewspan.modeling import record, words
from reviewspan.modeling.record import Review

_SPAN = {"start": Value("int32"), "end": Value("int32")}
_JUDGEMENT = {"score": Value("float64"), "polarity": Value("string")}
_TERM = {"text": Value("string"), "label": Value("string"), "orphan": Value("bool")}
FEATURES = datasets.Features(
    {
        "id": Value("string"),
        "text": Value("string"),
        "terms": List({**_SPAN, **_TERM, **_JUDGEMENT}),
        "pairs": List({"aspect": Value("int32"), "opinion": Value("int32"), **_JUDGEMENT}),
        "words": List({**_SPAN, "features": List(Value("string"))}),
        "meta": Value("string"),  # JSON, as each user's columns differ
    }
)


class ReviewBuilder(datasets.GeneratorBasedBuilder):
    """Records as Arrow rows. The cache is keyed on the content, the options and the readers."""

    def __init__(self, sources: Sources, cache_dir: str | None = None) -> None:
        self.sources = sources
        super().__init__(cache_dir, dataset_name="reviewspan", config_name=_cache_key(sources))

    def _info(self) -> datasets.DatasetInfo:
        return datasets.DatasetInfo(features=FEATURES)

    def _split_generators(self, dl_manager: Any) -> list[datasets.SplitGenerator]:
        # Read here: an error raised in _generate_examples would reach the user wrapped.
        parts = read_parts(self.sources)
        # The description is cached with the rows, so a rerun tells of the same repairs.
        self.info.description = json.dumps({"held_out": parts.held_out, "notes": parts.notes})
        return [
            datasets.SplitGenerator(name, {"reviews": tuple(reviews)})
            for name in PARTS
            if (reviews := getattr(parts, name))
        ]

    def _generate_examples(self, reviews: tuple[Review, ...]) -> Iterator[tuple[int, Any]]:
        for index, review in enumerate(reviews):
            yield index, {**review.to_dict(), "meta": json.dumps(dict(review.meta), default=str)}


def build_parts(sources: Sources) -> Parts:
    """Run the builder, or read its cache, without its progress bars."""
    builder = ReviewBuilder(sources)
    with quiet_datasets():
        builder.download_and_prepare()
        tables = builder.as_dataset()
    reviews: dict[str, Any] = {
        str(name): [
            jsonl.review_from_dict({**row, "meta": json.loads(row["meta"])}, row["id"])
            for row in table.to_list()
        ]
        for name, table in tables.items()
    }
    return Parts(**reviews, **json.loads(builder.info.description))


def _cache_key(sources: Sources) -> str:
    digest = hashlib.sha256(ascii(sources).encode())
    for source, split in sources.files():
        if Path(source).is_file():
            digest.update(file_digest(Path(source)).encode())
        else:  # a Hugging Face dataset
            digest.update(ascii(read_source(source, Reading(sources.options), split)).encode())
    # The readers' own code is their version: there is no number to forget to raise.
    here = Path(__file__).parent
    code = [
        *here.glob("*.py"),
        *here.glob("formats/*.py"),
        Path(record.__file__),
        Path(words.__file__),
    ]
    for module in sorted(code):
        digest.update(module.read_bytes())
    return digest.hexdigest()[:32]
