"""What the tagging loop must know about a model. `config.json` holds these as its own keys."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Any, Self

HEADS = ("auxiliary", "first-subword", "softmax")
MIN_WINDOW = 10


@dataclass(frozen=True)
class Settings:
    term_labels: Sequence[str] = ("ASPECT", "OPINION")
    head: str = "auxiliary"
    window: int = 128  # subwords that the encoder sees at once, its two markers included
    lowercase: bool = False
    skip_emoji: bool = False
    by_sentence: bool = False  # tag each sentence as if it were a review
    opening_id: int = 0  # [CLS]
    closing_id: int = 0  # [SEP]
    unknown_id: int = 0  # stands in for a word that the tokenizer drops whole
    # The labels that play each role in a pair. A model without pairs has no opinion labels.
    aspect_labels: Sequence[str] = ()
    opinion_labels: Sequence[str] = ()
    polarities: Sequence[str | None] = ()  # [None] when the training links had no polarity
    implicit_aspects: bool = False
    term_threshold: float = 0.0
    pair_threshold: float = 0.3
    # See `scores.calibrated`.
    term_calibration: Sequence[float] = (1.0, 0.0)
    pair_calibration: Sequence[float] = (1.0, 0.0)

    @property
    def has_pairs(self) -> bool:
        return bool(self.opinion_labels)

    @classmethod
    def from_config(cls, config: Mapping[str, Any]) -> Self:
        return cls(**{item.name: config[item.name] for item in fields(cls) if item.name in config})
