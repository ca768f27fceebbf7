"""Stand-ins for an encoder's layers that trace to ONNX Runtime's int8 operators.

Inputs are rounded on a scale that is fixed at export. A scale taken from each batch would make a
review's terms depend on the reviews beside it.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch
from torch import Tensor, nn
from torch.onnx.ops import symbolic

# For each linear layer, the lowest and the highest value that each of its inputs has had.
Ranges = dict[nn.Module, tuple[Tensor, Tensor]]
_TINY = 1e-8
# An x86 processor without VNNI adds two products in 16 bits, which larger weights would overflow.
_LARGEST_WEIGHT = 64


@contextmanager
def recording_ranges(encoder: nn.Module) -> Iterator[Ranges]:
    ranges: Ranges = {}

    def record(layer: nn.Module, inputs: Any) -> None:
        low, high = inputs[0].flatten(0, -2).float().aminmax(dim=0)
        known = ranges.get(layer, (low, high))
        ranges[layer] = low.minimum(known[0]), high.maximum(known[1])

    layers = (layer for layer in encoder.modules() if type(layer) is nn.Linear)
    hooks = [layer.register_forward_pre_hook(record) for layer in layers]
    yield ranges
    for hook in hooks:
        hook.remove()


def make_int8(encoder: Any, ranges: Ranges) -> None:
    """Replace layers in place. From then on, the encoder can be traced but not run."""
    for name, layer in list(encoder.named_modules()):
        if isinstance(layer, nn.Linear) and layer in ranges:
            encoder.set_submodule(name, Int8Linear(layer, *ranges[layer]))
    if type(table := encoder.get_input_embeddings()) is nn.Embedding:
        encoder.set_input_embeddings(Int8Embedding(table))


class Int8Linear(nn.Module):
    def __init__(self, layer: nn.Linear, low: Tensor, high: Tensor) -> None:
        super().__init__()
        # A few inputs are far larger than the rest, and would use up the 256 levels. So the weights
        # take over half of each input's size, as in SmoothQuant (Xiao et al., 2023).
        size = high.maximum(-low)
        shrink = size.clamp(min=size.median() + _TINY).rsqrt()
        bottom, top = (low * shrink).min().clamp(max=0), (high * shrink).max().clamp(min=_TINY)
        step = (top - bottom) / 255
        rows, row_steps = _round_rows(layer.weight.detach() / shrink, _LARGEST_WEIGHT)
        self.shrink, self.step = nn.Buffer(shrink), nn.Buffer(step)
        self.zero = nn.Buffer((-bottom / step).round().to(torch.uint8))
        self.weight, self.weight_steps = nn.Buffer(rows.T.contiguous()), nn.Buffer(row_steps)
        self.bias = layer.bias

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
