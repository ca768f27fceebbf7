"""Training only the embedding rows that the training data uses.

A corpus touches a few thousand rows of a table that can be two thirds of the model. The others
never get a gradient, so they need neither one nor optimizer state.
"""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

import torch
from torch import Tensor, nn
from transformers import PreTrainedModel


class UsedRows(nn.Module):
    """An embedding whose only parameter is a copy of some of its rows."""

    table: Tensor
    used: Tensor
    slots: Tensor

    def __init__(self, table: Tensor, used: Tensor) -> None:
        super().__init__()
        self.rows = nn.Parameter(table[used])
        slots = torch.full((len(table),), -1).index_put((used,), torch.arange(len(used)))
        # Not persistent, which keeps the table out of checkpoints too.
        for name, tensor in {"table": table, "used": used, "slots": slots}.items():
            self.register_buffer(name, tensor, persistent=False)

    def forward(self, ids: Tensor) -> Tensor:
        slots = self.slots[ids]
        trained = nn.functional.embedding(slots.clamp(min=0), self.rows)
        return torch.where(slots[..., None] >= 0, trained, self.table[ids])


@contextmanager
def training_only_rows(model: PreTrainedModel, ids: Iterable[int]) -> Iterator[None]:
    """Within the block, train just these rows; after it, the model has its whole table again."""
    whole = model.get_input_embeddings()
    if type(whole) is not nn.Embedding:
        yield  # a subclass may do more than look rows up
        return
    used = sorted(set(ids) - {whole.padding_idx})
    part = UsedRows(whole.weight.detach(), torch.tensor(used))
    model.set_input_embeddings(part)
    yield
    whole.weight.data = part.table.index_put_((part.used,), part.rows.detach())
    model.set_input_embeddings(whole)
