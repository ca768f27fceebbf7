import errno
import random
import signal
import sys
import time
from pathlib import Path

import launching
import pytest
import tiny

from reviewspan.cli import main
from reviewspan.training.encoder import checkpoints
from reviewspan.training.encoder.trainer import CrfTrainer

WORK = Path("m.partial")


@pytest.fixture(scope="module")
def flags(tiny_encoder, tiny_data):
    length = ["--num_train_epochs=4", "--per_device_train_batch_size=3", "--eval_steps=5"]
    return tiny.train_flags(tiny_encoder, tiny_data, *length, "--output_dir=m")


@pytest.fixture(scope="module")
def unbroken(flags, tmp_path_factory):
    folder = tmp_path_factory.mktemp("unbroken") / "m"
    assert main(["train", *flags, f"--output_dir={folder}"]) == 0
    return weights(folder)


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def weights(folder="m"):
    return Path(folder, "model.safetensors").read_bytes()


def at_step(monkeypatch, step, action):
    """Call `action` with the model, once, as `step` is about to be computed."""
    original, pending = CrfTrainer.compute_loss, [action]

    def compute_loss(trainer, model, *args, **kwargs):
        if pending and trainer.state.global_step + 1 == step:
            pending.pop()(model)
        return original(trainer, model, *args, **kwargs)

    monkeypatch.setattr(CrfTrainer, "compute_loss", compute_loss)


def saved_steps():
    return sorted(int(path.name.split("-")[1]) for path in WORK.glob("checkpoint-*"))


def test_a_bf16_run_resumes_to_the_same_weights(flags, monkeypatch):
    flags = [*flags, "--bf16"]
    assert main(["train", *flags, "--output_dir=unbroken"]) == 0
    at_step(monkeypatch, 7, lambda _: signal.raise_signal(signal.SIGTERM))
    assert main(["train", *flags]) == 130
    assert main(["train", *flags]) == 0
    assert weights() == weights("unbroken")


# Within an epoch, and at the end of one, where validation is also due.
@pytest.mark.parametrize("number, step", [(signal.SIGINT, 7), (signal.SIGTERM, 10)])
def test_a_signal_saves_and_the_same_command_goes_on(
    flags, unbroken, monkeypatch, capsys, number, step
):
    at_step(monkeypatch, step, lambda _: signal.raise_signal(number))
    assert main(["train", *flags]) == 130
    assert saved_steps() == [step] and not Path("m").exists()

    assert main(["train", *flags, "--seed=1"]) == 1
    assert "seed was 42 and is now 1" in capsys.readouterr().err
    other = tiny.write_reviews(Path("other.jsonl"), tiny.REVIEWS[1:])
    assert main(["train", *flags, f"--validation_file={other}"]) == 1
    assert "validation data was 14 reviews" in capsys.readouterr().err

    assert main(["train", *flags]) == 0
    assert f"Resuming from step {step}." in capsys.readouterr().err
    assert weights() == unbroken and not WORK.exists()


def test_a_signal_in_the_last_step_saves_the_model_and_still_stops(flags, unbroken, monkeypatch):
    at_step(monkeypatch, 20, lambda _: signal.raise_signal(signal.SIGINT))
    assert main(["train", *flags]) == 130
    assert weights() == unbroken


def test_a_full_disk_leaves_the_last_checkpoint_whole(flags, unbroken, monkeypatch, capsys):
    def fill_disk(_, path):
        path.write_bytes(b"half")
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch:
        at_step(patch, 8, lambda _: patch.setattr(checkpoints, "save_file", fill_disk))
        assert main(["train", *flags, "--save_steps=3"]) == 1
    assert "is the disk full?" in capsys.readouterr().err
    assert sorted(path.name for path in WORK.iterdir()) == [
        "checkpoint-6",
        "identity.json",
        "model",
    ]
    assert main(["train", *flags]) == 0
    assert weights() == unbroken


def test_a_loss_that_is_not_finite_stops_the_run(flags, unbroken, monkeypatch, capsys):
    at_step(monkeypatch, 6, lambda model: model.classifier.bias.data.fill_(float("nan")))
    assert main(["train", *flags, "--save_steps=2"]) == 1
    assert "no longer finite at step 6" in capsys.readouterr().err
    assert saved_steps() == [4]
    assert main(["train", *flags]) == 0
    assert weights() == unbroken


@pytest.mark.parametrize(
    "seed", [0, *(pytest.param(n, marks=pytest.mark.slow) for n in range(1, 10))]
)
def test_a_kill_at_a_random_moment_resumes_to_the_same_weights(flags, unbroken, tmp_path, seed):
    # Saving at every step puts most kills in the middle of a save.
    command = [sys.executable, launching.TRAIN, *flags, "--checkpoint_minutes=0"]
    process = launching.start(command, tmp_path)
    launching.wait_for_checkpoint(process, WORK)
    time.sleep(random.Random(seed).uniform(0, 0.3))
    process.kill()
    process.wait()
    assert 1 <= len(saved_steps()) <= 2
    assert main(["train", *flags]) == 0
    assert weights() == unbroken
