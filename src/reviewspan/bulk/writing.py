"""The output of a run, in the format that its name tells."""

import logging
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from reviewspan.bulk.model import Model
from reviewspan.bulk.records import record_line, with_json_meta
from reviewspan.bulk.term_rows import TermRows
from reviewspan.data_prep.extras import import_extra
from reviewspan.data_prep.formats import label_studio
from reviewspan.data_prep.formats.jsonl import to_json, write_lines
from reviewspan.data_prep.outputs import refuse_existing, whole_file
from reviewspan.data_prep.tables.reading import Entry
from reviewspan.data_prep.tables.spreadsheets import write_delimited, write_workbook
from reviewspan.data_prep.tables.values import kind_of
from reviewspan.modeling.errors import ReviewspanError
from reviewspan.modeling.record import Review

logger = logging.getLogger(__name__)

SUFFIXES = (".jsonl", ".parquet", ".csv", ".tsv", ".xlsx", ".json")
MAX_COLUMNS = 2_000


@dataclass
class Survey:
    """What a first pass over the input finds: its rows, and the kinds of value in each column.

    It costs little beside the model, and a file that cannot be read is refused before that work.
    """

    rows: int = 0
    kinds: dict[str, set[str]] = field(default_factory=dict)

    @classmethod
    def of(cls, name: str, entries: Iterable[Entry]) -> Self:
        survey = cls()
        kinds = survey.kinds
        for review, place, _ in entries:
            survey.rows += 1
            for column, value in review.meta.items():
                if column not in kinds:
                    kinds[column] = set()
                if value is not None:
                    kinds[column].add("str" if type(value) is str else kind_of(value))
            if len(kinds) > MAX_COLUMNS:
                raise ReviewspanError(f"{name}: {place}: past the limit of {MAX_COLUMNS:,} columns")
        return survey


@dataclass(frozen=True)
class Output:
    path: Path
    overwrite: bool = False

    @property
    def suffix(self) -> str:
        return self.path.suffix.lower()

    @property
    def _config_path(self) -> Path:
        return self.path.with_suffix(".config.xml")

    def check(self, input_path: Path | None) -> None:
        """Refuse now what would fail only after the model has run."""
        if self.suffix not in SUFFIXES or self.path.is_dir():
            raise ReviewspanError(
                f"{self.path}: the output must be a file whose name ends in {', '.join(SUFFIXES)}"
            )
        if input_path and self.path.exists() and self.path.samefile(input_path):
            raise ReviewspanError(f"{self.path}: is the input too; choose another name")
        refuse_existing(self.path, self.overwrite)
        if self.suffix == ".json":
            refuse_existing(self._config_path, self.overwrite)
        if self.suffix == ".xlsx":
            import_extra("xlsxwriter", "xlsx")

    def write(self, reviews: Iterable[Review], partial: Path, survey: Survey, model: Model) -> None:
        """Write into `partial`, which is to become the output."""
        if self.suffix == ".jsonl":
            write_lines(map(record_line, reviews), partial)
        elif self.suffix == ".parquet":
            from reviewspan.data_prep.tables.parquet import write_parquet  # slow to import

            write_parquet(reviews, partial, survey.kinds)
        elif self.suffix == ".json":
            self._write_tasks(reviews, partial, model)
        else:
            table = TermRows(list(survey.kinds), model.opinion_labels)
            rows = (row for review in reviews for row in table.rows(review))
            if self.suffix == ".xlsx":
                write_workbook(table.header, rows, partial)
            else:
                write_delimited(table.header, rows, partial, "," if self.suffix == ".csv" else "\t")

    def _write_tasks(self, reviews: Iterable[Review], partial: Path, model: Model) -> None:
        with partial.open("w", encoding="utf-8", newline="\n") as file:
            file.write("[")
            for number, review in enumerate(review for review in reviews if review.text.strip()):
                task = label_studio.task_with_predictions(with_json_meta(review))
                file.write(f"{',' if number else ''}\n{to_json(task)}")
            file.write("\n]\n")
        config = label_studio.labelling_config(model.labels, bool(model.opinion_labels))
        with whole_file(self._config_path, self.overwrite) as partial_config:
            partial_config.write_text(config, encoding="utf-8")
        logger.info(
            "In Label Studio, paste %s as the labelling config, and import %s.",
            self._config_path,
            self.path,
        )
