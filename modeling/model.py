"""`BertCrfForTokenClassification`: an encoder, a CRF over its subwords, and a head for pairs."""

import os
import shutil
from pathlib import Path
from typing import Any, Self

import torch
from torch import Tensor, nn
from torchcrf import CRF
from transformers import PreTrainedModel, initialization
from transformers.modeling_outputs import TokenClassifierOutput

from .config import BertCrfConfig
from .crf import negative_log_likelihood
from .dropout import quicken_dropout
from .encoders import build_encoder, describe_encoder, load_encoder, longest_window, marker_ids
from .labels import IGNORED
from .packing import can_pack, encode_packed, encode_padded
from .pair_head import PairHead
from .settings import Settings


class BertCrfForTokenClassification(PreTrainedModel):
    config: BertCrfConfig
    config_class = BertCrfConfig
    base_model_prefix = "encoder"
    supports_gradient_checkpointing = True
    # The loss is a mean over the batch, which Trainer must divide among accumulation steps.
    accepts_loss_kwargs = False

    def __init__(self, config: BertCrfConfig, encoder: PreTrainedModel | None = None) -> None:
        super().__init__(config)
        settings = config.settings
        self.encoder = build_encoder(config.encoder) if encoder is None else encoder
        hidden, tags = self.encoder.config.hidden_size, len(config.tags.names)
        self.dropout = nn.Dropout(config.head_dropout)
        self.classifier = nn.Linear(hidden, tags)
        self.crf = None if settings.head == "softmax" else CRF(tags, batch_first=True)
        self.pair_head = None
        if settings.has_pairs:
            polarities = len(settings.polarities)
            self.pair_head = PairHead(hidden, config.pair_width, polarities, config.head_dropout)
        quicken_dropout(self)
        self.post_init()

    @classmethod
    def from_encoder(cls, encoder: str | PreTrainedModel, tokenizer: Any, **settings: Any) -> Self:
        """New heads on a pretrained encoder. `settings` are fields of `BertCrfConfig`."""
        loaded = load_encoder(encoder) if isinstance(encoder, str) else encoder
        window = settings.pop("window", Settings.window)
        config = BertCrfConfig(
            encoder=describe_encoder(loaded),
            window=min(window, longest_window(loaded) or window),
            **marker_ids(tokenizer),
            **settings,
        )
        return cls(config, loaded)

    def _init_weights(self, module: nn.Module) -> None:
        # These functions leave alone the weights that were loaded from a checkpoint.
        if isinstance(module, CRF):
            for weights in module.parameters():
                initialization.uniform_(weights, -0.1, 0.1)
        elif isinstance(module, nn.Embedding):
            initialization.normal_(module.weight, std=0.5)
        elif isinstance(module, nn.Linear):
            initialization.normal_(module.weight, std=0.02)
            initialization.zeros_(module.bias)

    def get_input_embeddings(self) -> nn.Module:
        return self.encoder.get_input_embeddings()

    def set_input_embeddings(self, value: nn.Module) -> None:
        self.encoder.set_input_embeddings(value)

    def read(self, input_ids: Tensor, mask: Tensor) -> tuple[Tensor, Tensor]:
        """Emissions (tokens, labels) and pair states (tokens, width) where `mask` is true."""
        encode = encode_packed if can_pack(self.encoder, mask.device) else encode_padded
        return self.heads(self.dropout(encode(self.encoder, input_ids, mask)))

    def heads(self, states: Tensor) -> tuple[Tensor, Tensor]:
        """Emissions and pair states, from the encoder's states (tokens, hidden)."""
        states = states.to(self.classifier.weight.dtype)
        # The heads are cheap, and their shapes vary too much for the CPU's cache of bf16 kernels.
        with torch.autocast(states.device.type, enabled=False):
            for_pairs = states[:, :0] if self.pair_head is None else self.pair_head.project(states)
            return self.classifier(states).float(), for_pairs

    def forward(
        self,
        input_ids: Tensor,
        attention_mask: Tensor | None = None,
        labels: Tensor | None = None,
        pair_rows: Tensor | None = None,
        pair_answers: Tensor | None = None,
        token_type_ids: Tensor | None = None,  # tokenizers make these; one text needs none
    ) -> TokenClassifierOutput:
        """Emissions as `logits`, and with `labels` the negative log-likelihood per example."""
        mask = (torch.ones_like(input_ids) if attention_mask is None else attention_mask).bool()
        emissions, pair_states = self.read(input_ids, mask)
        logits = emissions.new_zeros(*mask.shape, emissions.shape[1])
        logits[mask.nonzero(as_tuple=True)] = emissions
        if labels is None:
            return TokenClassifierOutput(logits=logits)
        loss = self.tag_loss(logits, labels.masked_fill(~mask, IGNORED))
        if pair_rows is not None and pair_answers is not None:
            loss = loss + self._pair_loss(pair_states, mask, pair_rows, pair_answers)
        return TokenClassifierOutput(loss=loss / len(input_ids), logits=logits)

    def tag_loss(self, logits: Tensor, labels: Tensor) -> Tensor:
        """The summed negative log-likelihood of the labels that are not -100, in fp32."""
        logits, kept = logits.float(), labels != IGNORED
        if self.crf is None:
            return nn.functional.cross_entropy(logits[kept], labels[kept], reduction="sum")
        # The CRF needs a mask without holes, so the kept positions move to the front.
        front, order = kept.sort(dim=1, descending=True, stable=True)
        emissions = logits.take_along_dim(order[..., None], 1)
        tags = labels.gather(1, order).clamp(min=0)
        return negative_log_likelihood(self.crf, emissions, tags, front)

    def _pair_loss(self, states: Tensor, mask: Tensor, rows: Tensor, answers: Tensor) -> Tensor:
        assert self.pair_head is not None
        lengths = mask.sum(1)
        spans = rows[..., :4] + (lengths.cumsum(0) - lengths)[:, None, None]
        real = answers.any(2).nonzero(as_tuple=True)
        logits = self.pair_head(states, torch.cat([spans, rows[..., 4:]], 2)[real]).float()
        return -logits.log_softmax(1).masked_fill(~answers[real], -torch.inf).logsumexp(1).sum()

    def save_pretrained(
        self, save_directory: str | os.PathLike, *args: Any, **options: Any
    ) -> None:
        """Save the weights with a copy of this package, so that they load without reviewspan."""
        super().save_pretrained(save_directory, *args, **options)
        if options.get("is_main_process", True):
            for source in Path(__file__).parent.glob("[!_]*.py"):
                shutil.copyfile(source, Path(save_directory, source.name))
            # safetensors lets only the owner read its files, whatever the umask says.
            for weights in Path(save_directory).glob("model*.safetensors"):
                shutil.copymode(Path(save_directory, "config.json"), weights)
