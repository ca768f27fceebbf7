"""Importing the libraries that only an extra installs."""

from importlib import import_module
from typing import Any

from reviewspan.modeling.errors import ReviewspanError


def import_extra(module: str, extra: str) -> Any:
    """Import `module`, or say how to install the extra that brings it."""
    try:
        return import_module(module)
    except ModuleNotFoundError as error:
        raise ReviewspanError(
            f'this needs {error.name}; in the reviewspan checkout, run: pip install ".[{extra}]"'
        ) from None
