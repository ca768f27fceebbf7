"""The first run of a newcomer: installed outside the checkout, beside their own `modeling.py`."""

import json
import shutil
import subprocess
import sys

import pytest
import tiny
from launching import ROOT, finish, start

SENTENCE = "The room was clean but the wifi was slow."
OFFLINE = ["-q", "--no-deps", "--no-index", "--no-build-isolation", "--disable-pip-version-check"]


def install(source, target):
    """Only reviewspan itself: its libraries are those of the running environment."""
    pip = [sys.executable, "-m", "pip"]
    if source == "wheel":
        ignored = shutil.ignore_patterns(".*", "build", "runs", "wandb", "*.egg-info", "tests")
        copy = shutil.copytree(ROOT, target.with_name("copy"), ignore=ignored)
        subprocess.run([*pip, "wheel", *OFFLINE, "-w", copy, copy], check=True)
        [requirement] = copy.glob("*.whl")
    else:
        requirement = f"git+{ROOT.as_uri()}"
    subprocess.run([*pip, "install", *OFFLINE, "-t", target, requirement], check=True)


def installed(source, tmp_path):
    """A function that runs Python with that installation, and gives its output."""
    site, home = tmp_path / "site", tmp_path / "home"
    install(source, site)
    home.mkdir()
    for name in ("modeling.py", "data_prep.py"):
        (home / name).write_text("raise SystemExit('the wrong module')", encoding="utf-8")

    def python(*arguments):
        process = start([sys.executable, *arguments], home, PYTHONPATH=site)
        return finish(process, seconds=900)

    assert str(site) in python("-c", "import reviewspan.modeling as m; print(m.__file__)")
    return python


def found_terms(python, sentence):
    output = python("-m", "reviewspan", "extract", "model", "--text", sentence)
    return [(term["text"], term["label"]) for term in json.loads(output)["terms"]]


def test_the_wheel_trains_extracts_and_reports(tiny_encoder, tiny_data, tmp_path):
    python = installed("wheel", tmp_path)
    flags = tiny.train_flags(tiny_encoder, tiny_data, "--max_steps=120", "--eval_strategy=no")
    python("-m", "reviewspan", "train", *flags, "--window=32", "--output_dir=model")
    assert found_terms(python, "nice pool") == [("nice", "OPINION"), ("pool", "ASPECT")]
    sample = tmp_path / "site" / "reviewspan" / "data_prep" / "sample" / "test.jsonl"
    python("-m", "reviewspan", "report", sample, "-o", "report.html")


@pytest.mark.slow
def test_from_git_it_trains_on_the_sample_and_finds_four_terms(tmp_path):
    python = installed("git", tmp_path)
    python("-m", "reviewspan", "train", "--output_dir=model")
    labels = ["ASPECT", "OPINION"] * 2
    expected = zip(["room", "clean", "wifi", "slow"], labels, strict=True)
    assert found_terms(python, SENTENCE) == list(expected)
