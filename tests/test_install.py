"""The first run of a newcomer: installed outside the checkout, beside their own `modeling.py`."""

import json
import shutil
import subprocess
import sys

import pytest
from launching import ROOT, finish, start

SENTENCE = "The room was clean but the wifi was slow."


def install(source, target):
    """Only reviewspan itself: its libraries are those of the running environment."""
    pip = [sys.executable, "-m", "pip"]
    if source == "wheel":
        ignored = shutil.ignore_patterns(".*", "build", "runs", "wandb", "*.egg-info")
        copy = shutil.copytree(ROOT, target.with_name("copy"), ignore=ignored)
        subprocess.run([*pip, "wheel", "-q", "--no-deps", "-w", copy, copy], check=True)
        [requirement] = copy.glob("*.whl")
    else:
        requirement = f"git+{ROOT.as_uri()}"
    subprocess.run([*pip, "install", "-q", "--no-deps", "-t", target, requirement], check=True)


@pytest.mark.slow
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_installed_it_trains_on_the_sample_and_finds_four_terms(source, tmp_path):
    site, home = tmp_path / "site", tmp_path / "home"
    install(source, site)
    home.mkdir()
    for name in ("modeling.py", "data_prep.py"):
        (home / name).write_text("raise SystemExit('the wrong module')", encoding="utf-8")

    def python(*arguments):
        process = start([sys.executable, *arguments], home, PYTHONPATH=site)
        return finish(process, seconds=900)

    assert str(site) in python("-c", "import reviewspan.modeling as m; print(m.__file__)")
    python("-m", "reviewspan", "train", "--output_dir=model")
    output = python("-m", "reviewspan", "extract", "model", "--text", SENTENCE)
    terms = [(term["text"], term["label"]) for term in json.loads(output)["terms"]]
    labels = ["ASPECT", "OPINION"] * 2
    assert terms == list(zip(["room", "clean", "wifi", "slow"], labels, strict=True))
