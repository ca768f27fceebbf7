"""Dropout for the CPU, where torch's random numbers take a tenth of a training step."""

import numpy as np
import torch
from torch import Tensor, nn

_LEVELS = 2**16


def drop(values: Tensor, rate: float) -> Tensor:
    """Dropout from 16 random bits a value. The bits follow torch's seed."""
    cutoff = round(rate * _LEVELS)
    if values.device.type != "cpu" or not 0 < cutoff < _LEVELS:
        return nn.functional.dropout(values, rate)
    generator = np.random.SFC64(int(torch.randint(2**62, ())))
    bits = generator.random_raw(values.numel() // 4 + 1).view(np.uint16)[: values.numel()]
    kept = torch.from_numpy((bits >= cutoff).view(np.uint8)).view(values.shape)
    return values * kept.to(values.dtype) * (_LEVELS / (_LEVELS - cutoff))


class QuickDropout(nn.Dropout):
    def forward(self, values: Tensor) -> Tensor:
        return drop(values, self.p) if self.training else values


def quicken_dropout(model: nn.Module) -> None:
    for parent in list(model.modules()):
        for name, child in parent.named_children():
            if type(child) is nn.Dropout:
                setattr(parent, name, QuickDropout(child.p).train(child.training))
