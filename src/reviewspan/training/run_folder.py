"""Where a run works, and how a rerun knows that it is the same run.

A run works in `OUTPUT.partial`, and its model becomes `OUTPUT` only when it is whole.
"""

import hashlib
import json
import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import regex

from reviewspan.data_prep.outputs import whole_file
from reviewspan.modeling.errors import ReviewspanError
from reviewspan.modeling.record import Review
from reviewspan.taggers.folders import read_json, write_json

SUMMARY_FILE = "training.json"
Identity = dict[str, Any]  # the flags and the data that decide what the model becomes


def describe_data(reviews: Sequence[Review]) -> str:
    digest = hashlib.sha256()
    for review in reviews:
        record = {key: value for key, value in review.to_dict().items() if key != "meta"}
        digest.update(json.dumps(record).encode())
    return f"{len(reviews)} reviews, digest {digest.hexdigest()[:12]}"


def default_output(data_name: str, recipe: str, identity: Identity) -> Path:
    digest = hashlib.sha256(json.dumps(identity, sort_keys=True).encode()).hexdigest()
    name = regex.sub(r"[^\w+-]+", "-", f"{data_name[:60]}-{Path(recipe).stem[:30]}")
    return Path("runs", f"{name}-{digest[:8]}")


@dataclass(frozen=True)
class RunFolder:
    output: Path
    identity: Identity

    @property
    def work(self) -> Path:
        return self.output.with_name(f"{self.output.name}.partial")

    @property
    def model(self) -> Path:
        return self.work / "model"

    def begin(self, overwrite: bool) -> bool:
        """Make the folder ready to work in. False if this very run has already finished."""
        if self.output.exists() and (self.output.is_file() or any(self.output.iterdir())):
            if not (self.output / SUMMARY_FILE).is_file():
                raise ReviewspanError(
                    f"{self.output}: exists, and is not a model; choose another --output_dir"
                )
            if not overwrite:
                self._require_same(self.output, read_json(self.output / SUMMARY_FILE)["identity"])
                return False
        record = self.work / "identity.json"
        if record.is_file():
            if not overwrite:
                self._require_same(self.work, read_json(record))
            elif read_json(record) != self.identity:
                shutil.rmtree(self.work)
        elif any(self.work.glob("[!.]*")):
            raise ReviewspanError(f"{self.work}: is in the way; choose another --output_dir")
        with whole_file(record, overwrite=True) as partial:
            write_json(partial, self.identity)
        shutil.rmtree(self.model, ignore_errors=True)
        self.model.mkdir()
        return True

    def finish(self) -> None:
        if self.output.exists():
            shutil.rmtree(self.work / "replaced", ignore_errors=True)
            self.output.rename(self.work / "replaced")
        self.model.rename(self.output)
        shutil.rmtree(self.work)

    def abandon_if_unused(self) -> None:
        """A run that failed before its first checkpoint must not stand in the next one's way."""
        if not any(self.work.glob("checkpoint-*")):
            shutil.rmtree(self.work, ignore_errors=True)

    def _require_same(self, folder: Path, earlier: Identity) -> None:
        differences = [
            f"{key} was {earlier.get(key, 'unset')} and is now {self.identity.get(key, 'unset')}"
            for key in sorted(earlier.keys() | self.identity.keys())
            if earlier.get(key) != self.identity.get(key)
        ]
        if differences:
            raise ReviewspanError(
                f"{folder}: holds a different run ({'; '.join(differences)}). "
                "Choose another --output_dir, or pass --overwrite to replace it"
            )
