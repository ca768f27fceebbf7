"""Training a `BertCrfForTokenClassification`."""

import logging
import math
import warnings
from contextlib import closing
from pathlib import Path
from typing import Any

import transformers
from transformers import PrinterCallback, ProgressCallback

from reviewspan.data_prep.fingerprints import file_digest
from reviewspan.data_prep.splits import Splits
from reviewspan.metrics import score_reviews
from reviewspan.modeling.collator import AuxiliaryLabelCollator
from reviewspan.modeling.errors import FlagError, suggestion
from reviewspan.modeling.examples import make_examples
from reviewspan.modeling.packing import PACKABLE
from reviewspan.taggers.threads import keep_freed_memory, share_cores
from reviewspan.training import processes
from reviewspan.training.calibration import calibrate
from reviewspan.training.encoder.arguments import (
    parse_trainer_flags,
    shaping_flags,
    training_arguments,
)
from reviewspan.training.encoder.callbacks import Reporting, Reseeding, Validating
from reviewspan.training.encoder.checkpoints import Checkpoints, writing
from reviewspan.training.encoder.embedding_rows import training_only_rows
from reviewspan.training.encoder.starting_model import starting_model
from reviewspan.training.encoder.trainer import CrfTrainer
from reviewspan.training.jobs import OnValidation
from reviewspan.training.options import Options
from reviewspan.training.run_folder import RunFolder
from reviewspan.training.tracking import Tracker, with_headline

logger = logging.getLogger(__name__)
_MAX_ADDED_EPOCHS = 30


class EncoderJob:
    on_main = staticmethod(processes.on_main)
    signalled = False  # told to stop during the last step, when saving means finishing

    def __init__(self, options: Options) -> None:
        # Its reports of unused pretraining heads and of shards tell a user nothing.
        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        warnings.filterwarnings("ignore", "`broadcast_buffers` is deprecated")  # accelerate's call
        self.options = options
        self.flags = parse_trainer_flags(options)
        self.args = training_arguments(options, self.flags)
        self.device = str(self.args.device).removesuffix(":0")
        share_cores()
        keep_freed_memory()

    def shaping(self) -> dict[str, Any]:
        shaping = shaping_flags(self.flags) | {"processes": self.args.world_size}
        # A folder, such as last week's model, can change under the same name.
        if (start := Path(str(self.options.model_name_or_path))).is_dir():
            weights = sorted([*start.glob("*.safetensors"), *start.glob("pytorch_model*.bin")])
            shaping["starting weights"] = " ".join(file_digest(file)[:12] for file in weights)
        return shaping

    def prepare(self, splits: Splits, folder: RunFolder) -> None:
        args = self.args
        transformers.set_seed(args.seed)
        self.model, self.tokenizer = starting_model(self.options, splits.train)
        self.examples = make_examples(splits.train, self.tokenizer, self.model.config)
        self.validation, self.folder = splits.validation, folder
        self.metric = self._metric_for_best()

        args.output_dir = str(folder.work)
        if not self.validation:
            args.eval_strategy = transformers.IntervalStrategy.NO
        if args.ddp_find_unused_parameters is None:
            args.ddp_find_unused_parameters = self.model.encoder.config.model_type not in PACKABLE
        batch = args.train_batch_size * args.gradient_accumulation_steps * args.world_size
        epochs = math.ceil(self.options.min_steps / math.ceil(len(self.examples) / batch))
        args.num_train_epochs = max(args.num_train_epochs, min(epochs, _MAX_ADDED_EPOCHS))
        logger.info(
            "Training %s on %s reviews%s, on %s in %s.",
            self.options.model_name_or_path,
            f"{len(splits.train):,}",
            " with pairs" if self.model.config.settings.has_pairs else "",
            self.device
            if args.world_size == 1
            else f"{args.world_size} {args.device.type} processes",
            "bf16" if args.bf16 else "fp16" if args.fp16 else "fp32",
        )

    def fit(self, tracker: Tracker, on_validation: OnValidation | None) -> list[dict[str, Any]]:
        options, model = self.options, self.model
        del self.model  # so that its memory is free when the saved model is scored
        validating = Validating(self.metric, on_validation)
        used_ids = {token for example in self.examples for token in example["input_ids"]}
        with training_only_rows(model, used_ids), closing(Reporting(tracker)) as reporting:
            trainer = CrfTrainer(
                options,
                model=model,
                args=self.args,
                train_dataset=self.examples,
                eval_dataset=self.validation,
                data_collator=AuxiliaryLabelCollator(model.config),
                processing_class=self.tokenizer,
                callbacks=[Reseeding(), validating, reporting],
            )
            for default in (PrinterCallback, ProgressCallback):
                trainer.remove_callback(default)
            work, minutes = self.folder.work, options.checkpoint_minutes
            checkpoints = Checkpoints(trainer, work, minutes, validating.best_weights)
            checkpoints.train()
            self.signalled = checkpoints.signalled
            if validating.best_weights:
                model.load_state_dict(validating.best_weights)

        # Pairs have a threshold of their own, which counts their terms' doubt already.
        drop_unsure = options.drop_unsure_terms and not model.config.settings.has_pairs
        model.config.update(calibrate(trainer.tag, self.validation, drop_unsure))
        if processes.is_main():
            with writing(self.folder.model):
                model.save_pretrained(self.folder.model)
                self.tokenizer.save_pretrained(self.folder.model)
        return trainer.state.log_history

    def _metric_for_best(self) -> str | None:
        if not (self.options.load_best_model_at_end and self.validation):
            return None
        metric = self.options.metric_for_best_model.removeprefix("eval_")
        known = with_headline(score_reviews(self.validation, self.validation))
        if metric not in known:
            raise FlagError(
                f"--metric_for_best_model {metric}: no such measure{suggestion(metric, known)}"
            )
        return metric
