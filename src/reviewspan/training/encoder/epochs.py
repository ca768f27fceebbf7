"""The training examples, varied afresh for each epoch."""

from collections.abc import Sequence
from random import Random
from typing import Any

from transformers import TrainerCallback, TrainerControl, TrainerState, TrainingArguments

from reviewspan.modeling.config import BertCrfConfig
from reviewspan.modeling.examples import Example, examples_by_review
from reviewspan.modeling.record import Review
from reviewspan.training.augment import TermSwapper, joined, with_wrong_terms
from reviewspan.training.options import Options


class VariedExamples(TrainerCallback):
    """A dataset that depends on the seed and the epoch alone, so every process has the same."""

    def __init__(
        self, reviews: Sequence[Review], tokenizer: Any, config: BertCrfConfig, options: Options
    ) -> None:
        self._reviews = [review for review in reviews if review.terms is not None]
        self._tokenizer, self._config, self._options = tokenizer, config, options
        self._swapper = TermSwapper(self._reviews)
        self._plain = examples_by_review(self._reviews, tokenizer, config)
        self._examples = [example for examples in self._plain for example in examples]
        self._mask_id = tokenizer.mask_token_id or config.settings.unknown_id
        self.used_ids = {i for example in self._examples for i in example["input_ids"]}
        self.used_ids |= {self._mask_id}

    def __len__(self) -> int:
        return len(self._examples)

    def __getitem__(self, index: int) -> Example:
        return self._examples[index]

    def on_epoch_begin(
        self, args: TrainingArguments, state: TrainerState, control: TrainerControl, **_: Any
    ) -> None:
        options, random = self._options, Random(f"{args.seed} {int(state.epoch or 0)}")
        varied, reviews = self._plain, self._reviews
        if options.swap_terms or options.join_reviews:
            reviews = [self._swapper.swapped(r, options.swap_terms, random) for r in self._reviews]
            reviews = [
                joined([r, random.choice(reviews)]) if random.random() < options.join_reviews else r
                for r in reviews
            ]
            varied = examples_by_review(reviews, self._tokenizer, self._config)
        if options.wrong_terms and self._config.settings.has_pairs:
            wrong = [with_wrong_terms(r, options.wrong_terms, random) for r in reviews]
            others = examples_by_review(wrong, self._tokenizer, self._config)
            varied = [
                [*map(_with_rows_of, *both, strict=True)]
                for both in zip(varied, others, strict=True)
            ]
        # Trainer has counted the examples, so a review must keep its number of windows.
        self._examples = [
            self._masked(example, random)
            for plain, new in zip(self._plain, varied, strict=True)
            for example in (new if len(new) == len(plain) else plain)
        ]

    def _masked(self, example: Example, random: Random) -> Example:
        opening, *inside, closing = example["input_ids"]
        share = self._options.mask_subwords
        inside = [self._mask_id if random.random() < share else own for own in inside]
        return {**example, "input_ids": [opening, *inside, closing]}


def _with_rows_of(example: Example, other: Example) -> Example:
    known = {tuple(row[:4]) for row in example["pair_rows"]}
    new = [i for i, row in enumerate(other["pair_rows"]) if tuple(row[:4]) not in known]
    return {
        **example,
        "pair_rows": example["pair_rows"] + [other["pair_rows"][i] for i in new],
        "pair_answers": example["pair_answers"] + [other["pair_answers"][i] for i in new],
    }
