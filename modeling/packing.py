"""Running an encoder on real tokens only.

The texts of a batch are laid end to end in one row. Everything but attention works token by token
and never notices; attention, plugged in through transformers' `AttentionInterface`, regroups the
tokens by text.
"""

from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.attention import SDPBackend, sdpa_kernel
from transformers import AttentionInterface, PreTrainedModel

from .dropout import drop

# Encoders whose only mixing of tokens is plain attention over absolute positions.
PACKABLE = {"bert", "camembert", "distilbert", "electra", "roberta", "xlm-roberta"}
PACKED_ATTENTION = "reviewspan_packed"
# CPU kernels are built, and cached, for each shape that they meet; rounding keeps the shapes few.
_ROW_MULTIPLE = 16
# Attending to one more group of texts costs about as much as this many padded tokens.
_GROUP_COST = 96
# cuDNN's attention, which is left out, builds a kernel for each new shape of batch.
_ANY_SHAPE_KERNELS = [SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH]


@dataclass(frozen=True)
class _Layout:
    """How packed tokens regroup, for attention, into a few padded blocks of like lengths."""

    gather: Tensor  # (slots,) the packed token in each slot of the blocks
    scatter: Tensor  # (tokens,) each packed token's slot
    masks: list[Tensor]  # for each block, (texts, length), true on real tokens


def can_pack(encoder: PreTrainedModel, device: torch.device) -> bool:
    """A GPU does not pack: padding costs it less than the regrouping would."""
    return encoder.config.model_type in PACKABLE and device.type == "cpu"


def first_position(encoder: PreTrainedModel) -> int:
    """RoBERTa's family numbers positions from after the padding index."""
    table = getattr(getattr(encoder, "embeddings", None), "position_embeddings", None)
    padding = getattr(table, "padding_idx", None)
    return 0 if padding is None else padding + 1


def encode_packed(encoder: PreTrainedModel, input_ids: Tensor, mask: Tensor) -> Tensor:
    """The states (tokens, hidden) of the tokens where `mask` (texts, length) is true."""
    lengths = mask.sum(1).tolist()
    filler = (0, -sum(lengths) % _ROW_MULTIPLE)
    positions = (mask.cumsum(1) - 1)[mask]
    use_attention(encoder, packed=True)
    states = encoder(
        input_ids=nn.functional.pad(input_ids[mask], filler)[None],
        position_ids=nn.functional.pad(positions, filler)[None] + first_position(encoder),
        packed_layout=_lay_out(lengths, filler[1]),
    ).last_hidden_state
    return states[0, : sum(lengths)]


def encode_padded(encoder: PreTrainedModel, input_ids: Tensor, mask: Tensor) -> Tensor:
    """The same states from any encoder. A CPU runs it on groups of texts of like lengths."""
    use_attention(encoder, packed=False)
    if not mask.is_cpu:
        real = mask.flatten().nonzero()[:, 0]
        with sdpa_kernel(_ANY_SHAPE_KERNELS):
            output = encoder(input_ids=input_ids, attention_mask=mask.long())
        return output.last_hidden_state.flatten(0, 1).index_select(0, real)
    states = torch.zeros(*mask.shape, encoder.config.hidden_size, device=mask.device)
    lengths = mask.sum(1).tolist()
    for texts in _group_by_length(lengths):
        block = (texts, slice(lengths[texts[0]]))
        output = encoder(input_ids=input_ids[block], attention_mask=mask[block].long())
        states[block] = output.last_hidden_state.float()
    return states[mask]


def use_attention(encoder: PreTrainedModel, packed: bool) -> None:
    if packed != (encoder.config._attn_implementation == PACKED_ATTENTION):
        encoder.set_attn_implementation(PACKED_ATTENTION if packed else "sdpa")


def _group_by_length(lengths: list[int]) -> list[list[int]]:
    """Indexes, longest first, cut wherever a new group saves more padding than it costs."""
    order = sorted(range(len(lengths)), key=lambda index: -lengths[index])
    groups = [[order[0]]]
    for rank, index in enumerate(order[1:], 1):
        spare = lengths[groups[-1][0]] - lengths[index]
        if spare * (len(order) - rank) > _GROUP_COST and 4 * spare > lengths[index]:
            groups.append([])
        groups[-1].append(index)
    return groups


def _lay_out(lengths: list[int], filler: int) -> _Layout:
    counts = torch.tensor(lengths)
    starts = counts.cumsum(0) - counts
    slots, masks = [], []
    for texts in _group_by_length(lengths):
        steps = torch.arange(lengths[texts[0]])
        masks.append(steps < counts[texts, None])
        slots.append(((starts[texts, None] + steps) * masks[-1]).flatten())
    gather = torch.cat(slots)
    real = torch.cat([mask.flatten() for mask in masks]).nonzero().flatten()
    scatter = torch.zeros(sum(lengths) + filler, dtype=torch.long)
    scatter[gather[real]] = real
    return _Layout(gather, scatter, masks)


def _packed_attention(
    module: nn.Module,
    query: Tensor,  # (1, heads, tokens, width), as are key and value
    key: Tensor,
    value: Tensor,
    attention_mask: None,
    *,
    packed_layout: _Layout,
    scaling: float,
    dropout: float = 0.0,
    **_: Any,
) -> tuple[Tensor, None]:
    sizes = [mask.numel() for mask in packed_layout.masks]
    blocks = [
        states[0].transpose(0, 1).index_select(0, packed_layout.gather).split(sizes)
        for states in (query, key, value)
    ]
    outputs = []
    for mask, *block in zip(packed_layout.masks, *blocks, strict=True):
        queries, keys, values = (part.unflatten(0, mask.shape).transpose(1, 2) for part in block)
        visible = mask[:, None, None]
        if module.training:
            # The fused CPU kernel has no dropout, and its backward pass in bf16 is slow.
            scores = (queries @ keys.mT * scaling).masked_fill(~visible, -torch.inf)
            output = drop(scores.softmax(-1), dropout) @ values
        else:
            output = nn.functional.scaled_dot_product_attention(
                queries, keys, values, visible, scale=scaling
            )
        outputs.append(output.transpose(1, 2).flatten(0, 1))
    return torch.cat(outputs).index_select(0, packed_layout.scatter)[None], None


AttentionInterface.register(PACKED_ATTENTION, _packed_attention)
