import json
from pathlib import Path

import pytest
import tiny
import torch

from reviewspan import Extractor
from reviewspan.cli import main
from reviewspan.cli.train import parse_options
from reviewspan.data_prep.outputs import locked
from reviewspan.taggers.encoder import load_model
from reviewspan.training.encoder.arguments import parse_trainer_flags
from reviewspan.training.recipes import recipe_names
from reviewspan.training.summary import Summary


@pytest.fixture
def train(tiny_encoder, tiny_data, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(*more, data=tiny_data, encoder=tiny_encoder):
        return main(["train", *tiny.train_flags(encoder, data, "--max_steps=3", *more)])

    return run


def test_the_same_seed_gives_the_same_model(train):
    for name, seed in (("a", 1), ("b", 1), ("c", 2)):
        assert train("--output_dir", name, "--seed", seed) == 0
    a, b, c = (Path(name, "model.safetensors").read_bytes() for name in "abc")
    assert a == b != c


def test_bf16_copies_give_the_weights_that_autocast_gives(train):
    flags = ["--bf16", "--max_steps=6", "--adam_epsilon=1e-3"]  # so that clipping shows
    assert train(*flags, "--output_dir=copies") == 0
    assert train(*flags, "--output_dir=autocast", "--optim=adamw_torch") == 0
    assert train(*flags, "--output_dir=unclipped", "--max_grad_norm=1e9") == 0
    copies, autocast, unclipped = (
        torch.nn.utils.parameters_to_vector(load_model(Path(name)).parameters())
        for name in ("copies", "autocast", "unclipped")
    )
    assert (copies - autocast).norm() < 0.02 * (unclipped - autocast).norm()


def test_a_run_ends_with_the_scores_that_evaluate_gives(train, tiny_data, capsys):
    assert (
        train("--output_dir=m", "--max_steps=30", "--eval_strategy=no", "--test_file", tiny_data)
        == 0
    )
    assert "reviewspan extract m --text" in capsys.readouterr().out
    assert main(["evaluate", "m", str(tiny_data), "--json"]) == 0
    score = Summary.load(Path("m")).scores["test"]["span_mean_f1"]
    assert score > 0 and f'"span_mean_f1": {score}' in capsys.readouterr().out
    assert [path.name for path in Path().iterdir()] == ["m"]
    assert {path.suffix for path in Path("m").iterdir()} == {
        ".json",
        ".jsonl",
        ".py",
        ".safetensors",
    }


def test_the_best_weights_are_kept_not_the_last(train, monkeypatch):
    scores = iter([0.2, 0.9, 0.4] * 2)
    monkeypatch.setattr(
        "reviewspan.training.encoder.trainer.with_headline",
        lambda found: found | {"f1": next(scores)},
    )
    steady = ["--lr_scheduler_type=constant"]
    assert train("--output_dir=best", *steady) == 0
    assert train("--output_dir=last", *steady, "--load_best_model_at_end=False") == 0
    assert train("--output_dir=second", *steady, "--max_steps=2", "--eval_strategy=no") == 0
    best, last, second = (
        Path(n, "model.safetensors").read_bytes() for n in ("best", "last", "second")
    )
    assert best == second != last


def test_accumulation_gives_the_loss_of_one_large_batch(train):
    common = ["--dropout=0", "--logging_steps=1", "--eval_strategy=no", "--max_steps=4"]
    assert train("--output_dir=a", *common, "--per_device_train_batch_size=8") == 0
    accumulating = ["--per_device_train_batch_size=4", "--gradient_accumulation_steps=2"]
    assert train("--output_dir=b", *common, *accumulating) == 0
    assert tiny.losses("b") == pytest.approx(tiny.losses("a"), rel=1e-4)


def test_the_crf_has_its_own_rate_and_the_saved_table_is_whole(train, tiny_encoder):
    still = ["--learning_rate=0", "--head_learning_rate=0"]
    assert train("--output_dir=a", *still, "--crf_learning_rate=0") == 0
    assert train("--output_dir=b", *still, "--crf_learning_rate=0.5") == 0
    assert train("--output_dir=c", "--load_best_model_at_end=False") == 0
    a, b, c = (load_model(Path(name)).state_dict() for name in "abc")
    assert {name.partition(".")[0] for name in a if not torch.equal(a[name], b[name])} == {"crf"}
    table = "encoder.embeddings.word_embeddings.weight"
    assert 10 < (a[table] != c[table]).any(1).sum() < len(a[table]) == len(tiny.make_tokenizer())


def test_small_data_gets_more_epochs_unless_a_length_is_given():
    assert parse_options([]).min_steps == 200
    assert parse_options(["--num-train-epochs", "2"]).min_steps == 0


def test_lower_case_training_text_makes_a_model_that_ignores_case(train):
    lowered = [review for review in tiny.REVIEWS if review.text.islower()]
    assert train("--output_dir=m", data=tiny.write_reviews(Path("lower.jsonl"), lowered)) == 0
    typed, lower = Extractor.from_pretrained("m").extract_many(["The POOL Was", "the pool was"])
    assert load_model(Path("m")).config.lowercase
    assert [(t.start, t.score) for t in typed.terms] == [(t.start, t.score) for t in lower.terms]


def test_our_own_model_trains_on_with_its_labels_matched_by_name(train, tiny_model):
    extra = tiny.REVIEWS[0].to_dict() | {"text": "ok", "pairs": []}
    extra["terms"] = [{"start": 0, "end": 2, "label": "AAA"}]  # sorts first, and moves every index
    data = tiny.write_reviews(Path("more.jsonl"))
    data.write_bytes(data.read_bytes() + json.dumps(extra | {"id": "x"}).encode())
    still = ["--learning_rate=0", "--head_learning_rate=0", "--crf_learning_rate=0", "--lowercase"]
    assert train("--output_dir=m", *still, data=data, encoder=tiny_model) == 0
    extractor = Extractor.from_pretrained("m")
    review = extractor.extract("The pool was cold")
    assert extractor.tagger.labels == ["AAA", "ASPECT", "OPINION"]
    assert [(t.text, t.label) for t in review.terms] == [("pool", "ASPECT"), ("cold", "OPINION")]
    assert [(p.aspect, p.opinion, p.polarity) for p in review.pairs] == [(0, 1, "negative")]


def test_runs_get_folders_of_their_own_and_a_finished_one_is_not_redone(train, capsys):
    assert train() == train("--logging_steps=1") == 0
    assert "finished before" in capsys.readouterr().err
    assert train("--learning_rate=1e-3") == 0
    assert len(list(Path("runs").iterdir())) == 2


def test_a_changed_starting_folder_makes_a_different_run(train, capsys):
    assert train("--output_dir=first") == train("--output_dir=second", encoder="first") == 0
    assert train("--output_dir=first", "--seed=1", "--overwrite") == 0
    assert train("--output_dir=second", encoder="first") == 1
    assert "starting weights was" in capsys.readouterr().err


@pytest.mark.parametrize(
    "flag",
    ["--activation_checkpointing", "--train_sampling_strategy=group_by_length", "--bf16"],
)
def test_flags_of_training_arguments_work(train, flag):
    assert train("--output_dir=m", "--logging_steps=1", "--max_steps=6", flag) == 0
    assert tiny.losses("m")[-1] < tiny.losses("m")[0]


def test_nothing_is_replaced_unasked(train, capsys):
    assert train("--output_dir=m") == 0
    before = Path("m/model.safetensors").read_bytes()
    assert train("--output_dir=m", "--learning_rate=1e-3") == 1
    assert "learning_rate was 0.01 and is now 0.001" in capsys.readouterr().err
    assert Path("m/model.safetensors").read_bytes() == before
    assert train("--output_dir=m", "--learning_rate=1e-3", "--overwrite") == 0
    assert Path("m/model.safetensors").read_bytes() != before

    Path("mine").mkdir()
    Path("mine/notes.txt").touch()
    assert train("--output_dir=mine", "--overwrite") == 1
    assert Path("mine/notes.txt").exists()
    Path("mine").rename("theirs.partial")
    assert train("--output_dir=theirs") == 1
    assert Path("theirs.partial/notes.txt").exists()
    with locked(Path("busy")):
        assert train("--output_dir=busy") == 1
    assert "another run is writing it" in capsys.readouterr().err


@pytest.mark.parametrize("name", recipe_names())
def test_every_shipped_recipe_parses(name):
    options = parse_options(["--recipe", name])
    assert ("learning_rate" in parse_trainer_flags(options)) == (options.kind == "encoder")


def test_flags_override_a_recipe_which_overrides_the_one_it_starts_from(tmp_path):
    recipe = tmp_path / "mine.yaml"
    recipe.write_text("recipe: paper\nlearning_rate: 3e-5\nbf16: true\n", encoding="utf-8")
    flags = parse_trainer_flags(parse_options(["--recipe", str(recipe), "--bf16=False"]))
    assert flags == {
        "learning_rate": 3e-5,
        "bf16": False,
        "weight_decay": 0.01,
        "warmup_steps": 0.5,
        "per_device_train_batch_size": 32,
        "num_train_epochs": 3,
    }


@pytest.mark.parametrize(
    "flags, content, message",
    [
        ("--train_file=f.conll", "", "f.conll"),
        ("--train_file=f.conll", "a B-X\nb Q-X\n", "Q-X"),
        ("--train_file=f.jsonl", '{"text": "a", "terms": [{"start": 0, "end": 9, "label": "X"}]}',
         "line 1"),
        ("--model_name_or_path=./nowhere", "", "./nowhere: no such folder"),
        ("--model_name_or_path=.", "", "cannot be loaded"),
        ("--learning_rat=1", "", "did you mean --learning_rate?"),
        ("--learning_rate=fast", "", "invalid float value: 'fast'"),
        ("--per_device_train_batch_size=0", "", "more than 0"),
        ("--window=3", "", "10 or more"),
        ("--fsdp=full_shard", "", "does not apply"),
        ("--metric_for_best_model=span_f2", "", "did you mean span_f1?"),
        ("--push_to_hub", "", "needs --hub_model_id"),
        ("--recipe=papr", "", "did you mean paper?"),
        ("--recipe=f.yaml", "wieght_decay: 0",
         "f.yaml: unknown key wieght_decay; did you mean weight_decay?"),
        ("--recipe=f.yaml", "dataset: airy", "give --dataset on the command line"),
        ("--recipe=f.yaml", "a: [", "not valid YAML"),
        ("--recipe=f.yaml", "recipe: f.yaml", "starts from itself"),
    ],
)  # fmt: skip
def test_bad_input_gets_one_message_before_training(train, capsys, flags, content, message):
    for suffix in ("conll", "jsonl", "yaml"):
        Path(f"f.{suffix}").write_text(content, encoding="utf-8")
    assert train("--output_dir=m", flags) != 0
    errors = capsys.readouterr().err
    assert errors.count("error: ") == 1 and message in errors.splitlines()[-1]
    assert "Epoch 1:" not in errors and not list(Path().glob("m*"))


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")
@pytest.mark.parametrize("precision", ["--bf16", "--fp16"])
def test_a_gpu_learns_in_half_precision(train, precision):
    assert train("--output_dir=m", "--max_steps=120", "--eval_strategy=no", precision) == 0
    assert Summary.load(Path("m")).scores["validation"]["span_f1"] > 0.9
