import json
import shutil
from pathlib import Path

import pytest
import tiny
from huggingface_hub import ModelCard

from reviewspan.cli import main
from reviewspan.training.summary import Summary


@pytest.fixture
def card(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def printed(model, *more):
        capsys.readouterr()
        assert main(["upload", str(model), "me/terms", "--print-card", *more]) == 0
        return ModelCard(capsys.readouterr().out)

    return printed


def train(*flags):
    assert main(["train", "--recipe=argmax", "--output_dir=m", "--report_to=none", *flags]) == 0


def test_a_corpus_gets_its_credit_and_only_its_own_scores(card, corpora, tiny_data):
    train("--dataset=aste-14lap", f"--test_file={tiny_data}")
    made = card("m")
    assert (made.data.language, made.data.datasets) == (["en"], ["aste-14lap"])
    assert {result.dataset_split for result in made.data.eval_results} == {"validation"}
    score = Summary.load(Path("m")).scores["validation"]["span_f1"]
    assert made.data.eval_results[0].metric_value == round(score, 4)
    for words in ("Xu et al., 2020", "non-commercial", "aste-14lap validation  own test"):
        assert words in made.text


def test_no_score_on_the_sample_is_quoted(card):
    train()
    made = card("m")
    assert made.data.datasets == ["sample"] and "model-labelled" in made.text
    assert not made.data.eval_results and not made.data.metrics and "F1" not in made.text


def test_own_data_is_scored_but_not_named(card, tiny_model):
    made = card(tiny_model, "--language=NO", "--language=en")
    assert made.data.language == ["no", "en"]
    assert made.data.datasets is None and made.data.base_model is None
    score = Summary.load(tiny_model).scores["validation"]["triplet_f1"]
    for words in (f"{100 * score:.2f}", "ASPECT, OPINION", "| `learning_rate` | 0.01 |", "32 sub"):
        assert words in made.text
    assert "reviews.jsonl" not in made.content and "digest" not in made.content


def test_a_relative_path_is_not_taken_for_a_hub_id(card, tiny_encoder, tiny_data):
    shutil.copytree(tiny_encoder, "acme/secret")
    Path("secret.yaml").write_text("max_steps: 1\nwindow: 32\n", encoding="utf-8")
    flags = tiny.train_flags("acme/secret", tiny_data, "--recipe=secret.yaml", "--output_dir=m")
    assert main(["train", *flags]) == 0
    shutil.rmtree("acme")
    assert "secret" not in card("m").content


def test_a_model_from_the_users_own_script_has_a_card_and_its_labels_stay_text(card, tiny_model):
    folder = Path(shutil.copytree(tiny_model, "m"))
    (folder / "training.json").unlink()
    config = json.loads((folder / "config.json").read_bytes())
    config["term_labels"] = ["<b>[x](y)", "A\n# B"]
    (folder / "config.json").write_text(json.dumps(config), encoding="utf-8")
    made = card(folder)
    assert r"Labels: \<b\>\[x\](y), A # B." in made.text and "Not recorded" in made.text
