"""Which settings to try next, and which trials to stop early.

Both follow from the trials so far alone, so a resumed sweep does what an unbroken one would.
"""

import math
from collections.abc import Sequence
from typing import Any

from reviewspan.data_prep.extras import import_extra
from reviewspan.sweep.plan import Plan
from reviewspan.sweep.space import Settings
from reviewspan.sweep.trials import Trial

_RANDOM_STARTS = 5  # trials before `bayes` begins to follow the scores
_REDRAWS = 200  # after this many repeats in a row, the space counts as used up


def grid_size(plan: Plan) -> int:
    return math.prod(len(parameter.grid()) for parameter in plan.parameters.values())


def next_trial(plan: Plan, trials: Sequence[Trial], seed: int) -> Trial | None:
    """Settings that no trial has had, if any are left."""
    number = len(trials) + 1
    if plan.method == "grid":
        return Trial(number, _grid_point(plan, number - 1)) if number <= grid_size(plan) else None
    optuna = import_extra("optuna", "sweep")
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    space = {name: parameter.distribution(optuna) for name, parameter in plan.parameters.items()}
    for attempt in range(_REDRAWS):
        own_seed = hash((seed, number, attempt)) % 2**32  # a hash of numbers is the same each run
        if plan.method == "bayes" and attempt == 0:
            sampler = optuna.samplers.TPESampler(n_startup_trials=_RANDOM_STARTS, seed=own_seed)
            study = optuna.create_study(direction="maximize", sampler=sampler)
            study.add_trials(_for_optuna(optuna, plan, trial, space) for trial in trials)
        else:
            study = optuna.create_study(sampler=optuna.samplers.RandomSampler(own_seed))
        draws = study.ask(space).params
        settings = {name: item.value(draws[name]) for name, item in plan.parameters.items()}
        if all(trial.settings != settings for trial in trials):
            return Trial(number, settings, draws)
    return None


def should_prune(plan: Plan, trial: Trial, trials: Sequence[Trial]) -> bool:
    """W&B's Hyperband rule, which Optuna's is not: at a band, the best 1/eta of trials go on.

    Validations are counted rather than steps, whose number depends on the batch size.
    """
    band = len(trial.curve)
    # Where no trial has gone further, this may be the last validation, with nothing to save.
    if band not in plan.pruning.bands or all(len(other.curve) <= band for other in trials):
        return False
    merits = [plan.metric.merit(t.curve[band - 1]) for t in trials if len(t.curve) >= band]
    bar = sorted(merits, reverse=True)[int(len(merits) / plan.pruning.eta)]
    return plan.metric.merit(trial.curve[-1]) < bar


def _grid_point(plan: Plan, index: int) -> Settings:
    """The last parameter varies fastest."""
    point = {}
    for name, parameter in reversed(plan.parameters.items()):
        index, position = divmod(index, len(parameter.grid()))
        point[name] = parameter.grid()[position]
    return dict(reversed(point.items()))


def _for_optuna(optuna: Any, plan: Plan, trial: Trial, space: dict[str, Any]) -> Any:
    # A failed trial counts as pruned. Optuna would ignore it, and so go back to what diverges.
    finished, states = trial.state == "finished", optuna.trial.TrialState
    curve = [] if trial.state == "failed" else trial.curve
    return optuna.trial.create_trial(
        state=states.COMPLETE if finished else states.PRUNED,
        value=plan.metric.merit(trial.score or 0) if finished else None,
        params=trial.draws,
        distributions=space,
        intermediate_values=dict(enumerate(map(plan.metric.merit, curve))),
    )
