"""pytorch-crf's likelihood, without its loop over positions where that loop is the whole cost."""

import torch
from torch import Tensor
from torchcrf import CRF


def negative_log_likelihood(crf: CRF, emissions: Tensor, tags: Tensor, mask: Tensor) -> Tensor:
    """Summed over rows. `mask` (rows, length) has no holes, and may be false throughout a row."""
    used = mask[:, 0]
    with torch.autocast(emissions.device.type, enabled=False):
        if emissions.is_cuda:
            return (by_halving(crf, emissions, tags, mask) * used).sum()
        return -crf(emissions[used], tags[used], mask[used], reduction="sum")


def by_halving(crf: CRF, emissions: Tensor, tags: Tensor, mask: Tensor) -> Tensor:
    """Each row's negative log-likelihood, in a few large operations.

    A GPU waits on each small one. The sum over all paths is a product of one matrix for each
    position, so neighbours are multiplied in pairs until one is left.
    """
    rows, length, size = emissions.shape
    # (rows, length, from tag, to tag). Every tag leads to the first position alike.
    moves = [crf.start_transitions.expand(1, size, size), crf.transitions.expand(length, -1, -1)]
    steps = (torch.cat(moves)[:length] + emissions[:, :, None]).double()

    last = tags.gather(1, (mask.sum(1, keepdim=True) - 1).clamp(min=0))[:, 0]
    taken = steps.flatten(2).gather(2, (tags.roll(1, 1) * size + tags)[..., None])[..., 0]
    gold = (taken * mask).sum(1) + crf.end_transitions[last]

    scale = steps.detach().amax((2, 3), keepdim=True)
    unchanged = torch.eye(size, dtype=steps.dtype, device=steps.device)
    factors = torch.where(mask[..., None, None], (steps - scale).exp(), unchanged)
    filler = unchanged.expand(rows, (1 << (length - 1).bit_length()) - length, -1, -1)
    factors, total = torch.cat([factors, filler], 1), (scale.flatten(1) * mask).sum(1)
    while factors.shape[1] > 1:
        factors = torch.matmul(*factors.unflatten(1, (-1, 2)).unbind(2))
        scale = factors.detach().amax((2, 3), keepdim=True)
        factors, total = factors / scale, total + scale.log().flatten(1).sum(1)
    total = total + (factors[:, 0, 0] @ crf.end_transitions.double().exp()).log()
    return (total - gold).float()
