"""Whole sweeps: with a scripted training for the bookkeeping, and with real tiny ones."""

import json
import os
import random
import subprocess
import sys
import time
from pathlib import Path
from types import SimpleNamespace

import pytest
import tiny
import yaml

from reviewspan.cli import main
from reviewspan.training.summary import Summary

ROOT = Path(__file__).parents[1]
SCRIPTED = """
method: grid
command: ["${env}", python, "${program}", --recipe, argmax, "${args}"]
early_terminate: {type: hyperband, min_iter: 1, eta: 2}
parameters:
  dataset: {value: airy}
  seed: {values: [50, 70, 0, 10, 90, 60]}
"""


@pytest.fixture(autouse=True)
def in_scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def scripted(monkeypatch, tiny_data):
    """A sweep whose trials score their seed in percent, and fail if that is 0."""
    script = SimpleNamespace(options=[], at_validation=lambda seed, number: None)

    def train(options, on_validation):
        script.options.append(options)
        Path(options.output_dir).mkdir(parents=True, exist_ok=True)
        Path(options.output_dir, "seed").write_text(str(options.seed), encoding="utf-8")
        if options.seed == 0:
            raise RuntimeError("out of memory")
        for number in (1, 2, 3):
            on_validation(number * options.seed, {"f1": options.seed / 100})
            script.at_validation(options.seed, number)
        return SimpleNamespace(scores={"validation": {"f1": options.seed / 100}})

    def run(*more, text=SCRIPTED):
        Path("s.yaml").write_text(text, encoding="utf-8")
        data = [f"--train_file={tiny_data}", f"--validation_file={tiny_data}"]
        return main(["sweep", "s.yaml", "--output_dir=out", *data, *more])

    monkeypatch.setattr("reviewspan.sweep.run.train", train)
    # Drawing takes longer than all the rest; the real sweeps below do it.
    monkeypatch.setattr("reviewspan.sweep.results._plot", lambda *_: None)
    script.run = run
    return script


def trials(folder="out", *keys):
    found = json.loads(Path(folder, "sweep.json").read_bytes())["trials"]
    return [tuple(trial[key] for key in keys or ("state", "score", "curve")) for trial in found]


OUTCOME = [
    ("finished", 0.5, [0.5] * 3),
    ("finished", 0.7, [0.7] * 3),
    ("failed", None, []),
    ("pruned", 0.1, [0.1]),
    ("finished", 0.9, [0.9] * 3),
    ("finished", 0.6, [0.6] * 3),
]


def test_a_sweep_prunes_survives_a_failure_and_keeps_only_the_best(scripted, capsys):
    assert scripted.run() == 0
    assert trials() == OUTCOME
    assert [path.read_text("utf-8") for path in Path("out").rglob("seed")] == ["90"]
    assert Path("out/best/seed").exists()
    printed = capsys.readouterr().out
    assert "pruned at validation 1" in printed and "Trial 3 failed: RuntimeError('out of" in printed
    assert Path("out/trials.txt").read_text("utf-8") in printed
    assert yaml.safe_load(Path("out/best.yaml").read_bytes())["seed"] == 90
    # The data on the command line replaced the file's.
    assert {(o.dataset, o.kind, o.score_test) for o in scripted.options} == {
        (None, "argmax", False)
    }


def test_an_interrupted_sweep_goes_on_and_repeats_no_trial(scripted):
    def interrupt(seed, number):
        if (seed, number) == (90, 2):
            raise KeyboardInterrupt

    scripted.at_validation = interrupt
    for _ in range(5):  # however often: only kills count against a trial
        assert scripted.run() == 130
    scripted.at_validation = lambda *_: None
    scripted.options.clear()
    assert scripted.run() == 0
    assert [options.seed for options in scripted.options] == [90, 60]
    assert trials() == OUTCOME
    scripted.options.clear()
    assert scripted.run() == 0 and scripted.options == []
    assert scripted.run("--retry_failed") == 0
    assert [options.seed for options in scripted.options] == [0]


