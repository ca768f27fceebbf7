"""The papers' rows that need no neural network. `python benchmarks/baseline_rows.py` prints them.

Each row is trained by the baseline's `fit`, run by `Extractor` and scored as `reviewspan score`
does. A finished row is kept in runs/papers/NAME.json and is not run again.
"""

import json
import time
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from reviewspan import Extractor, Review
from reviewspan.data_prep.corpora import fetch
from reviewspan.data_prep.formats import read_labelled
from reviewspan.data_prep.outputs import whole_file
from reviewspan.data_prep.splits import load_splits, load_test
from reviewspan.metrics.alignment import line_up
from reviewspan.metrics.analysis import analyse
from reviewspan.metrics.bootstrap import paired_test
from reviewspan.metrics.counts import Counts, span_counts
from reviewspan.metrics.seen import Seen
from reviewspan.metrics.table import columns, percent
from reviewspan.taggers.folders import read_json
from reviewspan.taggers.nilc.columns import FEATURES

RESULTS = Path("runs/papers")
FEATURE_ROWS = ("Word + POS", "+ Chunk", "+ NE", "+ SRL", "+ Frame")
MEASURES = ("precision", "recall", "f1")

Result = dict[str, Any]


@dataclass(frozen=True)
class Row:
    dataset: str
    kind: str
    features: tuple[str, ...] = ()
    authors_columns: bool = False

    @property
    def name(self) -> str:
        source = ["columns"] if self.authors_columns else []
        return "-".join([self.dataset, self.kind, *source, *self.features[-1:]])

    @property
    def system(self) -> str:
        """What the paper calls this row."""
        return FEATURE_ROWS[len(self.features) - 2] if self.features else self.kind


def baseline_rows(folder: Path = RESULTS) -> dict[str, Result]:
    """Every row by name, such as "airy-argmax" or "semeval14-laptops-nilc-columns-frame".

    A row has `dataset`, `system`, `authors_columns`, `train_cpu_seconds` and `scores`, which is
    what `reviewspan score --json` prints. A feature row after the first also has paired bootstrap
    tests of precision, recall and F1: `against_previous` and `against_first`.
    """
    results = {row.name: _result(row, folder) for row in _rows()}
    for row in _rows():
        if len(row.features) > 2:
            for key, count in (("against_previous", -1), ("against_first", 2)):
                other = Row(row.dataset, row.kind, row.features[:count], row.authors_columns)
                counts = ([Counts(*c) for c in results[r.name]["counts"]] for r in (row, other))
                results[row.name][key] = paired_test(*counts)
    return results


def _rows() -> Iterator[Row]:
    feature_sets = [FEATURES[:count] for count in range(2, len(FEATURES) + 1)]
    yield Row("airy", "argmax")
    for dataset in ("semeval14-laptops", "semeval14-restaurants"):
        yield Row(dataset, "dictionary")
        yield from (Row(dataset, "nilc", features) for features in feature_sets)
    yield from (Row("semeval14-laptops", "nilc", features, True) for features in feature_sets)


def _result(row: Row, folder: Path) -> Result:
    path = folder / f"{row.name}.json"
    if not path.exists():
        with whole_file(path) as partial:
            partial.write_text(json.dumps(_run(row)), encoding="utf-8")
    return read_json(path)


def _run(row: Row) -> Result:
    train, texts, gold = _data(row.dataset, row.authors_columns)
    options = {"features": ",".join(row.features)} if row.features else {}
    fit = import_module(f"reviewspan.taggers.{row.kind}").fit
    with TemporaryDirectory() as model:
        started = time.process_time()
        fit(train, Path(model), **options)
        seconds = time.process_time() - started
        predicted = line_up(gold, list(Extractor.from_pretrained(model).extract_many(texts)))
    return {
        "dataset": row.dataset,
        "system": row.system,
        "authors_columns": row.authors_columns,
        "train_cpu_seconds": seconds,
        "scores": analyse(gold, predicted, Seen.of(train)),
        "counts": [span_counts(*both) for both in zip(gold, predicted, strict=True)],
    }


@cache
def _data(dataset: str, authors_columns: bool) -> tuple[list[Review], list[Review], list[Review]]:
    """The reviews to train on, those to tag, and their gold."""
    if authors_columns:
        train, test = (read_labelled(fetch(f"nilc/laptops-{p}.data")) for p in ("train", "test"))
        return train, test, load_test(dataset)
    splits = load_splits(dataset)
    # As in the papers: SemEval's whole training file, but only Airy's first 3,000 reviews.
    train = splits.train + splits.validation if splits.held_out else splits.train
    return train, splits.test, splits.test


def main() -> None:
    table = [["", "P", "R", "F1", "CPU s", "P change (p)", "R change (p)", "F1 change (p)"]]
    for name, row in baseline_rows().items():
        tests = row.get("against_previous", {}).values()
        changes = [f"{100 * test['difference']:+.2f} ({test['p_value']:.3f})" for test in tests]
        scores = [percent(row["scores"][f"span_{measure}"]) for measure in MEASURES]
        table.append([name, *scores, f"{row['train_cpu_seconds']:.1f}", *(changes or [""] * 3)])
    print(columns(table))
    print("A change is against the row above, with the p-value of a paired bootstrap test.")


if __name__ == "__main__":
    main()
