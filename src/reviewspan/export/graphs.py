"""Tracing a model's encoder and pair head into ONNX files."""

import logging
import warnings
from dataclasses import asdict
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn
from torch.export import Dim

from reviewspan.modeling.errors import ReviewspanError
from reviewspan.modeling.model import BertCrfForTokenClassification
from reviewspan.modeling.network import TorchNetwork
from reviewspan.modeling.packing import use_attention
from reviewspan.modeling.pair_head import PairHead
from reviewspan.taggers.folders import write_config
from reviewspan.taggers.onnx import ENCODER_FILE, PAIRS_FILE

_OPSET = 23  # the first with attention as one operator


class _Reader(nn.Module):
    """Reads texts of one length, so it needs neither padding nor a mask."""

    def __init__(self, model: BertCrfForTokenClassification) -> None:
        super().__init__()
        self.model = model

    def forward(self, input_ids: Tensor) -> tuple[Tensor, Tensor]:
        return self.model.heads(self.model.encoder(input_ids).last_hidden_state.flatten(0, 1))


class _PairScorer(nn.Module):
    """Takes pooled states: pooling would trace to a loop, which ONNX Runtime runs slowly."""

    def __init__(self, head: PairHead) -> None:
        super().__init__()
        self.head = head

    def forward(self, pooled: Tensor, rows: Tensor) -> Tensor:
        return self.head.judge(pooled[0], pooled[1], pooled[2], rows).softmax(1)


def write_graphs(model: BertCrfForTokenClassification, folder: Path) -> None:
    use_attention(model.encoder, packed=False)
    input_ids = torch.full((3, 5), model.config.settings.unknown_id)
    _write(_Reader(model), folder / ENCODER_FILE, {"input_ids": (input_ids, (0, 1))})
    if model.pair_head is not None:
        pooled = torch.zeros(3, 5, model.config.pair_width)
        rows = torch.tensor([(0, 1, 2, 4, 1, 0, 0)] * 5)
        inputs = {"pooled": (pooled, (1,)), "rows": (rows, (0,))}
        _write(_PairScorer(model.pair_head), folder / PAIRS_FILE, inputs)


def write_onnx_config(model: BertCrfForTokenClassification, folder: Path, kind: str) -> None:
    """The settings, and the CRF, which is decoded outside the graphs."""
    crf = TorchNetwork(model).transitions()
    settings = asdict(model.config.settings)
    write_config(folder, kind, **settings, crf=crf and [weights.tolist() for weights in crf])


def _write(module: nn.Module, path: Path, inputs: dict[str, Any]) -> None:
    """`inputs` gives, for each name, an example and the axes whose size varies."""
    # The exporter warns of operators and libraries that this model does not use.
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"):
        try:
            program: Any = torch.onnx.export(
                module.eval(),
                tuple(example for example, _ in inputs.values()),
                input_names=list(inputs),
                dynamic_shapes=[dict.fromkeys(axes, Dim.DYNAMIC) for _, axes in inputs.values()],
                opset_version=_OPSET,
                verbose=False,
            )
        except torch.onnx.OnnxExporterError as error:
            cause = str(error.__cause__ or error).strip().partition("\n")[0]
            raise ReviewspanError(f"torch cannot write this model as ONNX: {cause}") from None
    for node in program.model.graph.all_nodes():
        node.metadata_props.clear()  # stack traces, with the paths of this machine
    program.save(path, external_data=False)
