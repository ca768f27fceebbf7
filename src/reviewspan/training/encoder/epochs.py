"""The training examples, which a long run varies afresh for each epoch."""

from collections.abc import Sequence
from random import Random
from typing import Any

from transformers import TrainerCallback, TrainerControl, TrainerState, TrainingArguments

from reviewspan.modeling.config import BertCrfConfig
from reviewspan.modeling.examples import Example, examples_by_review
from reviewspan.modeling.record import Review
from reviewspan.training.augment import TermSwapper

_SWAPPED_TERMS = 0.2
_HIDDEN_SUBWORDS = 0.1


class VariedExamples(TrainerCallback):
    """A dataset that depends on the seed and the epoch alone, so every process has the same."""

    def __init__(
        self,
        reviews: Sequence[Review],
        tokenizer: Any,
        config: BertCrfConfig,
        above_epochs: int | None,
    ) -> None:
        self._reviews = [review for review in reviews if review.terms is not None]
        self._tokenizer, self._config, self._above_epochs = tokenizer, config, above_epochs
        self._plain = examples_by_review(self._reviews, tokenizer, config)
        self._examples = [example for examples in self._plain for example in examples]
        self._mask_id = tokenizer.mask_token_id or config.settings.unknown_id
        self.used_ids = {i for example in self._examples for i in example["input_ids"]}
        if above_epochs is not None:
            self.used_ids.add(self._mask_id)

    def __len__(self) -> int:
        return len(self._examples)

    def __getitem__(self, index: int) -> Example:
        return self._examples[index]

    def on_epoch_begin(
        self, args: TrainingArguments, state: TrainerState, control: TrainerControl, **_: Any
    ) -> None:
        # Varied text is learned more slowly, so it pays only where the plain would be memorised.
        if self._above_epochs is None or state.num_train_epochs <= self._above_epochs:
            return
        random, swapper = Random(f"{args.seed} {int(state.epoch or 0)}"), TermSwapper(self._reviews)
        reviews = [swapper.swapped(review, _SWAPPED_TERMS, random) for review in self._reviews]
        varied = examples_by_review(reviews, self._tokenizer, self._config)
        # Trainer has counted the examples, so a review must keep its number of windows.
        self._examples = [
            self._masked(example, random)
            for plain, new in zip(self._plain, varied, strict=True)
            for example in (new if len(new) == len(plain) else plain)
        ]

    def _masked(self, example: Example, random: Random) -> Example:
        opening, *inside, closing = example["input_ids"]
        inside = [self._mask_id if random.random() < _HIDDEN_SUBWORDS else own for own in inside]
        return {**example, "input_ids": [opening, *inside, closing]}
