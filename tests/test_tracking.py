"""Real offline W&B runs, read back from their files."""

import subprocess
import sys
from pathlib import Path

import pytest
import tiny
import wandb

from reviewspan.cli import main
from reviewspan.training.summary import Summary

PHRASE, TOKEN = "zebras under the pillow", "hf_plantedsecret"


@pytest.fixture
def logged(tiny_encoder, tmp_path, monkeypatch):
    """Train with no W&B login and no mode set, and give the run's folder."""
    monkeypatch.chdir(tmp_path)
    for name in ("WANDB_MODE", "WANDB_API_KEY", "WANDB_DIR"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("NETRC", str(tmp_path / "no-logins"))
    monkeypatch.setenv("WANDB_BASE_URL", "http://127.0.0.1:9")
    for name in ("WANDB_DATA_DIR", "WANDB_CACHE_DIR", "WANDB_CONFIG_DIR"):
        monkeypatch.setenv(name, str(tmp_path / "wandb" / name))
    reviews = [tiny.review(f"{text} {PHRASE}", found, text) for text, found in tiny.SENTENCES]
    data = tiny.write_reviews(tmp_path / "reviews.jsonl", reviews)

    def train(*more):
        settings = ["--max_steps=4", "--logging_steps=1", "--report_to=wandb", "--output_dir=m"]
        argv = ["train", *tiny.train_flags(tiny_encoder, data, *settings, *more)]
        argv += [f"--test_file={data}", f"--hub_token={TOKEN}"]
        monkeypatch.setattr(sys, "argv", ["reviewspan", *argv])
        wandb.teardown()  # it reads the environment once
        assert main(argv) == 0
        wandb.teardown()
        [run] = Path("wandb").glob("offline-run-*")
        return run

    return train


def holding(phrase, folder):
    files = (path for path in Path(folder).rglob("*") if path.is_file())
    return [path for path in files if phrase.encode() in path.read_bytes()]


def test_without_a_login_everything_but_text_and_tokens_is_logged_offline(logged, capsys):
    run = logged()
    assert f"wandb sync {run}" in capsys.readouterr().err
    keys = "train/loss,train/learning_rate,train/examples_per_second,eval/f1,test/span_f1"
    command = [sys.executable, "-m", "wandb", "leet", "history", str(run), "--keys", keys]
    history = subprocess.run(command, capture_output=True, check=True, encoding="utf-8").stdout
    assert all(key in history for key in keys.split(","))
    assert str(tiny.losses("m")[-1])[:5] in history
    for name in Summary.load(Path("m")).scores["test"]:
        assert holding(f"eval/{name}", run) and holding(f"test/{name}", run)
    assert holding("crf_learning_rate", run)
    assert not holding(PHRASE, "wandb") and not holding(TOKEN, ".")


def test_review_text_is_logged_when_asked_for(logged):
    assert holding(PHRASE, logged("--log_errors=3"))
