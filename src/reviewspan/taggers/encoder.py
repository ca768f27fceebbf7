"""The tagger of a saved `BertCrfForTokenClassification`."""

from pathlib import Path
from typing import Any

import torch
import transformers
from safetensors import SafetensorError

from reviewspan.modeling.errors import ReviewspanError
from reviewspan.modeling.model import BertCrfForTokenClassification
from reviewspan.modeling.network import TorchNetwork
from reviewspan.modeling.tagging import NeuralTagger
from reviewspan.taggers.folders import read_tokenizer


def load(folder: Path, device: str | None = None) -> NeuralTagger:
    model = load_model(folder)
    model.to(device or torch.accelerator.current_accelerator(check_available=True) or "cpu")
    network = TorchNetwork(model)
    if network.bf16:
        # Autocast would make these same copies again for each call.
        for module in model.encoder.modules():
            if isinstance(module, torch.nn.Linear):
                module.bfloat16()
    return NeuralTagger(network, read_tokenizer(folder), model.config.settings)


def load_model(folder: Path) -> BertCrfForTokenClassification:
    """The model in fp32, from safetensors only and with every weight present."""
    bar_was_on = transformers.logging.is_progress_bar_enabled()
    transformers.logging.disable_progress_bar()
    try:
        loaded: Any = BertCrfForTokenClassification.from_pretrained(
            folder, dtype=torch.float32, use_safetensors=True, output_loading_info=True
        )
    except (OSError, RuntimeError, SafetensorError) as error:
        raise ReviewspanError(f"{folder}: cannot load the weights: {error}") from None
    finally:
        if bar_was_on:
            transformers.logging.enable_progress_bar()
    model, loading = loaded
    if missing := loading["missing_keys"]:
        raise ReviewspanError(f"{folder}: not a whole model: it lacks the weights {min(missing)}")
    return model
