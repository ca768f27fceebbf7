"""The tagger of an export. It imports neither torch nor transformers."""

import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np

from reviewspan.data_prep.extras import import_extra
from reviewspan.modeling.decoding import Transitions
from reviewspan.modeling.errors import ReviewspanError
from reviewspan.modeling.settings import Settings
from reviewspan.modeling.tagging import NeuralTagger
from reviewspan.taggers.folders import read_config, read_tokenizer
from reviewspan.taggers.threads import own_cores

ENCODER_FILE = "encoder.onnx"
PAIRS_FILE = "pairs.onnx"
# Few enough to stay in one core's cache.
_BATCH_SUBWORDS = 192
_BATCH_PAIRS = 256


def load(folder: Path, device: str | None = None) -> NeuralTagger:
    if device not in (None, "cpu"):
        raise ReviewspanError(f"{folder}: an export runs on the CPU; on {device}, use its original")
    config = read_config(folder)
    settings = Settings.from_config(config)
    network = OnnxNetwork(folder, config["crf"], settings.has_pairs)
    return NeuralTagger(network, read_tokenizer(folder), settings)


def runtime() -> Any:
    """ONNX Runtime, which reports its use to its makers unless told not to before its import."""
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    return import_extra("onnxruntime", "export")


class OnnxNetwork:
    """Each core runs batches of its own, which is faster than all cores sharing each batch."""

    def __init__(self, folder: Path, crf: list[Any] | None, has_pairs: bool) -> None:
        self._transitions = Transitions(*map(np.array, crf)) if crf else None
        self._encoder = _session(folder / ENCODER_FILE)
        self._pair_head = _session(folder / PAIRS_FILE) if has_pairs else None
        self._cores = own_cores()

    def transitions(self) -> Transitions | None:
        return self._transitions

    def run(self, windows: Sequence[Sequence[int]]) -> tuple[np.ndarray, np.ndarray]:
        batches = list(_batches_of_one_length(windows))
        feeds = [{"input_ids": np.array([windows[i] for i in b], np.int64)} for b in batches]
        starts = np.cumsum([0, *map(len, windows)])
        places = [np.arange(starts[i], starts[i + 1]) for batch in batches for i in batch]
        order = np.concatenate(places).argsort()
        emissions, states = self._on_every_core(self._encoder, feeds)
        return emissions[order], states[order]

    def score_pairs(self, states: np.ndarray, rows: np.ndarray) -> np.ndarray:
        batches = np.split(rows, range(_BATCH_PAIRS, len(rows), _BATCH_PAIRS))
        feeds = [{"states": states, "rows": batch} for batch in batches]
        return self._on_every_core(self._pair_head, feeds)[0]

    def _on_every_core(self, session: Any, feeds: list[dict[str, Any]]) -> list[np.ndarray]:
        with ThreadPoolExecutor(self._cores) as pool:
            outputs = list(pool.map(lambda feed: session.run(None, feed), feeds))
        return [np.concatenate(parts) for parts in zip(*outputs, strict=True)]


def _batches_of_one_length(windows: Sequence[Sequence[int]]) -> Iterator[list[int]]:
    by_length = defaultdict(list)
    for index, window in enumerate(windows):
        by_length[len(window)].append(index)
    for length, indexes in by_length.items():
        count = -(-len(indexes) * length // _BATCH_SUBWORDS)
        yield from filter(None, (indexes[first::count] for first in range(count)))


def _session(path: Path) -> Any:
    onnxruntime = runtime()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 4  # errors are raised, and need not be printed too
    # On an x86 processor without VNNI, the quickest int8 product can overflow.
    options.add_session_config_entry("session.x64quantprecision", "1")
    try:
        return onnxruntime.InferenceSession(
            path,
            options,
            ["CPUExecutionProvider"],
            # That fused operator takes several times as long as its two parts.
            disabled_optimizers=["SkipLayerNormFusion"],
        )
    except Exception as error:  # its exceptions share no narrower class
        raise ReviewspanError(f"{path}: cannot be loaded: {error}") from None
