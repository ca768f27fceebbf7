"""Each trial's training flags, from the sweep file and the command line."""

import shlex
from collections.abc import Callable, Sequence
from typing import Any

from reviewspan.modeling.errors import FlagError
from reviewspan.sweep.plan import Plan
from reviewspan.sweep.space import Settings
from reviewspan.training.options import Options
from reviewspan.training.recipes import as_arguments

ParseOptions = Callable[[Sequence[str]], Options]

_DATA = ("dataset", "train_file", "validation_file", "test_file")
_READING = ("encoding", "label_map")
_REFUSED = {
    "output_dir": "give the sweep's own --output_dir on the command line",
    "overwrite": "give the sweep's own --overwrite on the command line",
    "push_to_hub": "upload the best model afterwards, with `reviewspan upload`",
    "score_test": "a sweep never scores the test split",
    "use_held_out": "the held-out reviews are what compares the trials",
}
# Last on the command line, so that they also win over a recipe.
_FORCED = ("--score_test=False", "--use_held_out=False", "--push_to_hub=False", "--overwrite=False")


class TrialFlags:
    """Refuses whatever can be seen to be wrong before the first trial starts."""

    def __init__(self, plan: Plan, typed: Sequence[str], parse: ParseOptions) -> None:
        self._parse = parse
        from_file, from_user = _by_name(plan.flags), _by_name(typed)
        if from_user.keys() & {"dataset", "train_file"}:
            # Otherwise the user's reviews would be joined to the file's dataset.
            from_file = {name: words for name, words in from_file.items() if name not in _DATA}
        self._fixed = from_file | from_user
        for name in (*self._fixed, *plan.parameters):
            if name in _REFUSED:
                raise FlagError(f"--{name} does not apply to a trial: {_REFUSED[name]}")
        for name in plan.parameters:
            if name in self._fixed:
                raise FlagError(f"--{name} is both given and swept in {plan.path}; drop one")
            if name in _DATA + _READING:
                raise FlagError(f"{plan.path}: {name} cannot vary: trials are scored on one split")

        self.first = {name: item.extremes()[0] for name, item in plan.parameters.items()}
        self.example = self.options(self.first)
        for name, parameter in plan.parameters.items():
            for value in parameter.extremes():
                try:
                    _trainer_flags(self.options(self.first | {name: value}))
                except FlagError as error:
                    raise FlagError(f"{plan.path}: {error}") from None

    def options(self, settings: Settings, *more: str) -> Options:
        fixed = [word for words in self._fixed.values() for word in words]
        return self._parse([*fixed, *as_arguments(settings), *_FORCED, *more])

    def recipe(self, settings: Settings) -> dict[str, Any]:
        """Every flag that shapes a trial's model, with the swept ones first."""
        options = self.options(settings)
        flags = options.shaping() | _trainer_flags(options)
        flags["use_held_out"] = self._parse([f"--recipe={options.recipe}"]).use_held_out
        if "max_train_reviews" in settings:
            flags["max_train_reviews"] = options.max_train_reviews
        ordered = {name: flags.get(name) for name in settings} | flags
        return {name: value for name, value in ordered.items() if value is not None}

    def data_flags(self) -> str:
        return shlex.join(word for name in _DATA + _READING for word in self._fixed.get(name, ()))


def _by_name(words: Sequence[str]) -> dict[str, list[str]]:
    """Each flag's words, its values included."""
    flags: dict[str, list[str]] = {}
    name = None
    for word in words:
        if word.startswith("--"):
            name = word[2:].partition("=")[0].replace("-", "_")
        if name is None:
            raise FlagError(f"unknown argument {word}")
        flags.setdefault(name, []).append(word)
    return flags


def _trainer_flags(options: Options) -> dict[str, Any]:
    if options.kind != "encoder":
        return {}
    from reviewspan.training.encoder.arguments import parse_trainer_flags, shaping_flags

    return shaping_flags(parse_trainer_flags(options))
