"""Taggers turn texts into records. A model folder's `config.json` names its kind."""

import os
from collections.abc import Sequence
from importlib import import_module
from typing import Protocol

from reviewspan.modeling.errors import ReviewspanError
from reviewspan.modeling.record import Review
from reviewspan.taggers.folders import find_folder, read_config

# Each kind is a module here with `load(folder, device)`. A baseline's module also has
# `fit(reviews, folder, **options)`, which trains it and saves it into the folder.
NEURAL_KINDS = ("encoder", "onnx", "student")
BASELINE_KINDS = ("argmax", "dictionary", "nilc")
KINDS = NEURAL_KINDS + BASELINE_KINDS


class Tagger(Protocol):
    @property
    def labels(self) -> Sequence[str]:
        """The term labels that it can give."""

    def tag(self, reviews: Sequence[Review]) -> list[Review]:
        """The same reviews, in order, with `terms` and `pairs` replaced by the model's."""


def load_tagger(model: str | os.PathLike[str], device: str | None = None) -> Tagger:
    """Load a folder or Hub id, importing only what its kind needs."""
    folder = find_folder(model)
    kind = read_config(folder)["kind"]
    if kind not in KINDS:
        raise ReviewspanError(f"{model}: unknown kind of model {kind!r}; upgrade reviewspan")
    return import_module(f"{__name__}.{kind}").load(folder, device)
