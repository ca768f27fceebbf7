"""The head that gives a candidate aspect and opinion no link, or a polarity."""

import torch
from torch import Tensor, nn

from .pairing import GAP_BUCKETS, MAX_BETWEEN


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
        """Logits (rows, 1 + polarities), from projected `states` and `Candidate` rows."""
        with torch.autocast(states.device.type, enabled=False):
            return self.classify(self._features(states, rows))

    def _features(self, states: Tensor, rows: Tensor) -> Tensor:
        a_start, a_stop, o_start, o_stop, placement, aspects, opinions = rows.unbind(1)
        aspect = self.aspect(_pool(states, a_start, a_stop, "mean")) * (placement > 0)[:, None]
        opinion = self.opinion(_pool(states, o_start, o_stop, "mean"))
        stretch = _pool(states, a_start.minimum(o_start), a_stop.maximum(o_stop), "max")
        layout = self.placement(placement) + self.between(aspects * (MAX_BETWEEN + 1) + opinions)
        return torch.cat([aspect, opinion, aspect * opinion, stretch, layout], 1)


def _pool(states: Tensor, starts: Tensor, stops: Tensor, mode: str) -> Tensor:
    lengths = stops - starts
    offsets = lengths.cumsum(0) - lengths
    shifts = (starts - offsets).repeat_interleave(lengths)
    members = shifts + torch.arange(len(shifts), device=states.device)
    return nn.functional.embedding_bag(members, states, offsets, mode=mode)
