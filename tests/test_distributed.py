import os
import signal
import sys

import launching
import psutil
import pytest
import tiny
import torch
from launching import ACCELERATE, TRAIN, finish, start, two_processes

from reviewspan.cli import main
from reviewspan.taggers.threads import share_cores
from reviewspan.training.summary import Summary


@pytest.fixture
def flags(tiny_encoder, tiny_data, tmp_path):
    """37 reviews to train on and 5 to validate on, so that nothing divides evenly."""
    texts = [(f"{text} {n}", found) for n in range(3) for text, found in tiny.SENTENCES][:37]
    reviews = [tiny.review(*sentence, str(n)) for n, sentence in enumerate(texts)]
    train = tiny.write_reviews(tmp_path / "train.jsonl", reviews)
    five = tiny.write_reviews(tmp_path / "five.jsonl", tiny.REVIEWS[4:9])
    more = "--dropout=0 --logging_steps=1 --num_train_epochs=4 --use_cpu=True --output_dir=m"
    return tiny.train_flags(tiny_encoder, train, f"--validation_file={five}", *more.split())


def validations(folder):
    history = Summary.load(folder).history
    return [
        (e["eval_span_gold"], e["eval_span_found"], e["eval_f1"]) for e in history if "eval_f1" in e
    ]


def test_two_processes_at_16_train_as_one_does_at_32(flags, tmp_path):
    if not torch.cuda.is_available():
        flags.remove("--use_cpu=True")
    halves = [*flags, "--per_device_train_batch_size=16", "--report_to=wandb"]
    process = start([*two_processes(), TRAIN, *halves], tmp_path)
    one = tmp_path / "one"
    assert main(["train", *flags, "--per_device_train_batch_size=32", f"--output_dir={one}"]) == 0
    log = finish(process)
    assert "on 2 cpu processes in fp32" in log and log.count("The model is in") == 1
    assert "Warning" not in log
    assert len(list((tmp_path / "wandb").glob("offline-run-*"))) == 1
    assert tiny.losses(tmp_path / "m") == pytest.approx(tiny.losses(one), rel=1e-3)
    assert validations(tmp_path / "m") == validations(one)
    assert validations(one)[0][0] == sum(len(review.terms) for review in tiny.REVIEWS[4:9])


@pytest.mark.skipif(sys.platform == "win32", reason="sends SIGTERM")
def test_two_machines_with_their_own_disks_stop_and_resume_as_one_run(flags, tmp_path):
    flags += ["--num_train_epochs=12", "--eval_strategy=no"]
    first, second = tmp_path / "first", tmp_path / "second"

    def start_both(*more):
        launch = [*two_processes(launching.free_port()), "--num_machines=2", "--same_network"]
        return [
            start(
                [*launch, f"--machine_rank={rank}", TRAIN, *flags, *more],
                folder,
                HF_HOME=folder / "cache",
                XDG_CACHE_HOME=folder / "cache",
            )
            for rank, folder in enumerate([first, second])
        ]

    machines = start_both("--checkpoint_minutes=0")
    launching.wait_for_checkpoint(machines[0], first / "m.partial")
    psutil.Process(machines[1].pid).children()[0].send_signal(signal.SIGTERM)
    assert "The same command goes on" in finish(machines[0], code=1)
    machines[1].wait(timeout=60)

    machines = start_both()
    one = tmp_path / "one"
    assert main(["train", *flags, "--per_device_train_batch_size=32", f"--output_dir={one}"]) == 0
    assert "Resuming from step" in [finish(machine) for machine in machines][0]
    assert tiny.losses(first / "m") == pytest.approx(tiny.losses(one), rel=1e-2)
    assert not list(second.glob("m*"))


def test_the_shipped_accelerate_config(flags, tmp_path):
    config = ["--config_file", launching.ROOT / "accelerate_config.yaml"]
    log = finish(start([*ACCELERATE, *config, TRAIN, *flags, "--max_steps=2"], tmp_path))
    assert "The model is in m." in log and "Warning" not in log


@pytest.mark.parametrize("processes, threads", [(1, 8), (2, 4), (16, 1)])
def test_a_launched_process_takes_its_share_of_the_cores(monkeypatch, processes, threads):
    asked = []
    monkeypatch.setattr(torch, "set_num_threads", asked.append)
    monkeypatch.setattr(psutil, "cpu_count", lambda logical: 8)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(16), raising=False)
    monkeypatch.setenv("ACCELERATE_MIXED_PRECISION", "no")
    monkeypatch.setenv("LOCAL_WORLD_SIZE", str(processes))
    share_cores()
    assert asked == []  # the tests set MKL_NUM_THREADS, as a user who wants one thread does
    monkeypatch.delenv("MKL_NUM_THREADS")
    share_cores()
    assert asked == [threads]


@pytest.mark.slow
def test_a_fault_that_both_processes_meet_is_told_once(flags, tmp_path):
    command = [*two_processes(), TRAIN, *flags, "--test_file=absent.jsonl"]
    assert finish(start(command, tmp_path), code=1).count("error: absent.jsonl") == 1


@pytest.mark.slow
@pytest.mark.parametrize("attempt", range(20))
def test_two_processes_exit_cleanly(flags, tmp_path, attempt):
    log = finish(start([*two_processes(), TRAIN, *flags, "--max_steps=3"], tmp_path))
    assert "Traceback" not in log and "terminate called" not in log


@pytest.mark.skipif(torch.cuda.device_count() < 2, reason="needs two CUDA GPUs")
def test_two_gpus(flags, tmp_path):
    flags.remove("--use_cpu=True")
    assert "on 2 cuda processes" in finish(start([*two_processes(), TRAIN, *flags], tmp_path))
