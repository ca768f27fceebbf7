"""Batches for `BertCrfForTokenClassification`."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from .config import BertCrfConfig
from .examples import Example
from .labels import IGNORED
from .pairing import ROW_SIZE


def pad(rows: Sequence[Sequence[int]], value: int) -> Tensor:
    padded = np.full((len(rows), max(map(len, rows))), value, np.int64)
    for target, row in zip(padded, rows, strict=True):
        target[: len(row)] = row
    return torch.from_numpy(padded)


def pad_inputs(windows: Sequence[Sequence[int]]) -> dict[str, Tensor]:
    ids = pad(windows, -1)
    return {"input_ids": ids.clamp(min=0), "attention_mask": ids >= 0}


class AuxiliaryLabelCollator:
    """Pads examples, and spreads each word's tag over its subwords as the model's head needs."""

    def __init__(self, config: BertCrfConfig) -> None:
        self.settings = config.settings
        self.tags = config.tags

    def __call__(self, examples: Sequence[Example]) -> dict[str, Tensor]:
        batch = pad_inputs([example["input_ids"] for example in examples])
        labels = [self.tags.spread(e["word_tags"], e["subword_counts"]) for e in examples]
        batch["labels"] = pad(labels, IGNORED)
        if self.settings.has_pairs:
            # A row of padding has no right answer.
            shape = (len(examples), max(1, *(len(e["pair_rows"]) for e in examples)))
            rows = np.zeros((*shape, ROW_SIZE), np.int64)
            answers = np.zeros((*shape, 1 + len(self.settings.polarities)), bool)
            for index, example in enumerate(examples):
                if count := len(example["pair_rows"]):
                    rows[index, :count] = example["pair_rows"]
                    answers[index, :count] = example["pair_answers"]
            batch["pair_rows"] = torch.from_numpy(rows)
            batch["pair_answers"] = torch.from_numpy(answers)
        return batch
