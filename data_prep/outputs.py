"""Outputs that get their name only when whole, are locked meanwhile, and replace nothing."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from reviewspan.modeling.errors import ReviewspanError


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """Keep other reviewspan processes from writing `path`. The lock dies with the process."""
    path.parent.mkdir(parents=True, exist_ok=True)
    lock = FileLock(path.with_name(f".{path.name}.lock"), blocking=False)
    try:
        lock.acquire()
    except Timeout:
        raise ReviewspanError(f"{path}: another run is writing it") from None
    try:
        yield
    finally:
        # Removed while still held, which filelock allows for; on Windows, releasing removes it.
        with suppress(OSError):
            Path(lock.lock_file).unlink()
        lock.release()


def refuse_existing(path: Path, overwrite: bool) -> None:
    if path.exists() and not overwrite:
        raise ReviewspanError(f"{path}: already exists; pass --overwrite to replace it")


@contextmanager
def whole_file(path: Path, overwrite: bool = False) -> Iterator[Path]:
    """Yield a scratch path to write, which becomes `path` if the block ends without an error."""
    with locked(path):
        refuse_existing(path, overwrite)
        partial = path.with_name(f".{path.name}.partial")
        try:
            yield partial
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)


@contextmanager
def whole_folder(path: Path, overwrite: bool = False) -> Iterator[Path]:
    """As `whole_file`, for a folder. One that it replaces stays whole until the new one is."""
    path = path.resolve()  # `.` has no name
    with locked(path):
        refuse_existing(path, overwrite)
        scratch = path.with_name(f".{path.name}.partial")
        shutil.rmtree(scratch, ignore_errors=True)
        (scratch / "new").mkdir(parents=True)
        try:
            yield scratch / "new"
            if path.exists():
                path.rename(scratch / "replaced")
            (scratch / "new").rename(path)
        finally:
            shutil.rmtree(scratch)
