"""A sweep's folder: the record of its trials, and the best one's model."""

import shutil
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Literal

from reviewspan.data_prep.outputs import whole_file
from reviewspan.modeling.errors import ReviewspanError
from reviewspan.sweep.plan import Metric
from reviewspan.sweep.space import Settings
from reviewspan.taggers.folders import read_json, write_json
from reviewspan.training.run_folder import Identity


@dataclass
class Trial:
    number: int
    settings: Settings
    draws: dict[str, float] = field(default_factory=dict)  # the settings as Optuna drew them
    state: Literal["running", "finished", "pruned", "failed"] = "running"
    score: float | None = None  # of the saved model, or at the validation that pruned it
    steps: list[int] = field(default_factory=list)  # when it was validated
    curve: list[float] = field(default_factory=list)  # and what it scored there
    seconds: float = 0.0
    error: str | None = None
    unended_starts: int = 0  # how often the process has died in this trial


def best_trial(trials: Sequence[Trial], metric: Metric) -> Trial | None:
    finished = (trial for trial in trials if trial.state == "finished")
    return max(finished, key=lambda trial: metric.merit(trial.score or 0), default=None)


class SweepFolder:
    def __init__(self, path: Path, identity: Identity, overwrite: bool) -> None:
        self.path, self.identity = path, identity
        self.record = path / "sweep.json"
        self.work = path / "trials"
        self.model = path / "best"
        self.recipe = path / "best.yaml"
        self.table = path / "trials.txt"
        self.plot = path / "trials.png"
        self.trials: list[Trial] = []
        if not self.record.is_file():
            # Hidden files do not count: a kill during the first save leaves its lock behind.
            if path.is_file() or any(path.glob("[!.]*")):
                raise ReviewspanError(
                    f"{path}: exists, and is not a sweep; choose another --output_dir"
                )
        elif overwrite:
            self.save()
        else:
            self._resume()
        if not self.trials:
            for folder in (self.model, self.work):
                shutil.rmtree(folder, ignore_errors=True)
            for file in (self.recipe, self.table, self.plot):
                file.unlink(missing_ok=True)

    def save(self) -> None:
        content = {"identity": self.identity, "trials": list(map(asdict, self.trials))}
        with whole_file(self.record, overwrite=True) as partial:
            write_json(partial, content)

    def output_of(self, trial: Trial) -> Path:
        return self.work / str(trial.number)

    def keep_only(self, best: Trial | None) -> None:
        """Delete every other model. After a kill in here, a second call finishes the job."""
        if best is not None and self.output_of(best).is_dir():
            if self.model.exists():
                self.model.rename(self.work / "beaten")
            self.output_of(best).rename(self.model)
        shutil.rmtree(self.work, ignore_errors=True)

    def _resume(self) -> None:
        content = read_json(self.record)
        was, now = content["identity"], self.identity
        changed = sorted(key for key in was | now if was.get(key) != now.get(key))
        if changed and content["trials"]:
            changes = (f"{key}: {was.get(key)}, now {now.get(key)}" for key in changed)
            raise ReviewspanError(
                f"{self.path}: holds a different sweep ({'; '.join(changes)}). "
                "Choose another --output_dir, or pass --overwrite to start it afresh"
            )
        self.trials = [Trial(**fields) for fields in content["trials"]]
