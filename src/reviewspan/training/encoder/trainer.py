"""transformers' `Trainer`, validating with the tagging loop and weighing every example alike."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import torch
from torch import Tensor
from transformers import Trainer

from reviewspan.extractor import Extractor
from reviewspan.metrics import score_reviews
from reviewspan.modeling.model import BertCrfForTokenClassification
from reviewspan.modeling.network import TorchNetwork
from reviewspan.modeling.record import Review
from reviewspan.modeling.tagging import NeuralTagger
from reviewspan.training import processes
from reviewspan.training.encoder import bf16_copies
from reviewspan.training.options import Options
from reviewspan.training.summary import Scores
from reviewspan.training.tracking import with_headline

Batch = dict[str, Any]


class CrfTrainer(Trainer):
    model: BertCrfForTokenClassification
    processing_class: Any  # a fast tokenizer
    eval_dataset: Any  # a list of reviews

    def __init__(self, options: Options, **arguments: Any) -> None:
        super().__init__(**arguments)
        self.own_rates = {
            "crf": options.crf_learning_rate,
            "classifier": options.head_learning_rate,
            "pair_head": options.head_learning_rate,
        }
        self.save_checkpoint: Callable[[], None] = lambda: None
        self.loss_was_finite = True
        self.bf16_optimizer: bf16_copies.Bf16AdamW | None = None

    def create_optimizer(self, model: Any = None) -> torch.optim.Optimizer:
        if self.optimizer is None:
            model = self.model if model is None else model
            decaying = set(self.get_decay_parameter_names(model))
            groups: dict[tuple[float, float], list[Tensor]] = {}
            for name, weights in model.named_parameters():
                part = name.removeprefix("module.").partition(".")[0]
                rate = self.own_rates.get(part)
                decay = self.args.weight_decay if name in decaying and part != "crf" else 0.0
                key = (self.args.learning_rate if rate is None else rate, decay)
                groups.setdefault(key, []).append(weights)
            kind, settings = self.get_optimizer_cls_and_kwargs(self.args, model)
            grouped = [{"params": p, "lr": r, "weight_decay": d} for (r, d), p in groups.items()]
            if bf16_copies.suits(self.model.encoder, self.args):
                self.optimizer = self.bf16_optimizer = bf16_copies.Bf16AdamW(grouped, **settings)
                self.add_callback(self.bf16_optimizer)
            else:
                self.optimizer = kind(grouped, **settings)
        return self.optimizer

    def _clip_grad_norm(self, model: Any) -> Tensor:
        if self.bf16_optimizer is None:
            return super()._clip_grad_norm(model)
        return self.bf16_optimizer.clip(self.args.max_grad_norm)

    def get_batch_samples(
        self, epoch_iterator: Iterator, num_batches: int, device: torch.device
    ) -> tuple[list[Batch], None]:
        """One step's batches, each with the weight that makes the step a mean over its examples.

        So the step is the same however it is cut into processes and accumulation steps.
        """
        batches, _ = super().get_batch_samples(epoch_iterator, num_batches, device)
        counts = [len(batch["input_ids"]) for batch in batches]
        args, loader = self.args, self.accelerator.gradient_state
        if args.world_size > 1 and loader.end_of_dataloader and loader.remainder > 0:
            # Accelerate fills up the epoch's last batches with repeats, which must not count.
            counts[-1] = max(0, min(counts[-1], loader.remainder - args.process_index * counts[-1]))
            batches[-1] = {key: rows[: max(1, counts[-1])] for key, rows in batches[-1].items()}
        total = sum(processes.from_all(sum(counts)))
        shares = len(batches) * args.world_size
        return [
            b | {"weight": n * shares / total} for b, n in zip(batches, counts, strict=True)
        ], None

    def compute_loss(self, model: Any, inputs: Batch, *_: Any, **__: Any) -> Tensor:
        loss = model(**{key: rows for key, rows in inputs.items() if key != "weight"}).loss
        self.loss_was_finite &= bool(loss.isfinite())
        return loss * inputs["weight"]

    def tag(self, reviews: Sequence[Review], **settings: Any) -> list[Review]:
        """The model's records, shared out so that each review is tagged by exactly one process."""
        tagger = NeuralTagger(
            TorchNetwork(self.model, self.args.bf16),
            self.processing_class.backend_tokenizer,
            replace(self.model.config.settings, **settings),
        )
        count = self.args.world_size
        share = Extractor(tagger).extract_many(reviews[self.args.process_index :: count])
        shares = processes.from_all(list(share))
        return [shares[index % count][index // count] for index in range(len(reviews))]

    def evaluate(self, *_: Any, **__: Any) -> Scores:
        scores = with_headline(score_reviews(self.eval_dataset, self.tag(self.eval_dataset)))
        metrics = {f"eval_{name}": value for name, value in scores.items()}
        self.log(dict(metrics))
        self.control = self.callback_handler.on_evaluate(
            self.args, self.state, self.control, metrics
        )
        return metrics

    def _save_checkpoint(self, model: Any, trial: Any) -> None:
        self.save_checkpoint()

    def _load_rng_state(self, checkpoint: str | None) -> None:
        """There is none to load: `Reseeding` derives it from the step."""
