"""One sweep, from its plan to a finished folder. Trials run one after another, in this process."""

import json
import logging
import shlex
import time
from bisect import bisect_left
from dataclasses import asdict, dataclass
from pathlib import Path

from reviewspan.data_prep.extras import import_extra
from reviewspan.data_prep.outputs import locked
from reviewspan.data_prep.splits import Splits, load_splits
from reviewspan.modeling.errors import FlagError, ReviewspanError, suggestion
from reviewspan.sweep.flags import TrialFlags
from reviewspan.sweep.plan import Plan
from reviewspan.sweep.results import shown, trial_table, write_results
from reviewspan.sweep.search import next_trial, should_prune
from reviewspan.sweep.trials import SweepFolder, Trial, best_trial
from reviewspan.training.run import train
from reviewspan.training.run_folder import Identity, default_output, describe_data
from reviewspan.training.summary import Scores

logger = logging.getLogger(__name__)

# A trial that the system kills each time, as for lack of memory, must not block the sweep.
_MOST_DEATHS = 3


class _PrunedError(Exception):
    pass


class _NoSuchMeasureError(FlagError):
    """The fault of the sweep, and not of one trial."""


def run_sweep(
    plan: Plan,
    flags: TrialFlags,
    output_dir: Path | None = None,
    overwrite: bool = False,
    retry_failed: bool = False,
) -> str:
    """Run the sweep, or go on with it. Returns its closing words."""
    if plan.run_cap is None and plan.method != "grid":
        raise FlagError(
            f"{plan.path}: a {plan.method} search never ends by itself; set run_cap in the file, "
            "or pass --run_cap"
        )
    import_extra("matplotlib", "sweep")  # now, rather than after the last trial
    options = flags.example
    files = (options.train_file, options.validation_file, options.test_file)
    splits = load_splits(options.dataset, *files, options.reading)
    identity = _identity(plan, flags, splits)
    path = output_dir or default_output(splits.name, f"sweep-{plan.path.stem}", identity)
    del splits
    with locked(path.resolve()):
        sweep = _Sweep(plan, flags, SweepFolder(path, identity, overwrite))
        sweep.run(retry_failed)
        return sweep.conclude()


def _identity(plan: Plan, flags: TrialFlags, splits: Splits) -> Identity:
    """What must stay the same for trials to be comparable. The number of trials need not."""
    identity = flags.recipe(flags.first) | {
        "method": plan.method,
        "metric": asdict(plan.metric),
        "early_terminate": asdict(plan.pruning),
        "max_train_reviews": flags.example.max_train_reviews,
        "train data": describe_data(splits.train),
        "validation data": describe_data(splits.validation),
    }
    identity |= {name: asdict(parameter) for name, parameter in plan.parameters.items()}
    return json.loads(json.dumps(identity))  # as it will read back


@dataclass
class _Sweep:
    plan: Plan
    flags: TrialFlags
    folder: SweepFolder

    @property
    def best(self) -> Trial | None:
        return best_trial(self.folder.trials, self.plan.metric)

    def run(self, retry_failed: bool) -> None:
        trials = self.folder.trials
        if trials:
            logger.info("Going on with the %d trials in %s.", len(trials), self.folder.path)
        for trial in trials:
            if trial.state == "running":
                self._attempt(trial)
        self.folder.keep_only(self.best)
        # Where none has finished, the fault was likely in the set-up, and may be mended by now.
        if retry_failed or self.best is None:
            for index, trial in enumerate(trials):
                if trial.state == "failed":
                    trials[index] = Trial(trial.number, trial.settings, trial.draws)
                    self._attempt(trials[index])
        while not self._has_enough():
            new = next_trial(self.plan, trials, self.flags.example.seed)
            if new is None:
                break
            trials.append(new)
            self._attempt(new)

    def conclude(self) -> str:
        folder, best = self.folder, self.best
        if best is None:
            cause = next(trial.error for trial in folder.trials if trial.error)
            raise ReviewspanError(f"no trial finished; the first failure was: {cause}")
        write_results(self.plan, folder, best, self.flags.recipe(best.settings))
        model, plot, recipe = (
            shlex.quote(path.as_posix()) for path in (folder.model, folder.plot, folder.recipe)
        )
        return (
            f"\n{trial_table(self.plan, folder.trials, best)}\n\n"
            f"The best model is in {model}, and the plot in {plot}.\n"
            "To train with its settings, on all the data and with a test score:\n"
            f"  reviewspan train --recipe {recipe} {self.flags.data_flags()}".rstrip()
        )

    def _has_enough(self) -> bool:
        plan, best = self.plan, self.best
        if plan.run_cap is not None and len(self.folder.trials) >= plan.run_cap:
            return True
        if plan.target is None or best is None:
            return False
        return plan.metric.merit(best.score or 0) >= plan.metric.merit(plan.target)

    def _attempt(self, trial: Trial) -> None:
        settings = ", ".join(f"{name} {shown(value)}" for name, value in trial.settings.items())
        logger.info("\nTrial %d: %s", trial.number, settings)
        trial.unended_starts += 1
        self.folder.save()
        started = time.perf_counter()
        try:
            if trial.unended_starts > _MOST_DEATHS:
                raise ReviewspanError(f"it was killed {_MOST_DEATHS} times; is memory short?")
            trial.score, trial.state = self._train(trial), "finished"
        except _PrunedError:
            trial.score, trial.state = trial.curve[-1], "pruned"
        except _NoSuchMeasureError:
            # Nothing of such a sweep is worth keeping, and it would block the mended file.
            if self.best is None:
                self.folder.trials.clear()
            raise
        except Exception as error:  # whatever a library raises, the next trial may fare better
            cause = str(error) if isinstance(error, ReviewspanError) else repr(error)
            trial.error, trial.state = cause, "failed"
        finally:
            trial.unended_starts -= 1
            trial.seconds += time.perf_counter() - started
            self.folder.save()
        self.folder.keep_only(self.best)
        outcome = trial.error or f"eval/{self.plan.metric.name} {trial.score:.4f}"
        logger.info("Trial %d %s: %s", trial.number, trial.state, outcome)

    def _train(self, trial: Trial) -> float:
        def on_validation(step: int, scores: Scores) -> None:
            kept = bisect_left(trial.steps, step)  # a resumed trial may repeat some validations
            trial.curve[kept:], trial.steps[kept:] = [self._measure(scores)], [step]
            self.folder.save()
            if should_prune(self.plan, trial, self.folder.trials):
                raise _PrunedError

        name = f"{self.flags.example.run_name or self.folder.path.resolve().name}-{trial.number}"
        place = (f"--output_dir={self.folder.output_of(trial)}", f"--run_name={name}")
        summary = train(self.flags.options(trial.settings, *place), on_validation)
        assert summary is not None
        return self._measure(summary.scores.get("validation", {}))

    def _measure(self, scores: Scores) -> float:
        name = self.plan.metric.name
        if name not in scores:
            known = [f"eval/{key}" for key in scores]
            raise _NoSuchMeasureError(
                f"{self.plan.path}: metric: validation gives no eval/{name}"
                f"{suggestion(f'eval/{name}', known)}"
            )
        return scores[name]
