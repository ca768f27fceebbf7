import logging
import os
import tempfile
from pathlib import Path

import pytest
import tiny

from reviewspan.cli import main

os.environ.update(WANDB_MODE="offline", WANDB_ERROR_REPORTING="false", HF_HUB_DISABLE_TELEMETRY="1")
os.environ.update(ORT_DISABLE_TELEMETRY="1")
# Neither the tests nor the processes that they start leave anything in the user's caches.
SCRATCH = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
for name in ("HF_DATASETS_CACHE", "WANDB_DIR", "WANDB_CACHE_DIR", "WANDB_DATA_DIR"):
    os.environ[name] = SCRATCH.name
# Tiny models gain nothing from threads, and several processes with threads crawl.
os.environ.update(OMP_NUM_THREADS="1", MKL_NUM_THREADS="1")

SHARED_CORPORA = Path(__file__).parents[2] / "shared" / "corpora"


@pytest.fixture(autouse=True)
def restore_logger():
    """`main` points the logger at the stderr of the test that called it."""
    yield
    logger = logging.getLogger("reviewspan")
    logger.handlers, logger.propagate = [], True


@pytest.fixture
def corpora(monkeypatch):
    if not SHARED_CORPORA.is_dir():
        pytest.skip("the public corpora are not in ../shared/corpora")
    monkeypatch.setenv("REVIEWSPAN_DATA", str(SHARED_CORPORA))
    return SHARED_CORPORA


@pytest.fixture(scope="session")
def tiny_encoder(tmp_path_factory):
    """The folder of a random one-layer BERT."""
    return tiny.save_encoder(tmp_path_factory.mktemp("encoder"))


@pytest.fixture(scope="session")
def tiny_data(tmp_path_factory):
    return tiny.write_reviews(tmp_path_factory.mktemp("data") / "reviews.jsonl")


@pytest.fixture(scope="session")
def tiny_model(tmp_path_factory, tiny_encoder, tiny_data):
    """The folder of a model with pairs, overfitted on `tiny.REVIEWS`."""
    folder = tmp_path_factory.mktemp("trained") / "model"
    more = ["--max_steps=120", "--eval_strategy=no", "--window=32", "--lowercase"]
    flags = tiny.train_flags(tiny_encoder, tiny_data, *more, "--output_dir", folder)
    assert main(["train", *flags]) == 0
    return folder
