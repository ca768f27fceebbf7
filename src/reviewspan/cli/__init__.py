"""The `reviewspan` command.

Each command is a module here with `main(argv) -> int`, imported only when it is called. A command
imports heavy libraries after it has parsed its flags, so `--help` is quick.
"""

import argparse
import io
import logging
import os
import sys
import time
from collections.abc import Sequence
from importlib import import_module

from reviewspan.modeling.errors import FlagError, ReviewspanError

COMMANDS = {
    "train": "train a model",
    "extract": "find terms and pairs in reviews",
    "evaluate": "score a model on labelled data",
    "score": "score a file of predictions against gold labels",
    "check": "tell what a labelled file holds, and what is wrong with it",
    "convert": "write labelled data in another format",
    "report": "make one HTML page of what reviews praise and complain about",
    "export": "write a faster copy of a model, in int8 ONNX",
    "distill": "teach a small model, tens of times as fast, what a trained one knows",
    "sweep": "search for the best training settings",
    "upload": "put a model on the Hugging Face Hub",
}
_TURN_SECONDS = 15


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command. Exit codes: 0 done, 1 failed, 2 wrong flags, 130 interrupted."""
    argv = list(sys.argv[1:] if argv is None else argv)
    parser = argparse.ArgumentParser(
        prog="reviewspan", description="Find what reviews talk about, and what they say of it."
    )
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, summary in COMMANDS.items():
        commands.add_parser(name, help=summary)
    command = parser.parse_args(argv[:1]).command
    _set_up_streams()
    try:
        return import_module(f"{__name__}.{command}").main(argv[1:])
    except ReviewspanError as error:
        return _fail(str(error), 2 if isinstance(error, FlagError) else 1)
    except BrokenPipeError:
        # The reader, such as `head`, has had enough; Python's last flush must not complain.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except OSError as error:
        return _fail(f"{error.filename}: {error.strerror}" if error.filename else str(error))
    except KeyboardInterrupt:
        return 130


def _fail(message: str, code: int = 1) -> int:
    if os.environ.get("LOCAL_RANK", "0") != "0":
        # A fault that all processes share is told once: when the first has told it and exited,
        # the launcher ends the others.
        time.sleep(_TURN_SECONDS)
    print(f"error: {message}", file=sys.stderr)
    return code


def _set_up_streams() -> None:
    """Results go to standard output as UTF-8; notes logged under `reviewspan` go to stderr."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
    logger = logging.getLogger("reviewspan")
    logger.handlers = [logging.StreamHandler(sys.stderr)]
    # Of several processes, the first speaks for all.
    logger.setLevel(logging.INFO if os.environ.get("RANK", "0") == "0" else logging.ERROR)
    logger.propagate = False
