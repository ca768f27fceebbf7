"""The train, validation and test reviews of a run."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from reviewspan.data_prep.corpora import CORPORA, corpus_named, fetch
from reviewspan.data_prep.formats import ReadOptions, read_labelled
from reviewspan.data_prep.sources import Sources
from reviewspan.modeling.errors import ReviewspanError
from reviewspan.modeling.record import Review

logger = logging.getLogger(__name__)
_DEFAULTS = ReadOptions()


@dataclass(frozen=True)
class Splits:
    """Labelled reviews. `held_out` tells that all of `validation` was cut from training data."""

    name: str
    train: list[Review]
    validation: list[Review]
    test: list[Review]
    held_out: bool


def load_splits(
    dataset: str | None,
    train_files: Sequence[str] = (),
    validation_file: str | None = None,
    test_file: str | None = None,
    options: ReadOptions = _DEFAULTS,
) -> Splits:
    """The splits of a named dataset, of the user's files, or of both. With neither, `sample`."""
    from reviewspan.data_prep.builder import build_parts  # importing datasets takes a second

    if not dataset and not train_files:
        logger.info("No data was named, so this uses the bundled sample of invented reviews.")
        dataset = "sample"
    if dataset and dataset not in CORPORA and (Path(dataset).exists() or "/" in dataset):
        raise ReviewspanError(f"--dataset takes a name; give {dataset} as --train_file")
    files = tuple(map(str, train_files))
    parts = build_parts(Sources(dataset, files, validation_file, test_file, options))
    for note in parts.notes:
        logger.warning("%s", note)
    name = "+".join(filter(None, [dataset, *(Path(file).stem for file in files)]))
    return Splits(name, parts.train, parts.validation, parts.test, parts.held_out)


def load_test(name_or_file: str, options: ReadOptions = _DEFAULTS) -> list[Review]:
    """A named dataset's test part, or all the reviews of a file."""
    path = Path(name_or_file)
    is_bare_name = name_or_file == path.stem and ":" not in name_or_file and not path.exists()
    if is_bare_name or (name_or_file in CORPORA and not path.is_file()):
        test_file = fetch(corpus_named(name_or_file).test)
        return read_labelled(test_file, replace(options, encoding="utf-8"))
    return read_labelled(name_or_file, options, "test")
