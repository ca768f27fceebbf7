"""Adversarial training on word embeddings, after Miyato, Dai and Goodfellow (2017)."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn


def learn_twice(
    learn: Callable[[], Tensor], embedding: nn.Module, opening_id: int, size: float
) -> Tensor:
    """The summed loss of a batch as it is, and of it nudged in the direction that hurts most.

    `learn` runs the batch forward and backward. `size` is the length of each example's nudge.
    """
    looked_up: list[tuple[Tensor, Tensor]] = []

    def keep(_: nn.Module, inputs: Any, vectors: Tensor) -> None:
        vectors.retain_grad()
        looked_up.append((inputs[0], vectors))

    def nudge(_: nn.Module, __: Any, vectors: Tensor) -> Tensor:
        ids, earlier = looked_up.pop(0)
        assert earlier.grad is not None
        return vectors + size * _unit_for_each_example(earlier.grad, ids == opening_id)

    with embedding.register_forward_hook(keep):
        loss = learn()
    with embedding.register_forward_hook(nudge):
        return loss + learn()


def _unit_for_each_example(gradient: Tensor, opens: Tensor) -> Tensor:
    """Examples are told by their opening markers, as they may be padded or packed."""
    gradient = gradient.nan_to_num(0, 0, 0)  # in fp16, a step that overflows is skipped later
    example = opens.flatten().cumsum(0)
    squares = gradient.square().sum(-1).flatten()
    lengths = squares.new_zeros(len(squares) + 1).index_add(0, example, squares).sqrt()
    return gradient / lengths[example].view(*opens.shape, 1).clamp(min=torch.finfo().tiny)
