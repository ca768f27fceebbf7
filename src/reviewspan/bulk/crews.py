"""Who tags the chunks: this process alone, or all that `accelerate launch` started.

Process 0 reads the input and writes the output. It sends each process a chunk and gets the answers
back over the launcher's network, so the machines need no shared disk.
"""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta
from typing import Any

from reviewspan.bulk.model import Answer, Model
from reviewspan.modeling.errors import ReviewspanError
from reviewspan.modeling.record import Review

# The others wait while process 0 reads or writes a large file. A death is noticed at once.
_PATIENCE = timedelta(days=1)


class Alone:
    size = 1

    def __init__(self, model: Model) -> None:
        self.model = model

    def answer(self, chunks: list[list[Review]]) -> list[list[Answer]]:
        return [self.model.answer(chunk) for chunk in chunks]


class Group:
    """Texts and answers are small, so they travel by gloo even between GPUs."""

    def __init__(self, distributed: Any, model: Model) -> None:
        self.model = model
        self.size: int = distributed.get_world_size()
        self.leads: bool = distributed.get_rank() == 0
        self._distributed = distributed
        self._mid_turn = False

    def answer(self, chunks: list[list[Review]]) -> list[list[Answer]]:
        answered: list[Any] = [None] * self.size
        self._mid_turn = True
        # The user's other columns stay in this process.
        bare = [[Review(r.id, r.text, words=r.words) for r in chunk] for chunk in chunks]
        own = self._scatter(bare + [[]] * (self.size - len(chunks)))
        _talk(self._distributed.gather_object, self.model.answer(own), answered)
        self._mid_turn = False
        return answered[: len(chunks)]

    def serve(self) -> None:
        """Tag what process 0 sends, until it sends None."""
        while (chunk := self._scatter(None)) is not None:
            _talk(self._distributed.gather_object, self.model.answer(chunk))

    def dismiss(self) -> None:
        if not self._mid_turn:
            with suppress(ReviewspanError):  # the output is whole, or has its own error
                self._scatter([None] * self.size)

    def _scatter(self, parts: list[Any] | None) -> Any:
        own = [None]
        _talk(self._distributed.scatter_object_list, own, parts)
        return own[0]


@contextmanager
def assemble(model_name: str, device: str | None) -> Iterator[Alone | Group | None]:
    """Yield the crew to the process that leads it, and None to another when its work is done."""
    if "LOCAL_RANK" not in os.environ or int(os.environ.get("WORLD_SIZE", "1")) == 1:
        yield Alone(Model(model_name, device))
        return
    import torch
    from torch import distributed

    if device is None and torch.cuda.is_available():
        device = f"cuda:{int(os.environ['LOCAL_RANK']) % torch.cuda.device_count()}"
    # Loaded first: parts of torch hold on to a group that exists when they are imported. Its
    # threads would then outlive the interpreter, and now and then abort the process as it exits.
    model = _try_loading(model_name, device)
    _talk(distributed.init_process_group, "gloo", timeout=_PATIENCE)
    try:
        group = Group(distributed, _same_everywhere(distributed, model_name, model))
        if group.leads:
            try:
                yield group
            finally:
                group.dismiss()
        else:
            group.serve()
            yield None
    finally:
        distributed.destroy_process_group()


def _try_loading(name: str, device: str | None) -> Model | str:
    """The model, or why it cannot be loaded."""
    try:
        model = Model(name, device)
        model.answer([])
    except ReviewspanError as error:
        return str(error)
    return model


def _same_everywhere(distributed: Any, name: str, model: Model | str) -> Model:
    """Make sure that every process has loaded the same model."""
    own = (None, model) if isinstance(model, str) else (model.digest, None)
    states: list[Any] = [None] * distributed.get_world_size()
    _talk(distributed.all_gather_object, states, own)
    for rank, (digest, failure) in enumerate(states):
        if failure:
            raise ReviewspanError(f"process {rank}: {failure}")
        if digest != states[0][0]:
            raise ReviewspanError(
                f"{name}: its files differ between processes 0 and {rank}; "
                "copy the same model folder to each machine"
            )
    assert isinstance(model, Model)
    return model


def _talk(call: Callable[..., Any], *args: Any, **options: Any) -> None:
    try:
        call(*args, **options)
    except RuntimeError as error:
        raise ReviewspanError(
            f"lost touch with another process; run the same command to go on ({error})"
        ) from None
