"""Loading a pretrained encoder, and reading what the model must know off it and its tokenizer."""

import inspect
from typing import Any

import torch
from transformers import MODEL_MAPPING, AutoConfig, AutoModel, PreTrainedConfig, PreTrainedModel

from .errors import ReviewspanError
from .packing import first_position


def load_encoder(name: str) -> PreTrainedModel:
    config = AutoConfig.from_pretrained(name, trust_remote_code=False)
    if config.is_encoder_decoder:
        raise ReviewspanError(f"{name}: a {config.model_type} model is not an encoder")
    return AutoModel.from_pretrained(
        name, config=config, dtype=torch.float32, **_without_pooler(config)
    )


def build_encoder(description: dict[str, Any]) -> PreTrainedModel:
    """An encoder with random weights."""
    config = AutoConfig.for_model(**description)
    return AutoModel.from_config(config, trust_remote_code=False, **_without_pooler(config))


def describe_encoder(encoder: PreTrainedModel) -> dict[str, Any]:
    """What `build_encoder` needs, without the path that the encoder came from."""
    left_out = {"_name_or_path", "architectures", "auto_map", "dtype", "id2label", "label2id"}
    return {key: value for key, value in encoder.config.to_dict().items() if key not in left_out}


def longest_window(encoder: PreTrainedModel) -> int | None:
    positions = getattr(encoder.config, "max_position_embeddings", -1)
    return positions - first_position(encoder) if positions > 0 else None


def marker_ids(tokenizer: Any) -> dict[str, int]:
    """The `Settings` fields that come from the tokenizer."""

    def first_of(*roles: str) -> int:
        ids = (getattr(tokenizer, f"{role}_token_id", None) for role in roles)
        return next((found for found in ids if found is not None), 0)

    return {
        "opening_id": first_of("cls", "bos", "eos"),
        "closing_id": first_of("sep", "eos"),
        "unknown_id": first_of("unk", "mask"),
    }


def _without_pooler(config: PreTrainedConfig) -> dict[str, Any]:
    model_class: Any = MODEL_MAPPING[type(config)]
    # Where several classes serve one config, AutoModel chooses among them by itself.
    parameters = {} if isinstance(model_class, tuple) else inspect.signature(model_class).parameters
    return {"add_pooling_layer": False} if "add_pooling_layer" in parameters else {}
