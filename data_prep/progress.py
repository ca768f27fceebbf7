"""The one progress bar."""

import sys
from typing import Any

from tqdm import tqdm


def progress_bar(unit: str, **options: Any) -> tqdm:
    """It shows only once work has lasted, and in a log, which keeps each update, only seldom."""
    delay, interval = (1, 0.2) if sys.stderr.isatty() else (5, 30)
    return tqdm(unit=f" {unit}", delay=delay, mininterval=interval, miniters=1, **options)
