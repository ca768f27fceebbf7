"""Our own training flags. All other flags belong to transformers' `TrainingArguments`."""

from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from typing import Any

from reviewspan.data_prep.formats import ReadOptions
from reviewspan.modeling.errors import FlagError
from reviewspan.modeling.settings import HEADS, MIN_WINDOW, Settings
from reviewspan.taggers import BASELINE_KINDS, KINDS

# The groups of flags that decide what the model becomes. A run resumes only if these are the same.
_SHAPING = ("model", "encoder", "nilc")


def _flag(group: str, default: Any, help: str, **parsing: Any) -> Any:
    return field(default=default, metadata={"group": group, "help": help, **parsing})


@dataclass(frozen=True)
class Options:
    dataset: str | None = _flag("data", None, "a named dataset; `sample` if no data is given")
    train_file: Sequence[str] = _flag(
        "data", (), "labelled reviews; of several files, the later wins a text", action="append"
    )
    validation_file: str | None = _flag("data", None, "without one, part of the rest is held out")
    test_file: str | None = _flag("data", None, "scored once, at the end")
    max_train_reviews: int | None = _flag("data", None, "train on a fixed subset", least=1)
    score_test: bool = _flag("data", True, "score the test split at the end")

    recipe: str = _flag("run", "default", "a shipped recipe or a YAML file of flags")
    output_dir: str | None = _flag("run", None, "by default a folder of its own under runs/")
    overwrite: bool = _flag("run", False, "replace a different model or run in --output_dir")
    checkpoint_minutes: float = _flag("run", 3.0, "how often to save, for resuming", least=0)
    report_to: Sequence[str] = _flag("run", ("wandb",), "trackers, or `none`", nargs="+")
    run_name: str | None = _flag("run", None, "the run's name in W&B")
    log_errors: int = _flag("run", 0, "log this many wrong reviews, with their text, to W&B")

    kind: str = _flag("model", "encoder", "the kind of model", choices=("encoder", *BASELINE_KINDS))
    seed: int = _flag("model", 42, "the same seed gives the same model", least=0)
    use_held_out: bool = _flag("model", False, "also train on the reviews that were held out")
    features: str = _flag("nilc", "word,pos", "any of word,pos,chunk,ne,srl,frame")

    model_name_or_path: str | None = _flag("encoder", None, "an encoder, or a reviewspan model")
    head: str = _flag("encoder", Settings.head, "what decodes the tags", choices=HEADS)
    window: int = _flag("encoder", Settings.window, "subwords seen at once", least=MIN_WINDOW)
    lowercase: bool | None = _flag("encoder", None, "by default, if the training text is")
    pairs: bool = _flag("encoder", True, "learn pairs when the data has them")
    dropout: float | None = _flag("encoder", None, "replaces every dropout rate", least=0)
    crf_learning_rate: float | None = _flag("encoder", None, "or --learning_rate", least=0)
    head_learning_rate: float | None = _flag("encoder", None, "or --learning_rate", least=0)
    min_steps: int = _flag("encoder", 0, "add epochs on small data to reach this many", least=0)
    load_best_model_at_end: bool = _flag("encoder", True, "keep the best by validation")
    metric_for_best_model: str = _flag("encoder", "f1", "f1 is triplet_f1, or span_mean_f1")
    drop_unsure_terms: bool = _flag("encoder", False, "set the score that a term needs, for F1")

    push_to_hub: bool = _flag("hub", False, "upload the finished model")
    hub_model_id: str | None = _flag("hub", None, "the repo, as OWNER/NAME")
    hub_token: str | None = _flag("hub", None, "by default the token of `hf auth login`")
    public: bool = _flag("hub", False, "make a public repo, or push into one")

    reading: ReadOptions = field(default_factory=ReadOptions)
    trainer_arguments: Sequence[str] = ()  # the recipe's, and then the command line's
    recipe_keys: Sequence[str] = ()

    def __post_init__(self) -> None:
        for item in flag_fields():
            value, rules = getattr(self, item.name), item.metadata
            if value is not None and "least" in rules and not value >= rules["least"]:
                raise FlagError(f"--{item.name} is {value}; it must be {rules['least']} or more")
            if rules["group"] in KINDS and rules["group"] != self.kind and value != item.default:
                raise FlagError(f"--{item.name} does not apply to the {self.kind} kind of model")
        if self.kind != "encoder" and self.trainer_arguments:
            flag = self.trainer_arguments[0].partition("=")[0]
            raise FlagError(f"{flag} does not apply to the {self.kind} kind of model")
        if self.kind == "encoder" and not self.model_name_or_path:
            raise FlagError("--model_name_or_path is needed: the recipe names no encoder")
        if self.push_to_hub and not self.hub_model_id:
            raise FlagError("--push_to_hub needs --hub_model_id OWNER/NAME")
        if self.dropout is not None and self.dropout >= 1:
            raise FlagError(f"--dropout is {self.dropout}; it must be under 1")

    def of_group(self, *groups: str) -> dict[str, Any]:
        names = (item.name for item in flag_fields() if item.metadata["group"] in groups)
        return {name: getattr(self, name) for name in names}

    def shaping(self) -> dict[str, Any]:
        return self.of_group(*(g for g in _SHAPING if g == self.kind or g not in KINDS))


def flag_fields() -> list[Any]:
    return [item for item in fields(Options) if item.metadata]
