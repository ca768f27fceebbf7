"""The answers of a run so far, kept beside its output so that a killed run can go on."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

import msgspec

from reviewspan.bulk.model import Answer

logger = logging.getLogger(__name__)


class Journal:
    """The run's key on the first line, and then one line for each chunk."""

    def __init__(self, file: BinaryIO, output: Path, key: str) -> None:
        self._file = file
        heading = f"{key}\n".encode()
        file.seek(0)
        found = file.readline()
        self._resuming = found == heading
        if self._resuming:
            logger.info("%s: going on where the last run stopped", output)
        else:
            if found:
                logger.info("%s: starting again, as the input, model or flags changed", output)
            file.truncate(0)
            file.write(heading)

    def recall(self) -> list[Answer] | None:
        """The next chunk's answers, or None from where the last run stopped."""
        if not self._resuming:
            return None
        start = self._file.tell()
        line = self._file.readline()
        try:
            if line.endswith(b"\n"):
                return msgspec.json.decode(line)
        except msgspec.DecodeError, UnicodeError:
            pass  # torn when the machine lost power
        self._resuming = False
        self._file.truncate(start)
        return None

    def record(self, answers: list[Answer]) -> None:
        self._file.write(msgspec.json.encode(answers) + b"\n")
        self._file.flush()


def journal_path(output: Path) -> Path:
    return output.with_name(f".{output.name}.progress")


@contextmanager
def open_journal(output: Path, key: str) -> Iterator[Journal]:
    """Call it while holding the output's lock. The journal is deleted if the block ends well."""
    path = journal_path(output)
    with path.open("a+b") as file:
        yield Journal(file, output, key)
    path.unlink()
