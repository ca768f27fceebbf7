"""One run of `extract`, from its input to standard output or to a file."""

import json
import logging
import shutil
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory

from reviewspan.bulk.choice import Choice
from reviewspan.bulk.chunks import Tagging
from reviewspan.bulk.crews import Alone, Group
from reviewspan.bulk.journal import open_journal
from reviewspan.bulk.model import Model
from reviewspan.bulk.records import record_line
from reviewspan.bulk.terminal import show
from reviewspan.bulk.writing import Output, Survey
from reviewspan.data_prep.fingerprints import file_digest
from reviewspan.data_prep.outputs import whole_file
from reviewspan.data_prep.progress import progress_bar
from reviewspan.data_prep.tables.reading import (
    BINARY_FORMATS,
    Entry,
    entries_from_rows,
    read_entries,
)
from reviewspan.data_prep.tables.source import Row, Source
from reviewspan.modeling.errors import ReviewspanError

logger = logging.getLogger(__name__)

type Input = Source | Sequence[str]  # a file, or the texts of --text


def run(crew: Alone | Group, given: Input, output: Output | None, choice: Choice) -> None:
    """Extract every row, and give what `choice` keeps. Failed rows raise once the rest is done."""
    if output:
        output.check(given.path if isinstance(given, Source) else None)
    with _on_disk(given, reread=output is not None) as given:
        tagging = (
            _to_file(crew, given, output, choice) if output else _to_stdout(crew, given, choice)
        )
    if tagging.blank:
        logger.info("%s: no text in %s of its rows", _name(given), f"{tagging.blank:,}")
    if tagging.failed:
        raise ReviewspanError(
            f"{_name(given)}: {tagging.failed:,} of {tagging.rows:,} rows could not be processed; "
            "they are listed above, and have no terms in the output"
        )


def _to_stdout(crew: Alone | Group, given: Input, choice: Choice) -> Tagging:
    for_eyes = sys.stdout.isatty()
    with progress_bar("reviews", disable=for_eyes and not choice.least_sure) as progress:
        tagging = Tagging(_name(given), _entries(given), crew, progress)
        for review in choice.of(tagging, crew.model):
            print(show(review, crew.model.labels) if for_eyes else record_line(review))
    sys.stdout.flush()
    return tagging


def _to_file(crew: Alone | Group, given: Input, output: Output, choice: Choice) -> Tagging:
    with whole_file(output.path, output.overwrite) as partial:
        with progress_bar(
            "reviews", iterable=_entries(given), desc="Reading", leave=False
        ) as entries:
            survey = Survey.of(_name(given), entries)
        crew.answer([[]])  # load the model: if it is broken, leave an earlier run's journal alone
        with (
            open_journal(output.path, _run_key(given, crew.model)) as journal,
            progress_bar("reviews", total=survey.rows) as progress,
        ):
            tagging = Tagging(_name(given), _entries(given), crew, progress, journal)
            output.write(choice.of(tagging, crew.model), partial, survey, crew.model)
    logger.info("Wrote %s from %s reviews.", output.path, f"{tagging.rows:,}")
    return tagging


def _name(given: Input) -> str:
    return given.name if isinstance(given, Source) else "--text"


def _entries(given: Input) -> Iterator[Entry]:
    if isinstance(given, Source):
        return read_entries(given)
    return entries_from_rows(Row(f"text {n}", text, {}) for n, text in enumerate(given, 1))


def _run_key(given: Input, model: Model) -> str:
    """Everything that the answers depend on. The number of processes is not part of it."""
    if isinstance(given, Source) and given.path:
        flags = (given.format, given.encoding, given.column, given.sheets)
        read: object = (file_digest(given.path), flags)
    else:
        read = given
    device = model.device and model.device.partition(":")[0]
    return json.dumps([version("reviewspan"), model.digest, device, read])


@contextmanager
def _on_disk(given: Input, reread: bool) -> Iterator[Input]:
    """The input, copied into a file first if it is a pipe and must be read more than once."""
    if (
        not isinstance(given, Source)
        or (given.path and given.path.is_file())
        or not (reread or given.format in BINARY_FORMATS)
    ):
        yield given
        return
    with TemporaryDirectory() as scratch:
        copy = Path(scratch, "input")
        with given.open_binary() as pipe, copy.open("wb") as file:
            shutil.copyfileobj(pipe, file)
        yield replace(given, path=copy)
