"""Uploading with the real client to a stand-in, and downloading again."""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import tiny
from hub_stand_in import READ_TOKEN, TOKEN, Repo, serving

from reviewspan import Extractor
from reviewspan.cli import main
from reviewspan.modeling.errors import ReviewspanError

ROOT = Path(__file__).parents[1]
TEXTS = [text for text, _ in tiny.SENTENCES]


@pytest.fixture
def hub(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with serving(monkeypatch, tmp_path / "home") as server:
        yield server


def train_baseline(data, *more, recipe="argmax"):
    files = [f"--train_file={data}", f"--validation_file={data}"]
    return main(["train", f"--recipe={recipe}", *files, "--report_to=none", *map(str, more)])


@pytest.fixture(scope="module")
def baseline(tmp_path_factory, tiny_data):
    folder = tmp_path_factory.mktemp("baseline") / "model"
    assert train_baseline(tiny_data, "--output_dir", folder) == 0
    return folder


def upload(model, *more, repo="me/terms"):
    return main(["upload", str(model), repo, *more])


def only_error(capsys):
    printed = capsys.readouterr()
    assert "Traceback" not in printed.err and TOKEN not in printed.out + printed.err
    assert printed.err.count("error: ") == 1
    assert printed.err.splitlines()[-1].startswith("error: ")
    return printed.err.splitlines()[-1]


def records(model):
    return list(Extractor.from_pretrained(model).extract_many(TEXTS))


def test_a_model_comes_back_by_id_and_nothing_else_went_up(hub, tiny_model, tiny_encoder, capsys):
    folder = Path(shutil.copytree(tiny_model, "model")).resolve()
    (folder / "checkpoint-5").mkdir()
    planted = [".env", "predictions.jsonl", "notes.json", "mine.py", "training_args.bin"]
    for name in [*planted, "README.md", "train.log", "checkpoint-5/model.safetensors"]:
        (folder / name).write_text(f"PLANTED {TOKEN}", encoding="utf-8")
    assert upload(folder, "--dry-run") == 0
    listed = {line.split()[1] for line in capsys.readouterr().out.splitlines()}
    assert hub.requests == []

    assert upload(folder) == 0
    assert capsys.readouterr().out == f"{hub.url}/me/terms\n"
    repo = hub.repos["me/terms"]
    assert repo.private and repo.files.keys() == listed
    assert not listed & {"training.json", "validation.jsonl", "seen.json", *planted}
    for secret in ["PLANTED", TOKEN, folder, tiny_encoder, "the breakfast was very cold"]:
        assert str(secret).encode() not in hub.received()

    hub.requests.clear()
    assert records("me/terms") == records(tiny_model)
    assert any(review.pairs for review in records("me/terms"))
    assert not any(path.endswith(".py") for _, path, _ in hub.requests)


@pytest.mark.parametrize("recipe", ["argmax", "dictionary", "nilc"])
def test_a_baseline_says_that_it_stores_words(hub, tiny_data, recipe, capsys):
    more = ["--features=word"] if recipe == "nilc" else []
    assert train_baseline(tiny_data, "--output_dir=m", *more, recipe=recipe) == 0
    for flags in (["--dry-run"], []):
        capsys.readouterr()
        assert upload("m", *flags) == 0
        assert "stores words of the training reviews" in capsys.readouterr().err
    assert b"holds words of the training reviews" in hub.repos["me/terms"].files["README.md"]
    assert records("me/terms") == records("m")


def test_public_needs_its_flag_and_never_opens_a_private_repo(hub, baseline, capsys):
    assert upload(baseline, "--public") == 0
    assert not hub.repos["me/terms"].private
    hub.requests.clear()
    assert upload(baseline) == 1
    assert "pass --public" in only_error(capsys)
    assert not any("preupload" in path or "validate" in path for _, path, _ in hub.requests)
    hub.repos["me/terms"].private = True
    assert upload(baseline, "--public") == 0
    assert hub.repos["me/terms"].private and "stays so" in capsys.readouterr().err


def test_another_kind_leaves_no_stale_file_and_keeps_the_users_own(hub, baseline, tiny_model):
    assert upload(baseline) == 0
    files = hub.repos["me/terms"].files
    files["demo.py"] = files["terms.json"] = b"mine"
    assert upload(tiny_model) == 0
    assert "tags.json" not in files and b"pipeline(" in files["README.md"]
    assert upload(baseline) == 0
    assert files.keys() == {"README.md", "config.json", "tags.json", "demo.py", "terms.json"}


def test_an_edited_card_is_kept_until_the_user_says_otherwise(hub, baseline, capsys):
    assert upload(baseline) == 0
    files = hub.repos["me/terms"].files
    generated = files["README.md"]
    edited = files["README.md"] = generated.replace(b"---\n", b"---\nlicense: mit\n", 1)
    assert upload(baseline) == 0
    assert files["README.md"] == edited and "is kept" in capsys.readouterr().err
    assert upload(baseline, "--overwrite") == 0
    assert files["README.md"] == generated
    Path("card.md").write_bytes("\ufeff# Café\r\n".encode())
    assert upload(baseline, "--card=card.md") == 0
    assert files["README.md"] == "# Café\n".encode()


def test_a_foreign_model_is_neither_replaced_nor_downloaded(hub, baseline, capsys):
    files = {"config.json": b'{"model_type": "bert"}', "model.safetensors": b"large"}
    hub.repos["me/terms"] = Repo(files=dict(files))
    assert upload(baseline) == 1
    assert "--overwrite" in only_error(capsys) and hub.repos["me/terms"].files == files
    with pytest.raises(ReviewspanError, match="me/terms: not a reviewspan model"):
        records("me/terms")
    assert not any("safetensors" in path for _, path, _ in hub.requests)
    assert upload(baseline, "--overwrite") == 0
    assert records("me/terms") == records(baseline)


@pytest.mark.parametrize(
    "route", ["repos/create", "models/me/terms", "validate", "preupload", "lfs", "blobs", "commit"]
)
@pytest.mark.parametrize(("status", "advice"), [(403, "rights"), (500, "try again later")])
def test_a_refusal_or_a_server_error_is_one_message(hub, tiny_model, route, status, advice, capsys):
    hub.failures[route] = status
    assert upload(tiny_model) == 1
    message = only_error(capsys)
    assert f"was not uploaded to me/terms: the Hub answered {status}" in message
    assert advice in message and not any(repo.files for repo in hub.repos.values())


def test_without_the_hub_uploads_fail_clearly_and_the_cache_serves(hub, baseline, capsys):
    assert upload(baseline) == 0
    before = records("me/terms")
    hub.shutdown()
    hub.server_close()
    assert upload(baseline) == 1
    assert "the Hub cannot be reached" in only_error(capsys)
    assert records("me/terms") == before


def test_a_repo_that_cannot_be_had_is_one_message(hub, baseline, monkeypatch, capsys):
    assert upload(baseline) == 0
    assert main(["extract", "me/typo", "--text=nice pool"]) == 1
    assert "me/typo: no such model folder" in only_error(capsys)
    monkeypatch.delenv("HF_TOKEN")
    assert main(["extract", "me/terms", "--text=nice pool"]) == 1
    assert "hf auth login" in only_error(capsys)


@pytest.mark.parametrize(
    ("token", "repo", "cause"),
    [
        ("", "me/terms", "needs a Hub token"),
        (f"{TOKEN} x", "me/terms", "copy it again"),
        ("hf_wrong", "me/terms", "answered 401"),
        (READ_TOKEN, "me/terms", "can only read"),
        (TOKEN, "other/terms", "only under me or team"),
        (TOKEN, "other/shared", "answered 403"),
        (TOKEN, "me/open", "pass --public"),
        (TOKEN, "terms", "OWNER/NAME"),
        (TOKEN, "me/two words", "OWNER/NAME"),
    ],
)
def test_push_to_hub_is_checked_before_training(
    hub, tiny_data, token, repo, cause, monkeypatch, capsys
):
    hub.repos.update({"me/open": Repo(private=False), "other/shared": Repo()})
    monkeypatch.setenv("HF_TOKEN", token)
    assert train_baseline(tiny_data, "--push_to_hub", f"--hub_model_id={repo}") != 0
    assert cause in only_error(capsys)
    assert not Path("runs").exists() and len(hub.repos) == 2


def test_the_three_ways_in_upload_the_same(hub, tiny_data, monkeypatch):
    monkeypatch.delenv("HF_TOKEN")
    flags = ["--output_dir=m", "--push_to_hub", "--hub_model_id=team/terms", f"--hub_token={TOKEN}"]
    hub.failures["commit"] = 503
    assert train_baseline(tiny_data, *flags) == 1
    hub.failures.clear()
    assert train_baseline(tiny_data, *flags) == 0  # the finished run is uploaded after all
    assert not any(TOKEN.encode() in file.read_bytes() for file in Path("m").iterdir())
    pushed = hub.repos.pop("team/terms")
    monkeypatch.setenv("HF_TOKEN", TOKEN)
    assert upload("m", repo="team/terms") == 0
    assert hub.repos.pop("team/terms") == pushed
    subprocess.run([sys.executable, ROOT / "hub_upload.py", "m", "team/terms"], check=True)
    assert hub.repos["team/terms"] == pushed


def test_what_is_not_a_whole_model_is_refused_before_any_request(hub, baseline, capsys):
    assert upload("missing") == 1
    assert "no such model folder" in only_error(capsys)
    Path(shutil.copytree(baseline, "m"), "tags.json").unlink()
    assert upload("m") == 1
    assert "it has no tags.json" in only_error(capsys) and hub.requests == []


def test_both_of_the_cards_snippets_run_and_agree(hub, tiny_model, capsys):
    assert upload(tiny_model) == 0
    card = hub.repos["me/terms"].files["README.md"].decode()
    ours, theirs = re.findall(r"```python\n(.*?)```", card, re.S)
    capsys.readouterr()
    exec(ours, {})
    printed = capsys.readouterr().out
    assert printed == "pool ASPECT 4 8\ncold OPINION 13 17\n"
    without = "import sys; sys.modules['reviewspan'] = None\n"
    done = subprocess.run([sys.executable, "-c", without + theirs], capture_output=True, text=True)
    assert done.stdout == printed, done.stderr


def test_the_card_names_a_base_model_that_came_from_the_hub(hub, tiny_encoder, tiny_data):
    hub.repos["team/encoder"] = Repo(files={f.name: f.read_bytes() for f in tiny_encoder.iterdir()})
    push = ["--max_steps=1", "--window=32", "--push_to_hub", "--hub_model_id=me/terms"]
    assert main(["train", *tiny.train_flags("team/encoder", tiny_data, *push)]) == 0
    files = hub.repos["me/terms"].files
    assert b"\nbase_model: team/encoder\n" in files["README.md"]
    assert json.dumps(str(Path.cwd())).strip('"').encode() not in hub.received()
