"""The configuration of `BertCrfForTokenClassification`."""

from dataclasses import asdict
from typing import Any

from transformers import PreTrainedConfig

from .labels import TagSet
from .record import FORMAT_VERSION
from .settings import HEADS, Settings


class BertCrfConfig(PreTrainedConfig):
    """Takes the fields of `Settings`, the encoder's own config, and the sizes of the heads."""

    model_type = "bert-crf"

    def __init__(
        self,
        encoder: dict[str, Any] | None = None,
        head_dropout: float = 0.1,
        pair_width: int = 384,
        **kwargs: Any,
    ) -> None:
        settings = Settings.from_config(kwargs)
        if settings.head not in HEADS:
            raise ValueError(f"head is {settings.head!r}; it must be one of {', '.join(HEADS)}")
        tags = TagSet(settings.term_labels, settings.head)
        self.encoder = encoder or {"model_type": "bert"}
        self.head_dropout = head_dropout
        self.pair_width = pair_width
        derived: dict[str, Any] = {
            "kind": "encoder",
            "format_version": FORMAT_VERSION,
            "id2label": dict(enumerate(tags.names)),
            "label2id": tags.ids,
            "auto_map": {
                "AutoConfig": "config.BertCrfConfig",
                "AutoModelForTokenClassification": "model.BertCrfForTokenClassification",
            },
            "custom_pipelines": {
                "token-classification": {
                    "impl": "pipeline.TermPipeline",
                    "pt": ["AutoModelForTokenClassification"],
                }
            },
        }
        super().__init__(**(kwargs | asdict(settings) | derived))

    @property
    def settings(self) -> Settings:
        return Settings.from_config(vars(self))

    @property
    def tags(self) -> TagSet:
        return TagSet(self.settings.term_labels, self.settings.head)
