"""Agreeing among the processes of one run. With one process, each of these is a plain call."""

import gc
import os
from collections.abc import Callable

from reviewspan.modeling.errors import ReviewspanError


def is_main() -> bool:
    return os.environ.get("RANK", "0") == "0"


def on_main[T](action: Callable[[], T]) -> T:
    """Run `action` in the first process; every process gets its result, or its error."""
    import torch.distributed as distributed

    if not distributed.is_initialized():
        return action()
    outcome: list = ["the first process stopped", None]  # its failure, or else its result
    try:
        if is_main():
            outcome = [None, action()]
    except ReviewspanError as error:
        outcome[0] = str(error)
    finally:
        distributed.broadcast_object_list(outcome)
    if outcome[0] is not None:
        raise ReviewspanError(outcome[0])
    return outcome[1]


def from_all[T](value: T) -> list[T]:
    """Each process's `value`, in rank order."""
    import torch.distributed as distributed

    if not distributed.is_initialized():
        return [value]
    values = [value] * distributed.get_world_size()
    distributed.all_gather_object(values, value)
    return values


def leave_group() -> None:
    """Without this, gloo's threads can outlive the interpreter and abort the process at exit."""
    import torch.distributed as distributed

    gc.collect()
    if distributed.is_initialized():
        distributed.destroy_process_group()
