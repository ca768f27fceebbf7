"""Stand-ins for an encoder's layers that trace to ONNX Runtime's int8 operators.

Inputs are rounded on a scale that is fixed at export. A scale taken from each batch would make a
review's terms depend on the reviews beside it.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.onnx.ops import symbolic

_TINY = 1e-8
# An x86 processor without VNNI adds two products in 16 bits, which larger weights would overflow.
_LARGEST_WEIGHT = 64


class Inputs(NamedTuple):
    """What a linear layer has been given: for each input, its extremes and its sum over tokens."""

    low: Tensor
    high: Tensor
    total: Tensor
    tokens: int


@contextmanager
def recording_inputs(encoder: nn.Module) -> Iterator[dict[nn.Module, Inputs]]:
    seen: dict[nn.Module, Inputs] = {}

    def record(layer: nn.Module, arguments: Any) -> None:
        values = arguments[0].flatten(0, -2).float()
        low, high, total, tokens = seen.get(layer) or (values[0], values[0], 0, 0)
        extremes = values.amin(0).minimum(low), values.amax(0).maximum(high)
        seen[layer] = Inputs(*extremes, total + values.sum(0), tokens + len(values))

    layers = (layer for layer in encoder.modules() if type(layer) is nn.Linear)
    hooks = [layer.register_forward_pre_hook(record) for layer in layers]
    yield seen
    for hook in hooks:
        hook.remove()


def make_int8(encoder: Any, seen: dict[nn.Module, Inputs]) -> None:
    """Replace layers in place. From then on, the encoder can be traced but not run."""
    for name, layer in list(encoder.named_modules()):
        if isinstance(layer, nn.Linear) and layer in seen:
            encoder.set_submodule(name, Int8Linear(layer, seen[layer]))
    if type(table := encoder.get_input_embeddings()) is nn.Embedding:
        encoder.set_input_embeddings(Int8Embedding(table))


class Int8Linear(nn.Module):
    def __init__(self, layer: nn.Linear, inputs: Inputs) -> None:
        super().__init__()
        low, high, weight = inputs.low, inputs.high, layer.weight.detach()
        # A few inputs are far larger than the rest, and would use up the 256 levels. So the weights
        # take over half of each input's size, as in SmoothQuant (Xiao et al., 2023).
        size = high.maximum(-low)
        shrink = size.clamp(min=size.median() + _TINY).rsqrt()
        bottom, top = (low * shrink).min().clamp(max=0), (high * shrink).max().clamp(min=_TINY)
        step = (top - bottom) / 255
        rows, row_steps = _round_rows(weight / shrink, _LARGEST_WEIGHT)
        self.shrink, self.step = nn.Buffer(shrink), nn.Buffer(step)
        self.zero = nn.Buffer((-bottom / step).round().to(torch.uint8))
        self.weight, self.weight_steps = nn.Buffer(rows.T.contiguous()), nn.Buffer(row_steps)
        # The bias makes up for what rounding the weights takes from the mean output.
        lost = (weight - rows * row_steps[:, None] * shrink) @ (inputs.total / inputs.tokens)
        self.bias = nn.Buffer(lost if layer.bias is None else lost + layer.bias.detach())

    def forward(self, values: Tensor) -> Tensor:
        inputs = (values * self.shrink, self.step, self.zero)
        rounded = symbolic("QuantizeLinear", inputs, dtype=torch.uint8, shape=values.shape)
        return symbolic(
            "com.microsoft::MatMulIntegerToFloat",
            (rounded, self.weight, self.step, self.weight_steps, self.zero, None, self.bias),
            dtype=torch.float32,
            shape=(*values.shape[:-1], self.weight.shape[1]),
            version=1,
        )


class Int8Embedding(nn.Module):
    def __init__(self, table: nn.Embedding) -> None:
        super().__init__()
        rows, steps = _round_rows(table.weight.detach(), 127)
        self.rows, self.steps = nn.Buffer(rows), nn.Buffer(steps[:, None])

    def forward(self, ids: Tensor) -> Tensor:
        look_up = nn.functional.embedding
        return look_up(ids, self.rows).float() * look_up(ids, self.steps)


def _round_rows(matrix: Tensor, largest: int) -> tuple[Tensor, Tensor]:
    """The matrix in int8, and what one unit is worth in each row."""
    steps = torch.linalg.vector_norm(matrix, torch.inf, dim=1).clamp(min=_TINY) / largest
    return (matrix / steps[:, None]).round_().to(torch.int8), steps
