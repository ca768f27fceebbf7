"""What the teacher makes of each text, and the student's training on that."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from random import Random

import numpy as np
import torch
from tokenizers import Tokenizer
from torch import Tensor
from transformers import PreTrainedTokenizerFast, get_linear_schedule_with_warmup

from reviewspan.data_prep.progress import progress_bar
from reviewspan.extractor import review_chunks
from reviewspan.modeling.collator import AuxiliaryLabelCollator
from reviewspan.modeling.config import BertCrfConfig
from reviewspan.modeling.examples import examples_by_review
from reviewspan.modeling.labels import IGNORED
from reviewspan.modeling.model import BertCrfForTokenClassification
from reviewspan.modeling.record import Review
from reviewspan.modeling.tagging import NeuralTagger
from reviewspan.modeling.windows import Cutter

Batch = dict[str, Tensor]

_BATCH_SUBWORDS = 1500
_LEARNING_RATE = 8e-3
_WEIGHT_DECAY = 0.05
_TEMPERATURE = 2
_SOFT_WEIGHT = 4
_HIDDEN_SUBWORDS = 0.03  # so that it learns to read around what it does not know


@dataclass
class Lessons:
    """The teacher's records, and for each the log-probabilities of its words' tags."""

    reviews: list[Review] = field(default_factory=list)
    marginals: list[np.ndarray] = field(default_factory=list)

    def add(self, teacher: NeuralTagger, texts: Sequence[str], title: str) -> None:
        with progress_bar("texts", desc=title, total=len(texts)) as bar:
            for chunk in review_chunks(texts):
                reviews, marginals = teacher.tag_with_marginals(chunk)
                self.reviews += reviews
                self.marginals += marginals
                bar.update(len(chunk))

    def batches(self, tokenizer: Tokenizer, config: BertCrfConfig) -> list[Batch]:
        """Each holds windows of one length, and `marginals` for its words, end to end."""
        wrapped = PreTrainedTokenizerFast(tokenizer_object=tokenizer)
        cutter, by_length = Cutter(tokenizer, config.settings), defaultdict(list)
        for examples, pieces, marginals in zip(
            examples_by_review(self.reviews, wrapped, config),
            cutter.cut([review.text for review in self.reviews]),
            self.marginals,
            strict=True,
        ):
            for example, window in zip(examples, cutter.windows(pieces), strict=True):
                first, stop = window.seen
                by_length[len(example["input_ids"])].append((example, marginals[first:stop]))
        collate, batches = AuxiliaryLabelCollator(config), []
        for length, group in sorted(by_length.items()):
            count = -(-len(group) * length // _BATCH_SUBWORDS)
            for first in range(count):
                own, targets = zip(*group[first::count], strict=True)
                soft = torch.from_numpy(np.concatenate(targets)).float()
                batches.append(collate(own) | {"marginals": soft})
        return batches


def learn(
    student: BertCrfForTokenClassification, batches: list[Batch], epochs: int, random: Random
) -> None:
    """The CRF learns the teacher's best path and its pairs; each word learns its marginals too."""
    steps, unknown = epochs * len(batches), student.config.settings.unknown_id
    optimizer = torch.optim.AdamW(
        student.train().parameters(), _LEARNING_RATE, weight_decay=_WEIGHT_DECAY, fused=True
    )
    schedule = get_linear_schedule_with_warmup(optimizer, steps // 30, steps)
    with progress_bar("steps", desc="Student learning", total=steps) as bar:
        for _ in range(epochs):
            for batch in random.sample(batches, len(batches)):
                inputs = dict(batch)
                soft, ids = inputs.pop("marginals"), inputs["input_ids"]
                inputs["input_ids"] = ids.masked_fill(
                    torch.rand(ids.shape) < _HIDDEN_SUBWORDS, unknown
                )
                output = student(**inputs)
                soft_loss = torch.nn.functional.cross_entropy(
                    output.logits[batch["labels"] != IGNORED] / _TEMPERATURE,
                    (soft / _TEMPERATURE).softmax(1),
                    reduction="sum",
                )
                # Summed, so that a small batch of a rare length counts for no more than it holds.
                ((output.loss * len(ids) + _SOFT_WEIGHT * soft_loss) / _BATCH_SUBWORDS).backward()
                optimizer.step()
                schedule.step()
                optimizer.zero_grad()
                bar.update()
