"""A PyTorch model as the tagging loop's network."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import numpy as np
import torch

from .collator import pad_inputs
from .decoding import Transitions
from .model import BertCrfForTokenClassification

# Enough subwords to keep the matrix products efficient; on a CPU, few enough to stay in cache.
_CPU_BATCH_SUBWORDS = 1024
_GPU_BATCH_SUBWORDS = 16_384
_BATCH_PAIRS = 4096


def has_bf16(device: torch.device) -> bool:
    """Whether the hardware multiplies in bf16 itself; emulating it is slower than fp32."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    capabilities = torch.cpu.get_capabilities() if device.type == "cpu" else {}
    return any(capabilities.get(name) for name in ("avx512_bf16", "amx_bf16"))


class TorchNetwork:
    def __init__(self, model: BertCrfForTokenClassification, bf16: bool | None = None) -> None:
        self.model = model
        self.bf16 = has_bf16(model.device) if bf16 is None else bf16

    def transitions(self) -> Transitions | None:
        if (crf := self.model.crf) is None:
            return None
        weights = (crf.start_transitions, crf.transitions, crf.end_transitions)
        return Transitions(*(part.detach().cpu().double().numpy() for part in weights))

    def run(self, windows: Sequence[Sequence[int]]) -> tuple[np.ndarray, np.ndarray]:
        outputs = []
        with self._inference():
            for batch in self._batches(windows):
                inputs = (tensor.to(self.model.device) for tensor in pad_inputs(batch).values())
                outputs.append(self.model.read(*inputs))
        emissions, states = (torch.cat(parts).cpu() for parts in zip(*outputs, strict=True))
        return emissions.numpy(), states.float().numpy()

    def score_pairs(self, states: np.ndarray, rows: np.ndarray) -> np.ndarray:
        assert self.model.pair_head is not None
        on_device, all_rows = (torch.from_numpy(a).to(self.model.device) for a in (states, rows))
        on_device = on_device.to(self.model.pair_head.project.weight.dtype)
        with self._inference():
            logits = [self.model.pair_head(on_device, r) for r in all_rows.split(_BATCH_PAIRS)]
        return torch.cat(logits).float().softmax(1).cpu().numpy()

    def _batches(self, windows: Sequence[Sequence[int]]) -> Iterator[Sequence[Sequence[int]]]:
        budget = _CPU_BATCH_SUBWORDS if self.model.device.type == "cpu" else _GPU_BATCH_SUBWORDS
        first = size = 0
        for index, window in enumerate(windows):
            if size and size + len(window) > budget:
                yield windows[first:index]
                first, size = index, 0
            size += len(window)
        yield windows[first:]

    @contextmanager
    def _inference(self) -> Iterator[None]:
        if self.model.training:
            self.model.eval()
        # Unlike inference mode, no_grad lets autocast keep its bf16 copies from batch to batch.
        with torch.no_grad(), torch.autocast(self.model.device.type, torch.bfloat16, self.bf16):
            yield