def test_a_trial_that_keeps_killing_the_process_is_given_up(scripted):
    record = Path("out/sweep.json")

    def die(seed, _):
        if seed == 70:
            scripted.left_behind = record.read_bytes()
            raise KeyboardInterrupt

    scripted.at_validation = die
    for _ in range(3):
        assert scripted.run() == 130
        record.write_bytes(scripted.left_behind)  # as a kill leaves it, with no clean-up
    assert scripted.run() == 0
    assert "killed 3 times" in trials("out", "error")[1][0]


def test_a_sweep_can_be_extended_but_not_mixed_with_another(scripted, capsys):
    assert scripted.run("--run_cap=2") == 0 and len(trials()) == 2
    assert scripted.run("--max_train_reviews=5") == 1
    assert "max_train_reviews: None, now 5" in capsys.readouterr().err
    assert scripted.run() == 0 and trials() == OUTCOME
    assert scripted.run("--max_train_reviews=5", "--overwrite", "--run_cap=1") == 0
    assert Path("out/best/seed").read_text("utf-8") == "50"


def test_a_folder_of_the_users_is_never_taken_over(scripted, capsys):
    Path("out/best").mkdir(parents=True)
    assert scripted.run("--overwrite") == 1
    assert "is not a sweep" in capsys.readouterr().err and Path("out/best").exists()


def test_a_wrong_measure_stops_the_sweep_and_a_target_ends_it(scripted, capsys):
    assert scripted.run(text=SCRIPTED + "metric: {name: eval/f2, goal: maximize}") == 2
    assert "did you mean eval/f1?" in capsys.readouterr().err and len(scripted.options) == 1
    assert scripted.run(text=SCRIPTED + "metric: {name: eval/f1, goal: maximize, target: .7}") == 0
    assert trials() == OUTCOME[:2]


def test_when_every_trial_fails_the_cause_is_the_error(tiny_data, capsys):
    flags = [f"--train_file={tiny_data}", "--model_name_or_path=no/such/folder", "--run_cap=2"]
    assert main(["sweep", str(ROOT / "sweeps" / "default.yaml"), *flags]) == 1
    assert "no trial finished; the first failure was: --model_name" in capsys.readouterr().err


def tiny_flags(encoder, data):
    flags = [flag for flag in tiny.train_flags(encoder, data) if "learning_rate" not in flag]
    return [*flags, f"--test_file={data}", "--window=32"]


def test_the_papers_sweep_ends_with_a_recipe_that_gives_its_best_model(
    tiny_encoder, tiny_data, capsys
):
    flags = tiny_flags(tiny_encoder, tiny_data)
    assert main(["sweep", str(ROOT / "sweeps" / "paper.yaml"), *flags, "--run_cap=3"]) == 0
    (folder,) = Path("runs").glob("reviews-sweep-paper-*")
    names = {path.name for path in folder.glob("[!.]*")}
    assert names == {"best", "best.yaml", "sweep.json", "trials.png", "trials.txt"}
    assert (folder / "trials.png").read_bytes().startswith(b"\x89PNG")
    assert Summary.load(folder / "best").scores.keys() == {"validation"}

    command = capsys.readouterr().out.splitlines()[-1]
    assert command.startswith(f"  reviewspan train --recipe {folder.as_posix()}/best.yaml --train")
    data = [flag for flag in flags if "_file=" in flag]
    again = [f"--recipe={folder / 'best.yaml'}", *data, "--output_dir=again", "--report_to=none"]
    assert main(["train", *again]) == 0
    weights = [
        Path(model, "model.safetensors").read_bytes() for model in (folder / "best", "again")
    ]
    assert weights[0] == weights[1]


