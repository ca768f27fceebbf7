"""What may be said in public of how a model was trained. `training.json` holds more than that."""

import logging
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from reviewspan.data_prep.corpora import CORPORA
from reviewspan.data_prep.splits import load_splits
from reviewspan.modeling.errors import ReviewspanError
from reviewspan.taggers.folders import TOKENIZER_CONFIG_FILE, read_json
from reviewspan.training.recipes import recipe_names
from reviewspan.training.run_folder import SUMMARY_FILE, describe_data
from reviewspan.training.summary import Scores, Summary

logger = logging.getLogger(__name__)

# Any other flag that takes text might hold a path or a name.
_PUBLIC_TEXT = {"kind", "head", "features", "lr_scheduler_type", "optim", "metric_for_best_model"}


@dataclass(frozen=True)
class Provenance:
    """All empty for a model that was saved by the user's own script."""

    base_model: str | None = None
    dataset: str | None = None
    own_data: bool = False
    train_reviews: int | None = None
    settings: dict[str, Any] = field(default_factory=dict)
    scores: dict[str, Scores] = field(default_factory=dict)  # by split
    public_splits: frozenset[str] = frozenset()  # the scored splits that are the dataset's own


def read_provenance(folder: Path) -> Provenance:
    if not (folder / SUMMARY_FILE).is_file():
        return Provenance()
    summary = Summary.load(folder)
    dataset = summary.dataset if summary.dataset in CORPORA else None
    settings: dict[str, Any] = (
        {"recipe": summary.recipe} if summary.recipe in recipe_names() else {}
    )
    for name, value in summary.identity.items():
        if isinstance(value, int | float) or (name in _PUBLIC_TEXT and value):
            settings[name] = value
    # The sample's reviews are invented, so a score on them says nothing of real ones.
    scores = {} if dataset == "sample" else summary.scores
    return Provenance(
        _base_model(folder, summary),
        dataset,
        summary.own_data,
        summary.train_reviews,
        settings,
        scores,
        _public_splits(dataset, summary) if dataset and scores else frozenset(),
    )


def _base_model(folder: Path, summary: Summary) -> str | None:
    """The encoder's Hub id. `models/bert` may be one or a path; the tokenizer recorded which."""
    name = summary.identity.get("model_name_or_path")
    from_hub = name and read_json(folder / TOKENIZER_CONFIG_FILE).get("is_local") is False
    return name if from_hub else None


def _public_splits(dataset: str, summary: Summary) -> frozenset[str]:
    """A run on a named dataset may still have been scored on the user's files."""
    try:
        splits = load_splits(dataset)
    except ReviewspanError as error:
        logger.warning("The card cannot say that its scores are on %s: %s", dataset, error)
        return frozenset()
    return frozenset(
        part
        for part in summary.scores
        if describe_data(getattr(splits, part)) == summary.identity[f"{part} data"]
    )
