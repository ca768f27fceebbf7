"""The tagger of an export. It imports neither torch nor transformers."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from reviewspan.data_prep.extras import import_extra
from reviewspan.modeling.decoding import Transitions
from reviewspan.modeling.errors import ReviewspanError
from reviewspan.modeling.pairing import ranges, spans_to_pool
from reviewspan.modeling.settings import Settings
from reviewspan.modeling.tagging import NeuralTagger
from reviewspan.taggers.folders import read_config, read_tokenizer
from reviewspan.taggers.threads import own_cores

ENCODER_FILE = "encoder.onnx"
PAIRS_FILE = "pairs.onnx"
# Few enough to stay in one core's cache.
_BATCH_SUBWORDS = 192
_BATCH_PAIRS = 2048


def load(folder: Path, device: str | None, batch_subwords: int = _BATCH_SUBWORDS) -> NeuralTagger:
    if device not in (None, "cpu"):
        raise ReviewspanError(f"{folder}: this model runs on the CPU only, not on {device}")
    config = read_config(folder)
    settings = Settings.from_config(config)
    network = OnnxNetwork(folder, config["crf"], settings.has_pairs, batch_subwords)
    return NeuralTagger(network, read_tokenizer(folder), settings)


def runtime() -> Any:
    """ONNX Runtime, which reports its use to its makers unless told not to before its import."""
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    return import_extra("onnxruntime", "export")


class OnnxNetwork:
    """Each core runs batches of its own, which is faster than all cores sharing each batch."""

    def __init__(
        self, folder: Path, crf: list[Any] | None, has_pairs: bool, batch_subwords: int
    ) -> None:
        self._batch_subwords = batch_subwords
        self._transitions = Transitions(*map(np.array, crf)) if crf else None
        self._encoder = _session(folder / ENCODER_FILE)
        self._pair_head: Any = _session(folder / PAIRS_FILE) if has_pairs else None
        self._cores = own_cores()

    def transitions(self) -> Transitions | None:
        return self._transitions

    def run(self, windows: Sequence[Sequence[int]]) -> tuple[np.ndarray, np.ndarray]:
        batches = list(_batches_of_one_length(windows, self._batch_subwords))
        feeds = [{"input_ids": np.array([windows[i] for i in b], np.int64)} for b in batches]
        lengths, sent = np.array([*map(len, windows)]), np.concatenate(batches)
        starts = (lengths[sent].cumsum() - lengths[sent])[sent.argsort()]
        order = ranges(starts, lengths)
        emissions, states = self._on_every_core(partial(self._encoder.run, None), feeds)
        return emissions[order], states[order]

    def score_pairs(self, states: np.ndarray, rows: np.ndarray) -> np.ndarray:
        def score(batch: np.ndarray) -> list[np.ndarray]:
            pooled = np.array([_pool(states, *spans) for spans in spans_to_pool(batch)])
            return self._pair_head.run(None, {"pooled": pooled, "rows": batch})

        batches = np.split(rows, range(_BATCH_PAIRS, len(rows), _BATCH_PAIRS))
        return self._on_every_core(score, batches)[0]

    def _on_every_core(self, job: Callable[[Any], Any], batches: list[Any]) -> list[np.ndarray]:
        with ThreadPoolExecutor(self._cores) as threads:
            outputs = list(threads.map(job, batches))
        return [np.concatenate(parts) for parts in zip(*outputs, strict=True)]


def _pool(states: np.ndarray, starts: np.ndarray, stops: np.ndarray, mode: str) -> np.ndarray:
    """Takes in every span's first subword, then every second one, and so on."""
    order = np.argsort(starts - stops)  # longest first
    starts, lengths = starts[order], (stops - starts)[order]
    pooled, combine = states[starts], np.add if mode == "mean" else np.maximum
    for offset, count in enumerate(np.searchsorted(-lengths, -np.arange(1, lengths[0])), 1):
        combine(pooled[:count], states[starts[:count] + offset], out=pooled[:count])
    if mode == "mean":
        pooled /= lengths[:, None].astype(pooled.dtype)
    return pooled[order.argsort()]


def _batches_of_one_length(windows: Sequence[Sequence[int]], subwords: int) -> Iterator[list[int]]:
    by_length = defaultdict(list)
    for index, window in enumerate(windows):
        by_length[len(window)].append(index)
    for length, indexes in by_length.items():
        count = -(-len(indexes) * length // subwords)
        yield from filter(None, (indexes[first::count] for first in range(count)))


def _session(path: Path) -> Any:
    onnxruntime = runtime()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 4  # errors are raised, and need not be printed too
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
