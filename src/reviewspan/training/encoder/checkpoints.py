"""Checkpoints that are whole or absent, and stopping on a signal or a loss that is not finite."""

import logging
import shutil
import signal
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from safetensors import SafetensorError
from safetensors.torch import load_file, save_file
from torch import Tensor
from transformers import TrainerCallback, TrainerControl, TrainerState, TrainingArguments

from reviewspan.modeling.errors import ReviewspanError
from reviewspan.training import processes
from reviewspan.training.encoder.trainer import CrfTrainer

logger = logging.getLogger(__name__)
_BEST_FILE = "best.safetensors"


@contextmanager
def writing(folder: Path) -> Iterator[None]:
    """Turn the ways in which libraries report a full disk into one message."""
    try:
        yield
    except (OSError, RuntimeError, SafetensorError) as error:
        shutil.rmtree(folder, ignore_errors=True)
        raise ReviewspanError(
            f"{folder}: cannot be written; is the disk full? ({str(error).splitlines()[0]}) "
            "The same command goes on from the last checkpoint"
        ) from None


class Checkpoints(TrainerCallback):
    def __init__(
        self, trainer: CrfTrainer, work: Path, minutes: float, best_weights: dict[str, Tensor]
    ) -> None:
        self.trainer, self.work, self.best_weights = trainer, work, best_weights
        self.interval = 60 * minutes
        self.saved_at = time.monotonic()
        self.signalled = self.stopping = False

    def train(self) -> None:
        """Train from the last whole checkpoint, or from the start."""
        self.trainer.add_callback(self)
        self.trainer.save_checkpoint = lambda: processes.on_main(self._save)
        with ExitStack() as stack:
            latest = self._fetch_latest(stack)
            if latest is not None:
                logger.info("Resuming from step %d.", _step(latest))
                if (latest / _BEST_FILE).is_file():
                    best = load_file(latest / _BEST_FILE)
                    # Copied, since a mapped file could not be deleted on Windows.
                    self.best_weights.update({name: best.pop(name).clone() for name in list(best)})
            if threading.current_thread() is threading.main_thread():
                for number in (signal.SIGINT, signal.SIGTERM):
                    stack.callback(signal.signal, number, signal.signal(number, self._on_signal))
            self.trainer.train(resume_from_checkpoint=str(latest) if latest else None)
        if not self._weights_are_finite():
            raise self._diverged()

    def on_step_end(
        self, args: TrainingArguments, state: TrainerState, control: TrainerControl, **_: Any
    ) -> None:
        due = time.monotonic() - self.saved_at >= self.interval and processes.is_main()
        votes = processes.from_all((not self.trainer.loss_was_finite, self.signalled, due))
        diverged, self.stopping, due = map(any, zip(*votes, strict=True))
        if diverged:
            raise self._diverged()
        # After the last step comes the model itself.
        unfinished = state.global_step < state.max_steps
        control.should_save = unfinished and (control.should_save or due or self.stopping)

    def on_epoch_end(
        self, args: TrainingArguments, state: TrainerState, control: TrainerControl, **_: Any
    ) -> None:
        control.should_save &= state.global_step < state.max_steps

    def on_save(
        self, args: TrainingArguments, state: TrainerState, control: TrainerControl, **_: Any
    ) -> None:
        self.saved_at = time.monotonic()
        if self.stopping:
            logger.info(
                "\nSaved at step %d. The same command goes on from there.", state.global_step
            )
            raise KeyboardInterrupt

    def _on_signal(self, *_: Any) -> None:
        self.signalled = True

    def _whole(self) -> list[Path]:
        return sorted(self.work.glob("checkpoint-*"), key=_step)

    def _save(self) -> None:
        trainer, scratch = self.trainer, self.work / "unfinished"
        target = self.work / f"checkpoint-{trainer.state.global_step}"
        if target.exists():
            return
        if not self._weights_are_finite():
            raise self._diverged()
        shutil.rmtree(scratch, ignore_errors=True)
        with writing(scratch):
            scratch.mkdir()
            save_file(trainer.model.state_dict(), scratch / "model.safetensors")
            if self.best_weights:
                save_file(self.best_weights, scratch / _BEST_FILE)
            trainer._save_optimizer_and_scheduler(str(scratch))
            trainer._save_scaler(str(scratch))
            trainer.state.save_to_json(str(scratch / "trainer_state.json"))
        scratch.rename(target)
        for old in self._whole()[: -(trainer.args.save_total_limit or 1)]:
            shutil.rmtree(old.rename(scratch))

    def _fetch_latest(self, stack: ExitStack) -> Path | None:
        """The newest checkpoint. Other machines, which may not share its disk, get a copy."""
        latest = processes.on_main(lambda: next(reversed(self._whole()), None))
        args = self.trainer.args
        elsewhere = args.process_index != args.local_process_index
        if latest is None or not any(processes.from_all(elsewhere)):
            return latest
        copy = Path(stack.enter_context(TemporaryDirectory()), latest.name)
        copy.mkdir()
        for file in processes.on_main(lambda: sorted(latest.iterdir())):
            content = processes.on_main(file.read_bytes)
            if elsewhere:
                (copy / file.name).write_bytes(content)
        return copy if elsewhere else latest

    def _weights_are_finite(self) -> bool:
        return all(weights.sum().isfinite() for weights in self.trainer.model.parameters())

    def _diverged(self) -> ReviewspanError:
        return ReviewspanError(
            f"the loss is no longer finite at step {self.trainer.state.global_step}; "
            "try a lower --learning_rate"
        )


def _step(checkpoint: Path) -> int:
    return int(checkpoint.name.rpartition("-")[2])
