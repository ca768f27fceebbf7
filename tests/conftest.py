import os
from pathlib import Path

import pytest

os.environ.update(WANDB_MODE="offline", WANDB_ERROR_REPORTING="false", HF_HUB_DISABLE_TELEMETRY="1")

SHARED_CORPORA = Path(__file__).parents[2] / "shared" / "corpora"


@pytest.fixture
def corpora(monkeypatch):
    if not SHARED_CORPORA.is_dir():
        pytest.skip("the public corpora are not in ../shared/corpora")
    monkeypatch.setenv("REVIEWSPAN_DATA", str(SHARED_CORPORA))
    return SHARED_CORPORA
