"""Recipes: YAML files of flags that say how to train."""

import json
from pathlib import Path
from typing import Any

import yaml

from reviewspan.modeling.errors import FlagError, suggestion

SHIPPED = Path(__file__).parents[1] / "recipes"
_NOT_FOR_RECIPES = {"dataset", "train_file", "validation_file", "test_file", "hub_token"}
LENGTH_FLAGS = {"num_train_epochs", "max_steps"}


def recipe_names() -> list[str]:
    return sorted(path.stem for path in SHIPPED.glob("*.yaml"))


def load_recipe(name: str, _descendants: tuple[Path, ...] = ()) -> dict[str, Any]:
    """A recipe's flags, over those of the recipe that its `recipe` key names.

    A user's own file starts from `default` unless it names another recipe or a `kind`.
    """
    shipped = name in recipe_names()
    path = SHIPPED / f"{name}.yaml" if shipped else Path(name)
    if not path.is_file():
        raise FlagError(
            f"--recipe {name}: neither a file nor one of {', '.join(recipe_names())}"
            f"{suggestion(name, recipe_names())}"
        )
    if path.resolve() in _descendants:
        raise FlagError(f"{path}: the recipe starts from itself")
    flags = _read(path)
    base = flags.pop("recipe", None if shipped or "kind" in flags else "default")
    inherited = {} if base is None else load_recipe(str(base), (*_descendants, path.resolve()))
    if flags.keys() & LENGTH_FLAGS:
        inherited.pop("min_steps", None)
    return inherited | flags


def as_arguments(flags: dict[str, Any]) -> list[str]:
    """Flags as a command line would spell them."""
    arguments = []
    for key, value in flags.items():
        if isinstance(value, dict):
            arguments.append(f"--{key}={json.dumps(value)}")
        elif isinstance(value, list):
            arguments += [f"--{key}", *map(str, value)]
        elif value is not None:
            arguments.append(f"--{key}={value}")
    return arguments


def _read(path: Path) -> dict[str, Any]:
    try:
        content = yaml.safe_load(path.read_bytes())
    except yaml.YAMLError as error:
        raise FlagError(f"{path}: not valid YAML: {' '.join(str(error).split())}") from None
    if not isinstance(content, dict):
        raise FlagError(f"{path}: a recipe is lines of the form `flag: value`")
    flags = {str(key).replace("-", "_"): value for key, value in content.items()}
    if misplaced := flags.keys() & _NOT_FOR_RECIPES:
        raise FlagError(
            f"{path}: a recipe says only how to train; give --{min(misplaced)} on the command line"
        )
    return flags
