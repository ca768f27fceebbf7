"""What happens around Trainer's steps: seeding, validating, keeping the best, and reporting."""

import sys
import time
from typing import Any

import numpy as np
import torch
from torch import Tensor
from transformers import TrainerCallback, TrainerControl, TrainerState, TrainingArguments

from reviewspan.data_prep.progress import progress_bar
from reviewspan.training.jobs import OnValidation
from reviewspan.training.tracking import Tracker


class Reseeding(TrainerCallback):
    """Seeds each epoch and step afresh, so a resumed run draws what an unbroken one would."""

    def on_epoch_begin(
        self, args: TrainingArguments, state: TrainerState, control: TrainerControl, **_: Any
    ) -> None:
        self._seed(args.seed, int(state.epoch or 0))  # the same order of examples in every process

    def on_step_begin(
        self, args: TrainingArguments, state: TrainerState, control: TrainerControl, **_: Any
    ) -> None:
        self._seed(args.seed, state.global_step, 1 + args.process_index)

    @staticmethod
    def _seed(*parts: int) -> None:
        torch.manual_seed(int(np.random.SeedSequence(parts).generate_state(1)[0]))


class Validating(TrainerCallback):
    """Validates before a step's checkpoint, not after, and holds the best weights so far."""

    def __init__(self, metric: str | None, on_validation: OnValidation | None) -> None:
        self.metric = metric
        self.on_validation = on_validation
        self.best_weights: dict[str, Tensor] = {}

    def on_step_end(
        self, args: TrainingArguments, state: TrainerState, control: TrainerControl, **_: Any
    ) -> None:
        last = state.global_step >= state.max_steps
        epoch_ends = args.eval_strategy == "epoch" and float(state.epoch).is_integer()
        if args.eval_strategy != "no" and (last or epoch_ends and state.epoch >= args.eval_delay):
            control.should_evaluate = True

    def on_epoch_end(
        self, args: TrainingArguments, state: TrainerState, control: TrainerControl, **_: Any
    ) -> None:
        control.should_evaluate = False

    def on_evaluate(
        self, args: TrainingArguments, state: TrainerState, control: TrainerControl, **more: Any
    ) -> None:
        scores = {name.removeprefix("eval_"): value for name, value in more["metrics"].items()}
        if self.metric:
            self._keep_if_best(scores[self.metric], state, more["model"])
        if self.on_validation:
            self.on_validation(state.global_step, scores)

    def _keep_if_best(self, score: float, state: TrainerState, model: torch.nn.Module) -> None:
        if state.best_metric is None or score >= state.best_metric:
            state.best_metric, state.best_global_step = score, state.global_step
            self.best_weights.clear()
            for name, weights in model.state_dict().items():
                self.best_weights[name] = weights.to("cpu", copy=True)


class Reporting(TrainerCallback):
    """One progress bar, a line for each validation, and every logged value to the tracker."""

    def __init__(self, tracker: Tracker) -> None:
        self.tracker = tracker

    def on_train_begin(
        self, args: TrainingArguments, state: TrainerState, control: TrainerControl, **_: Any
    ) -> None:
        self.bar = progress_bar(
            "steps",
            desc="Training",
            initial=state.global_step,
            total=state.max_steps,
            disable=args.disable_tqdm or not state.is_world_process_zero,
        )
        self.mark = (state.global_step, time.perf_counter())

    def on_step_end(
        self, args: TrainingArguments, state: TrainerState, control: TrainerControl, **_: Any
    ) -> None:
        self.bar.update()

    def on_log(
        self, args: TrainingArguments, state: TrainerState, control: TrainerControl, **more: Any
    ) -> None:
        logs = more["logs"] | {"global_step": state.global_step}
        (step, then), self.mark = self.mark, (state.global_step, time.perf_counter())
        if "loss" in logs:
            batch = args.train_batch_size * args.gradient_accumulation_steps * args.world_size
            logs["examples_per_second"] = (state.global_step - step) * batch / (self.mark[1] - then)
            self.bar.set_postfix_str(f"loss {logs['loss']:.3f}", refresh=False)
        if "eval_f1" in logs and not self.bar.disable:
            line = f"Epoch {state.epoch or 0:.3g}: validation"
            line += f" span F1 {100 * logs['eval_span_mean_f1']:.1f}"
            if "eval_triplet_f1" in logs:
                line += f", triplet F1 {100 * logs['eval_triplet_f1']:.1f}"
            self.bar.write(line, file=sys.stderr)
        self.tracker.log({_section(name): value for name, value in logs.items()})

    def close(self) -> None:
        if hasattr(self, "bar"):
            self.bar.close()


def _section(name: str) -> str:
    return name.replace("_", "/", 1) if name.startswith("eval_") else f"train/{name}"
