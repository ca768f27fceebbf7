"""Reading a sweep file in W&B's format."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count, takewhile
from pathlib import Path, PureWindowsPath

import yaml

from reviewspan.modeling.errors import FlagError
from reviewspan.sweep.sections import Section
from reviewspan.sweep.space import Choice, Parameter, read_parameter

_KEYS = ("program", "command", "method", "metric", "parameters", "early_terminate", "run_cap")
_LABELS = ("name", "description", "project", "entity")  # these only place a sweep in W&B's pages
_PROGRAM = "train.py"
_LAST_BAND = 100_000


@dataclass(frozen=True)
class Metric:
    name: str = "f1"  # a key of the validation scores
    maximize: bool = True

    def merit(self, score: float) -> float:
        """The score, turned so that more is better."""
        return score if self.maximize else -score


@dataclass(frozen=True)
class Pruning:
    bands: Sequence[int] = ()  # the validations, counted from 1, at which a trial may be stopped
    eta: float = 3


@dataclass(frozen=True)
class Plan:
    path: Path
    method: str
    metric: Metric
    target: float | None
    parameters: dict[str, Parameter]  # those that vary
    flags: Sequence[str]  # what every trial gets
    pruning: Pruning
    run_cap: int | None


def read_plan(path: Path) -> Plan:
    try:
        file = Section(str(path), yaml.safe_load(path.read_bytes()))
    except yaml.YAMLError as error:
        raise FlagError(f"{path}: not valid YAML: {' '.join(str(error).split())}") from None
    file.allow(*_KEYS, *_LABELS)
    if "program" in file and not _is_program(file["program"]):
        file.fail(f"the program is {file['program']}, but only {_PROGRAM} can be swept")
    method = file.choice("method", ("grid", "random", "bayes"))
    flags = _command_flags(file) if "command" in file else []
    listed, parameters = file.section("parameters"), {}
    for key in listed.content:
        parameter = read_parameter(listed.section(key), for_grid=method == "grid")
        name = str(key).replace("-", "_")
        if isinstance(parameter, Choice) and len(parameter.values) == 1:
            flags.append(f"--{name}={parameter.values[0]}")
        else:
            parameters[name] = parameter
    if not parameters:
        listed.fail("none of them has more than one value, so there is nothing to search")
    metric, target = _metric(file.section("metric")) if "metric" in file else (Metric(), None)
    pruning = _pruning(file.section("early_terminate")) if "early_terminate" in file else Pruning()
    run_cap = file.whole_number("run_cap", above=0) if "run_cap" in file else None
    return Plan(path, method, metric, target, parameters, flags, pruning, run_cap)


def _is_program(word: object) -> bool:
    return word == "${program}" or PureWindowsPath(str(word)).name == _PROGRAM


def _command_flags(file: Section) -> list[str]:
    """The flags after the program. The launcher before it is for `wandb agent` alone."""
    command = file["command"]
    if not isinstance(command, list) or not any(map(_is_program, command)):
        file.fail("command must be a list of words, with ${program} among them")
    start = 1 + next(index for index, word in enumerate(command) if _is_program(word))
    words = [str(word) for word in command[start:]]
    flags = [word for word in words if word != "${args}"]
    for word in flags:
        if "${" in word:
            file.fail(f"command: {word} is not supported; the only macro for flags is ${{args}}")
    if flags == words:
        file.fail("command: without ${args} after ${program}, no trial would get its settings")
    return flags


def _metric(section: Section) -> tuple[Metric, float | None]:
    section.allow("name", "goal", "target")
    name = str(section["name"])
    if not name.startswith("eval/"):
        section.fail(f"{name} is not a validation measure, such as eval/f1")
    # Not optional: W&B would minimize, which for an F1 is never meant.
    maximize = section.choice("goal", ("maximize", "minimize")) == "maximize"
    target = section.number("target") if "target" in section else None
    return Metric(name.removeprefix("eval/"), maximize), target


def _pruning(section: Section) -> Pruning:
    section.allow("type", "eta", *(("max_iter", "s") if "max_iter" in section else ("min_iter",)))
    section.choice("type", ("hyperband",))
    eta = section.number("eta", above=1) if "eta" in section else Pruning.eta
    if "max_iter" in section:
        top, most = section.whole_number("max_iter", above=0), section.whole_number("s", above=0)
        bands = takewhile(lambda band: band >= 1, (top / eta**n for n in range(1, most + 1)))
    else:
        first = section.whole_number("min_iter", above=0)
        bands = takewhile(lambda band: band < _LAST_BAND, (first * eta**n for n in count()))
    return Pruning(sorted(set(map(int, bands))), eta)
