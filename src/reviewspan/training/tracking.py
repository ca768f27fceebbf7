"""Logging a run to Weights & Biases: online with a login, otherwise offline, and never asking."""

import logging
import os
from pathlib import Path
from typing import Any, Self

from reviewspan.training import processes
from reviewspan.training.options import Options
from reviewspan.training.run_folder import RunFolder
from reviewspan.training.summary import Scores

logger = logging.getLogger(__name__)


def with_headline(scores: Scores) -> Scores:
    """Add `f1`, the one measure by which checkpoints and sweep trials are compared."""
    return scores | {"f1": scores.get("triplet_f1", scores["span_mean_f1"])}


class Tracker:
    """A W&B run in the first process; elsewhere, and with `--report_to none`, nothing."""

    def __init__(self, options: Options, folder: RunFolder) -> None:
        self._wanted = "wandb" in options.report_to and processes.is_main()
        self._name = options.run_name or folder.output.name
        self._config = folder.identity | {"recipe": Path(options.recipe).stem}
        self._run: Any = None

    def __enter__(self) -> Self:
        if self._wanted:
            os.environ.setdefault("WANDB_ERROR_REPORTING", "false")
            self._run = self._start()
            self._run.define_metric("*", step_metric="train/global_step")
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        if self._run is None:
            return
        settings = self._run.settings
        self._run.finish(exit_code=int(kind is not None))
        if settings.mode == "offline":
            folder = os.path.relpath(settings.sync_dir)
            logger.info("W&B logged offline. To upload the run: wandb sync %s", folder)
        elif settings.mode == "online":
            logger.info("W&B: %s", settings.run_url)

    def log(self, values: dict[str, Any]) -> None:
        if self._run is not None:
            self._run.log(values)

    def log_table(self, name: str, rows: list[dict[str, str]]) -> None:
        if self._run is not None and rows:
            import wandb

            self.log({name: wandb.Table(list(rows[0]), [list(row.values()) for row in rows])})

    def _start(self) -> Any:
        import wandb

        def start(mode: Any) -> Any:
            # The console can hold review text, and the command line a token.
            private = wandb.Settings(
                console="off",
                x_disable_meta=True,
                disable_git=True,
                disable_code=True,
                silent=True,
                init_timeout=30,
            )
            project = os.environ.get("WANDB_PROJECT", "reviewspan")
            return wandb.init(
                project=project, name=self._name, config=self._config, mode=mode, settings=private
            )

        mode = os.environ.get("WANDB_MODE", "online")
        if mode != "online":
            return start(mode)
        try:
            if wandb.login(prompt=False):
                return start("online")
        except wandb.Error as error:
            logger.warning("W&B cannot log online (%s), so it logs offline.", error)
        return start("offline")
