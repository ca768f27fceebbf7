"""One export, from a model's folder to a checked folder of ONNX graphs."""

import logging
import shutil
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from reviewspan.data_prep.extras import import_extra
from reviewspan.data_prep.outputs import whole_folder
from reviewspan.export.graphs import write_graphs, write_onnx_config
from reviewspan.export.int8 import make_int8, recording_inputs
from reviewspan.extractor import Extractor
from reviewspan.metrics import score_reviews
from reviewspan.metrics.seen import SEEN_FILE
from reviewspan.modeling.errors import ReviewspanError
from reviewspan.modeling.network import TorchNetwork
from reviewspan.modeling.record import Review
from reviewspan.modeling.tagging import NeuralTagger
from reviewspan.taggers import onnx
from reviewspan.taggers.encoder import load_model
from reviewspan.taggers.folders import (
    TOKENIZER_CONFIG_FILE,
    TOKENIZER_FILE,
    read_tokenizer,
)
from reviewspan.training.run_folder import SUMMARY_FILE, describe_data
from reviewspan.training.summary import Scores, Summary

logger = logging.getLogger(__name__)

MAX_LOSS = 0.01
_MEASURES = {"span_mean_f1": "exact-span F1", "triplet_f1": "triplet F1"}
_RANGE_REVIEWS = 256  # about as many set the scales


def export_model(
    source: Path, output: Path, gold: Sequence[Review], overwrite: bool = False
) -> dict[str, Scores]:
    """Write the export, unless it is worse on `gold`. Returns the scores of both models."""
    onnx.runtime()  # first, so that nothing else imports it with its telemetry on
    import_extra("onnxscript", "export")
    with whole_folder(output, overwrite) as folder:
        model = load_model(source)
        network, settings = TorchNetwork(model), model.config.settings
        original = Extractor(NeuralTagger(network, read_tokenizer(source), settings))
        logger.info("Scoring the original on %s reviews.", f"{len(gold):,}")
        scores = {"original": _score(original, gold)}
        # At most every other review, so that the check meets some that the scales have not.
        with recording_inputs(model.encoder) as inputs:
            list(original.extract_many(gold[:: max(2, len(gold) // _RANGE_REVIEWS)]))

        logger.info("Writing the int8 model.")
        make_int8(model.encoder, inputs)
        write_graphs(model, folder)
        write_onnx_config(model, folder, "onnx")
        for name in (TOKENIZER_FILE, TOKENIZER_CONFIG_FILE, SEEN_FILE):
            if (source / name).is_file():
                shutil.copyfile(source / name, folder / name)

        logger.info("Scoring the export.")
        scores["export"] = _score(Extractor.from_pretrained(folder), gold)
        _require_as_good(scores, output)
        if (source / SUMMARY_FILE).is_file():
            summary = Summary.load(source)
            identity = summary.identity | {"kind": "onnx", "validation data": describe_data(gold)}
            own_scores = {"validation": scores["export"]}
            replace(summary, identity=identity, scores=own_scores, history=[]).save(folder)
    return scores


def _score(extractor: Extractor, gold: Sequence[Review]) -> Scores:
    return score_reviews(gold, list(extractor.extract_many(gold)))


def _require_as_good(scores: dict[str, Scores], output: Path) -> None:
    for key, name in _MEASURES.items():
        before, after = (scores[model].get(key, 0.0) for model in ("original", "export"))
        if before - after > MAX_LOSS:
            raise ReviewspanError(
                f"{output}: not written: in int8, {name} falls from {100 * before:.2f} to "
                f"{100 * after:.2f}, and the limit is {100 * MAX_LOSS:.0f} point. On few reviews "
                "that can be chance; --validation_file takes more"
            )
