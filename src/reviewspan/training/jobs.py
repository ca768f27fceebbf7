"""What a run needs from a kind of model, and the job that serves every baseline."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib import import_module
from typing import Any, Protocol

from reviewspan.data_prep.splits import Splits
from reviewspan.training import processes
from reviewspan.training.options import Options
from reviewspan.training.run_folder import RunFolder
from reviewspan.training.summary import Scores
from reviewspan.training.tracking import Tracker

OnValidation = Callable[[int, Scores], None]


class Job(Protocol):
    @property
    def device(self) -> str | None: ...

    def shaping(self) -> dict[str, Any]:
        """What, beyond `Options`, decides what the model becomes."""

    def on_main[T](self, action: Callable[[], T]) -> T:
        """Run `action` in the first process, and give every process its result."""

    def prepare(self, splits: Splits, folder: RunFolder) -> None:
        """Load what training needs, so that whatever is missing is found before it starts."""

    def fit(self, tracker: Tracker, on_validation: OnValidation | None) -> list[dict[str, Any]]:
        """Train, save into the run folder's `model`, and return the training log."""


class BaselineJob:
    """Trains in one process and without torch."""

    device = None

    def __init__(self, options: Options) -> None:
        self.options = options

    def shaping(self) -> dict[str, Any]:
        return {}

    def on_main[T](self, action: Callable[[], T]) -> T:
        return action()

    def prepare(self, splits: Splits, folder: RunFolder) -> None:
        self.reviews, self.folder = splits.train, folder.model

    def fit(self, tracker: Tracker, on_validation: OnValidation | None) -> list[dict[str, Any]]:
        kind = self.options.kind
        tagger = import_module(f"reviewspan.taggers.{kind}")
        tagger.fit(self.reviews, self.folder, **self.options.of_group(kind))
        return []


@contextmanager
def job_for(options: Options) -> Iterator[Job]:
    if options.kind != "encoder":
        if not processes.is_main():
            raise SystemExit(0)
        yield BaselineJob(options)
        return
    from reviewspan.training.encoder.job import EncoderJob

    try:
        job = EncoderJob(options)
        yield job
        if job.signalled:
            raise KeyboardInterrupt
    finally:
        processes.leave_group()