def test_a_baseline_is_swept_on_held_out_reviews_and_then_trains_on_them():
    parameters = {"recipe": {"values": ["dictionary", "argmax"]}}
    Path("s.yaml").write_text(json.dumps({"method": "grid", "parameters": parameters}), "utf-8")
    data = f"--train_file={ROOT / 'data_prep' / 'sample' / 'train.jsonl'}"
    assert (
        main(["sweep", "s.yaml", data, "--output_dir=out", "--report_to=none", "--run_cap=1"]) == 0
    )
    assert Summary.load(Path("out/best")).identity["use_held_out"] is False
    recipe = yaml.safe_load(Path("out/best.yaml").read_bytes())
    assert (recipe["kind"], recipe["use_held_out"]) == ("dictionary", True)


def test_two_trials_in_a_row_from_wandbs_own_agent(tiny_encoder, tiny_data, monkeypatch):
    from wandb.wandb_agent import Agent

    config = yaml.safe_load((ROOT / "sweeps" / "paper.yaml").read_bytes())
    Path("train.py").write_bytes((ROOT / "train.py").read_bytes())
    # The agent sets the last three itself; naming them here has them put back afterwards.
    for name in ("SWEEP_ID", "RUN_ID", "SWEEP_PARAM_PATH"):
        monkeypatch.setenv(f"WANDB_{name}", "planted")
    monkeypatch.setenv("WANDB_DIR", str(Path.cwd()))
    monkeypatch.setenv("HF_HOME", str(Path("home").resolve()))  # no default accelerate config
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    fixed = dict(flag[2:].split("=", 1) for flag in tiny_flags(tiny_encoder, tiny_data))
    fixed |= {
        "recipe": config["parameters"]["recipe"]["value"],
        "report_to": "wandb",
        "bf16": False,
    }
    agent = Agent(api=None, queue=None)
    agent._sweep_command = config["command"]
    for run_id, rate, batch in (("first", 3e-5, 16), ("second", 1e-3, 32)):
        values = fixed | {"learning_rate": rate, "per_device_train_batch_size": batch}
        args = {name: {"value": value} for name, value in values.items()}
        agent._command_run({"run_id": run_id, "program": config["program"], "args": args})
        assert agent._run_processes[run_id].wait() == 0
        (log,) = Path("wandb").glob(f"offline-run-*-{run_id}/*.wandb")
        assert config["metric"]["name"].encode() in log.read_bytes()
        assert b"test/f1" not in log.read_bytes()
    runs = [Summary.load(folder) for folder in Path("runs").glob("[!.]*")]
    assert sorted((run.identity["learning_rate"], *run.scores) for run in runs) == [
        (3e-5, "validation"),
        (1e-3, "validation"),
    ]
    assert not any(run.identity["bf16"] for run in runs)


@pytest.mark.slow
def test_kills_at_random_moments_change_nothing(tiny_encoder, tiny_data):
    flags = [*tiny_flags(tiny_encoder, tiny_data), "--num_train_epochs=8", "--checkpoint_minutes=0"]
    sweep = ["sweep", str(ROOT / "sweeps" / "paper.yaml"), *flags, "--run_cap=7"]
    assert main([*sweep, "--output_dir=whole"]) == 0
    chance = random.Random(0)
    for trial in (2, 4, 7):
        command = [sys.executable, "-m", "reviewspan", *sweep, "--output_dir=out"]
        with subprocess.Popen(command, stderr=subprocess.PIPE) as process:
            next(line for line in process.stderr if line.startswith(b"Trial %d:" % trial))
            next(line for line in process.stderr if b"Epoch 1" in line)
            time.sleep(chance.uniform(0, 0.2))
            process.kill()
    assert main([*sweep, "--output_dir=out"]) == 0
    keys = ("settings", "state", "score", "curve")
    assert trials("out", *keys) == trials("whole", *keys)
    weights = [Path(name, "best", "model.safetensors").read_bytes() for name in ("out", "whole")]
    assert weights[0] == weights[1]
