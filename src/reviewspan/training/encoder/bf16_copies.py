"""bf16 training on a CPU that passes over the weights as few times as it can.

Autocast casts each weight down, casts its gradient up, measures it, clips it and only then updates:
five trips through memory. Here the encoder multiplies by lasting bf16 copies, and the optimizer
does all of that to one weight at a time, while it is in the cache. The arithmetic is the same.
"""

from functools import partial
from typing import Any

import torch
from torch import Tensor, nn
from torch.optim.adam import adam
from transformers import PreTrainedModel, TrainerCallback, TrainingArguments

from reviewspan.modeling.packing import can_pack


def suits(encoder: PreTrainedModel, args: TrainingArguments) -> bool:
    return (
        args.device.type == "cpu"
        and args.bf16
        and args.optim == "adamw_torch_fused"
        and args.max_grad_norm > 0
        and not args.torch_compile
        # Several processes, or several batches a step, add their gradients up in fp32.
        and args.world_size == args.gradient_accumulation_steps == 1
        # These encoders reach a layer's weight only by calling the layer.
        and can_pack(encoder, args.device)
    )


class Bf16AdamW(torch.optim.AdamW, TrainerCallback):
    """AdamW that takes gradients from the copies, and keeps the copies up to date.

    It is a callback too, so that it makes them after a checkpoint's weights are loaded.
    """

    def on_train_begin(self, *_: Any, **more: Any) -> None:
        self._layers = [part for part in more["model"].encoder.modules() if type(part) is nn.Linear]
        self._copies: dict[Tensor, Tensor] = {}
        for layer in self._layers:
            copy = layer.weight.detach().bfloat16().requires_grad_(layer.weight.requires_grad)
            self._copies[layer.weight] = copy
            vars(layer)["forward"] = partial(nn.functional.linear, weight=copy, bias=layer.bias)

    def on_train_end(self, *_: Any, **__: Any) -> None:
        for layer in self._layers:
            del layer.forward
        self._copies.clear()

    def clip(self, max_norm: float) -> Tensor:
        """The gradients' norm. The next step scales them down to `max_norm`."""
        holders = (self._copies.get(p, p) for group in self.param_groups for p in group["params"])
        norms = [torch.linalg.vector_norm(h.grad).float() for h in holders if h.grad is not None]
        norm = torch.linalg.vector_norm(torch.stack(norms))
        self._divisor = ((norm + 1e-6) / max_norm).clamp(min=1)
        return norm

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        for group in self.param_groups:
            for weights in group["params"]:
                holder = self._copies.get(weights, weights)
                if holder.grad is not None:
                    self._update(weights, holder.grad.float(), group)
                    holder.copy_(weights)
                    holder.grad = None

    def _update(self, weights: Tensor, gradient: Tensor, group: dict[str, Any]) -> None:
        if not (state := self.state[weights]):
            state["step"] = torch.tensor(0.0)
            state["exp_avg"], state["exp_avg_sq"] = (torch.zeros_like(weights) for _ in range(2))
        adam(
            [weights],
            [gradient],
            [state["exp_avg"]],
            [state["exp_avg_sq"]],
            [],
            [state["step"]],
            fused=True,
            grad_scale=self._divisor,
            beta1=group["betas"][0],
            beta2=group["betas"][1],
            decoupled_weight_decay=True,
            **{key: group[key] for key in ("lr", "weight_decay", "eps", "amsgrad", "maximize")},
        )
