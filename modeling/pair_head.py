"""The head that gives a candidate aspect and opinion no link, or a polarity."""

import torch
from torch import Tensor, nn

from .pairing import GAP_BUCKETS, MAX_BETWEEN, spans_to_pool


class PairHead(nn.Module):
    def __init__(self, hidden: int, width: int, polarities: int, dropout: float) -> None:
        super().__init__()
        self.project = nn.Linear(hidden, width)
        self.aspect = nn.Linear(width, width)
        self.opinion = nn.Linear(width, width)
        self.placement = nn.Embedding(1 + 2 * len(GAP_BUCKETS), width)
        self.between = nn.Embedding((MAX_BETWEEN + 1) ** 2, width)
        self.classify = nn.Sequential(
            nn.Linear(5 * width, width),
            nn.GELU(),
            nn.Dropout(dropout),
            nn.Linear(width, 1 + polarities),
        )

    def forward(self, states: Tensor, rows: Tensor) -> Tensor:
        """Logits (rows, 1 + polarities), from projected `states` and candidates' rows."""
        with torch.autocast(states.device.type, enabled=False):
            aspect, opinion, stretch = (_pool(states, *spans) for spans in spans_to_pool(rows))
            return self.judge(aspect, opinion, stretch, rows)

    def judge(self, aspect: Tensor, opinion: Tensor, stretch: Tensor, rows: Tensor) -> Tensor:
        """The same logits, from states that are already pooled."""
        placement, aspects, opinions = rows[:, 4:].unbind(1)
        aspect, opinion = self.aspect(aspect) * (placement > 0)[:, None], self.opinion(opinion)
        layout = self.placement(placement) + self.between(aspects * (MAX_BETWEEN + 1) + opinions)
        return self.classify(torch.cat([aspect, opinion, aspect * opinion, stretch, layout], 1))


def _pool(states: Tensor, starts: Tensor, stops: Tensor, mode: str) -> Tensor:
    lengths = stops - starts
    offsets = lengths.cumsum(0) - lengths
    shifts = (starts - offsets).repeat_interleave(lengths)
    members = shifts + torch.arange(len(shifts), device=states.device)
    return nn.functional.embedding_bag(members, states, offsets, mode=mode)
