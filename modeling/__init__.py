"""The record, the tagging loop and the model.

Saved models carry a copy of this folder for `trust_remote_code`, so it stays flat and imports its
siblings only as `from .labels import X`. Importing it does not import torch.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .collator import AuxiliaryLabelCollator
    from .config import BertCrfConfig
    from .examples import make_examples
    from .model import BertCrfForTokenClassification

__all__ = [
    "AuxiliaryLabelCollator",
    "BertCrfConfig",
    "BertCrfForTokenClassification",
    "make_examples",
]
_HOMES = dict(zip(__all__, ["collator", "config", "model", "examples"], strict=True))


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f".{_HOMES[name]}", __name__), name)
