"""`reviewspan train`."""

import argparse
from collections.abc import Sequence
from typing import Any, get_args

from reviewspan.cli.data_flags import add_read_flags, read_options
from reviewspan.cli.parsing import Parser
from reviewspan.training.options import Options, flag_fields
from reviewspan.training.recipes import LENGTH_FLAGS, as_arguments, load_recipe, recipe_names


def main(argv: Sequence[str]) -> int:
    options = parse_options(argv)
    from reviewspan.training.processes import is_main
    from reviewspan.training.run import train
    from reviewspan.training.summary import closing_words

    if pushing := options.push_to_hub and is_main():
        from reviewspan.hub.upload import check_access, upload_model

        repo = str(options.hub_model_id)
        check_access(repo, public=options.public, token=options.hub_token)
    if summary := train(options):
        if pushing:
            upload_model(summary.folder, repo, public=options.public, token=options.hub_token)
        print(closing_words(summary))
    return 0


def parse_options(argv: Sequence[str]) -> Options:
    """The command line's flags over the recipe's."""
    parser = _parser()
    typed, for_trainer = parser.parse_known(argv)
    recipe = load_recipe(typed.recipe)
    if {
        word.partition("=")[0].lstrip("-").replace("-", "_") for word in for_trainer
    } & LENGTH_FLAGS:
        recipe.pop("min_steps", None)
    args, for_trainer = parser.parse_known([*as_arguments(recipe), *argv])
    return Options(
        **{item.name: getattr(args, item.name) for item in flag_fields()},
        reading=read_options(args),
        trainer_arguments=for_trainer,
        recipe_keys=list(recipe),
    )


def _parser() -> Parser:
    parser = Parser("train")
    parser.epilog = (
        f"Recipes: {', '.join(recipe_names())}. Any other flag goes to transformers' "
        "TrainingArguments, such as --learning_rate, --num_train_epochs or --bf16."
    )
    groups: dict[str, Any] = {}
    for item in flag_fields():
        rules = {key: value for key, value in item.metadata.items() if key != "least"}
        name = rules.pop("group")
        if name not in groups:
            groups[name] = parser.add_argument_group(name)
        kind = (get_args(item.type) or [item.type])[0]
        if kind is bool:
            rules.update(type=_truth, nargs="?", const=True, metavar="BOOL")
        elif "choices" not in rules:
            rules.update(type=kind, metavar={str: "NAME", int: "N", float: "X"}[kind])
        default = list(item.default) if "action" in rules else item.default
        groups[name].add_argument(f"--{item.name}", default=default, **rules)
    add_read_flags(groups["data"])
    return parser


def _truth(word: str) -> bool:
    if word.lower() not in ("true", "yes", "1", "false", "no", "0"):
        raise argparse.ArgumentTypeError(f"{word!r} is neither true nor false")
    return word.lower() in ("true", "yes", "1")
