"""What a sweep ends with: a table of its trials, a plot, and the best settings as a recipe."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import yaml

from reviewspan.data_prep.extras import import_extra
from reviewspan.data_prep.outputs import whole_file
from reviewspan.metrics.table import columns
from reviewspan.sweep.plan import Plan
from reviewspan.sweep.space import Choice, Parameter, Value
from reviewspan.sweep.trials import SweepFolder, Trial

_PANELS_IN_A_ROW = 3
_STYLES: dict[str, dict[str, Any]] = {
    "finished": {"color": "tab:blue", "marker": "o"},
    "pruned": {"color": "tab:gray", "marker": "o", "markerfacecolor": "none"},
    "failed": {"color": "tab:red", "marker": "x"},
    "best": {"color": "tab:orange", "marker": "*", "markersize": 13, "zorder": 3},
}


def shown(value: Value) -> str:
    return f"{value:.3g}" if isinstance(value, float) else str(value)


def trial_table(plan: Plan, trials: Sequence[Trial], best: Trial) -> str:
    rows = [["Trial", *plan.parameters, f"eval/{plan.metric.name}", "Seconds", "Result"]]
    for trial in trials:
        result: str = "best" if trial is best else trial.state
        if trial.state == "pruned":
            result = f"pruned at validation {len(trial.curve)}"
        settings = (shown(trial.settings[name]) for name in plan.parameters)
        score = "-" if trial.score is None else f"{trial.score:.4f}"
        rows.append([str(trial.number), *settings, score, f"{trial.seconds:.0f}", result])
    failures = [f"Trial {trial.number} failed: {trial.error}" for trial in trials if trial.error]
    return "\n".join([columns(rows), *failures])


def write_results(plan: Plan, folder: SweepFolder, best: Trial, recipe: dict[str, Any]) -> None:
    heading = f"# Trial {best.number} of a sweep: eval/{plan.metric.name} {best.score:.4f}.\n"
    texts = {
        folder.table: trial_table(plan, folder.trials, best) + "\n",
        folder.recipe: heading + yaml.safe_dump(recipe, sort_keys=False, allow_unicode=True),
    }
    for path, text in texts.items():
        with whole_file(path, overwrite=True) as partial:
            partial.write_text(text, encoding="utf-8")
    # A dollar sign in a value is not mathematics.
    with import_extra("matplotlib", "sweep").rc_context({"text.parse_math": False}):
        _plot(plan, folder.trials, best, folder.plot)


def _plot(plan: Plan, trials: Sequence[Trial], best: Trial, path: Path) -> None:
    """The score against each parameter, and each trial's course."""
    from matplotlib.figure import Figure
    from matplotlib.ticker import MaxNLocator

    groups: dict[str, list[Trial]] = {state: [] for state in _STYLES}
    for trial in trials:
        groups.get("best" if trial is best else trial.state, []).append(trial)
    has_curves = any(trial.curve for trial in trials)  # a baseline is validated only at its end
    count = len(plan.parameters) + has_curves
    width, height = min(count, _PANELS_IN_A_ROW), -(-count // _PANELS_IN_A_ROW)
    figure = Figure((3.6 * width + 1.2, 3.2 * height), layout="constrained")
    panels = [figure.add_subplot(height, width, index + 1) for index in range(count)]
    for panel, (name, parameter) in zip(panels, plan.parameters.items(), strict=False):
        _plot_parameter(panel, name, parameter, groups)
    if has_curves:
        for state, group in groups.items():
            for trial in group:
                panels[-1].plot(range(1, len(trial.curve) + 1), trial.curve, **_STYLES[state])
        panels[-1].set_xlabel("validation")
        panels[-1].xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    for panel in panels:
        panel.grid(alpha=0.3)
    figure.supylabel(f"eval/{plan.metric.name}", fontsize="medium")
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside right upper")
    with whole_file(path, overwrite=True) as partial:
        figure.savefig(partial, format="png", dpi=110)


def _plot_parameter(
    panel: Any, name: str, parameter: Parameter, groups: dict[str, list[Trial]]
) -> None:
    panel.set_xlabel(name)
    if isinstance(parameter, Choice):
        labels = list(map(shown, parameter.values))
        slant = {"rotation": 30, "ha": "right"} if len("".join(labels)) > 30 else {}
        panel.set_xticks(range(len(labels)), labels, **slant)
        panel.set_xlim(-0.5, len(labels) - 0.5)
    elif parameter.log:
        panel.set_xscale("log")
        panel.xaxis.set_major_formatter("{x:g}")
        panel.xaxis.set_minor_formatter("")
    for state, group in groups.items():
        if not group:
            continue
        places = [trial.settings[name] for trial in group]
        if isinstance(parameter, Choice):
            places = [parameter.values.index(place) for place in places]
        style = _STYLES[state] | {"linestyle": "none", "label": state}
        if state == "failed":  # with no score, these lie along the bottom edge
            style |= {"transform": panel.get_xaxis_transform(), "clip_on": False}
        panel.plot(places, [trial.score or 0 for trial in group], **style)
