"""Reading sweep files, and choosing and pruning trials, with no training."""

import math
from pathlib import Path

import pytest
import yaml

from reviewspan.cli import main
from reviewspan.sweep.plan import read_plan
from reviewspan.sweep.search import next_trial, should_prune
from reviewspan.sweep.space import Choice, Range
from reviewspan.sweep.trials import Trial

SWEEPS = Path(__file__).parents[1] / "sweeps"
BASE = {"method": "random", "run_cap": 2, "parameters": {"seed": {"values": [1, 2]}}}


@pytest.fixture
def write(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def file(**keys):
        content = {key: value for key, value in (BASE | keys).items() if value is not None}
        Path("s.yaml").write_text(yaml.safe_dump(content, sort_keys=False), encoding="utf-8")
        return Path("s.yaml")

    return file


def search(plan, count, score=lambda settings: 0.0, seed=0):
    trials = []
    while len(trials) < count and (trial := next_trial(plan, trials, seed)):
        trial.state, trial.score = "finished", score(trial.settings)
        trials.append(trial)
    return [trial.settings for trial in trials]


def test_the_papers_search():
    assert read_plan(SWEEPS / "paper.yaml").parameters == {
        "learning_rate": Range(1e-6, 1e-2, log=True),
        "per_device_train_batch_size": Choice([16, 32]),
    }


def rate(**keys):
    return {"parameters": {"learning_rate": keys}}


@pytest.mark.parametrize(
    ("keys", "flags", "message"),
    [
        ({"methd": "grid"}, [], "s.yaml: the key methd is not supported; did you mean method?"),
        ({"controller": {"type": "local"}}, [], "the key controller is not supported"),
        ({"method": None}, [], "method is missing"),
        ({"method": "best"}, [], "the method best is not supported"),
        ({"run_cap": None}, [], "never ends by itself"),
        ({"run_cap": 2.5}, [], "whole number"),
        ({"program": "other.py"}, [], "only train.py"),
        ({"command": ["python", "${program}"]}, [], "without ${args}"),
        ({"command": ["train.py", "${args_json}"]}, [], "${args_json} is not supported"),
        ({"metric": {"name": "test/f1", "goal": "maximize"}}, [], "not a validation measure"),
        ({"metric": {"name": "eval/f1"}}, [], "metric: goal is missing"),
        ({"early_terminate": {"type": "hyperband", "min_iter": 1, "eta": 1}}, [], "more than 1"),
        ({"early_terminate": {"type": "hyperband", "max_iter": 9}}, [], "s is missing"),
        (rate(distribution="log_uniform", min=-9, max=-4), [], "log_uniform_values"),
        (rate(distribution="log_uniform_values", min=0, max=1), [], "must be more than 0"),
        (rate(min=0.2, max=0.1), [], "parameters: learning_rate: max is 0.1"),
        (rate(min=0, max=0.1), [], "name the distribution"),
        (rate(min="low", max=0.1), [], "not a number"),
        (rate(values=[1, 2], probabilities=[0.5, 0.5]), [], "probabilities is not supported"),
        (rate(values=[1, None]), [], "None is not a number"),
        (rate(values=[1, 1]), [], "listed twice"),
        (rate(value=1), [], "nothing to search"),
        (rate(min=0.1, max=0.2) | {"method": "grid"}, [], "a grid takes"),
        (rate(values=[0.1, -1]), [], "--learning_rate is -1"),
        ({"parameters": {"learning_rat": {"values": [1, 2]}}}, [], "mean --learning_rate?"),
        ({"parameters": {"seed": 3}}, [], "parameters: seed: must be lines"),
        ({"parameters": {"dataset": {"values": ["airy", "sample"]}}}, [], "cannot vary"),
        ({}, ["--seed=3"], "both given and swept"),
        ({}, ["--score-test"], "never scores the test split"),
        ({}, ["--push_to_hub"], "reviewspan upload"),
        ({}, ["stray"], "unknown argument stray"),
    ],
)
def test_what_is_unsupported_is_refused_before_any_trial(write, keys, flags, message, capsys):
    assert main(["sweep", str(write(**keys)), *flags]) == 2
    assert message in capsys.readouterr().err
    assert not Path("runs").exists()


def test_each_distribution_keeps_to_its_values(write):
    parameters = {
        "a": {"distribution": "log_uniform_values", "min": "1e-6", "max": "1e-2"},
        "b": {"min": 2, "max": 4},
        "c": {"distribution": "q_uniform", "min": 0, "max": 0.3, "q": 0.1},
        "d": {"distribution": "q_log_uniform_values", "min": 8, "max": 32, "q": 8},
        "e": {"values": [True, "x", 1.5]},
    }
    found = search(read_plan(write(parameters=parameters)), 60)
    seen = {name: {str(settings[name]) for settings in found} for name in "bcde"}
    assert seen == {
        "b": {"2", "3", "4"},
        "c": {"0.0", "0.1", "0.2", "0.3"},
        "d": {"8", "16", "24", "32"},
        "e": {"True", "x", "1.5"},
    }
    assert {math.floor(math.log10(settings["a"])) for settings in found} == {-6, -5, -4, -3}


@pytest.mark.parametrize("method", ["grid", "random", "bayes"])
def test_a_small_space_is_tried_once_and_whole(write, method):
    parameters = {"a": {"values": ["x", "y"]}, "b": {"min": 1, "max": 3}}
    found = search(read_plan(write(method=method, parameters=parameters)), 99)
    assert sorted((s["a"], s["b"]) for s in found) == [(a, b) for a in "xy" for b in (1, 2, 3)]


@pytest.mark.parametrize(("goal", "sign"), [("maximize", -1), ("minimize", 1)])
def test_bayes_closes_in_where_random_does_not(write, goal, sign):
    def miss(settings):
        return abs(settings["a"] - 0.2)

    def late_misses(method):
        keys = {"metric": {"name": "eval/f1", "goal": goal}, "method": method}
        plan = read_plan(write(parameters={"a": {"min": 0.0, "max": 1.0}}, **keys))
        return sum(map(miss, search(plan, 25, lambda settings: sign * miss(settings))[10:]))

    assert late_misses("bayes") < 0.7 * late_misses("random")


def test_pruning_keeps_the_best_share_at_each_band(write):
    plan = read_plan(write(early_terminate={"type": "hyperband", "max_iter": 8, "s": 2, "eta": 2}))
    assert plan.pruning.bands == [2, 4]
    earlier = [Trial(1, {}, curve=[score] * 4) for score in (0.5, 0.7, 0.9)]

    def pruned(*curve):
        trial = Trial(2, {}, curve=list(curve))
        return should_prune(plan, trial, [*earlier, trial])

    assert pruned(0.9, 0.4) and not pruned(0.1, 0.6)
    assert not pruned(0.1) and not pruned(0.1, 0.1, 0.1)  # not at a band
    assert not pruned(0.1, 0.1, 0.1, 0.1)  # no trial went further, so this one is at its end
