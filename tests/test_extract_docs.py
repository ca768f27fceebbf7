"""The examples in the pages on extraction run as typed."""

import json
import re
import shlex
from pathlib import Path

import openpyxl
import pytest
from bulk_support import word_list_model

from reviewspan.cli import main
from reviewspan.data_prep.formats import read_labelled

ROOT = Path(__file__).parents[1]


def examples(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text("utf-8"), re.S)


def test_the_python_examples_and_datasets_map(tmp_path, monkeypatch, capsys):
    word_list_model(tmp_path / "model")
    monkeypatch.chdir(tmp_path)
    names = {}
    exec("\n".join(examples("extracting.md", "python")), names)
    assert "pool ASPECT 4 8" in capsys.readouterr().out
    found = [[term["text"] for term in row["terms"]] for row in names["tagged"]]
    assert found == [[], ["pool", "cold"]]


@pytest.mark.slow
def test_the_how_to_from_an_export_to_the_next_model(tmp_path, monkeypatch, tiny_encoder):
    monkeypatch.chdir(tmp_path)
    sample = ROOT / "data_prep" / "sample"
    assert main(["convert", str(sample / "train.jsonl"), "export.json"]) == 0
    raw = read_labelled(sample / "test.jsonl")
    book = openpyxl.Workbook()
    for row in [("Hotel", "Review"), *(("Melati", review.text) for review in raw)]:
        book.active.append(row)
    book.save("reviews.xlsx")

    for command in "".join(examples("your-own-data.md", "sh")).splitlines():
        words = shlex.split(command)[1:]
        if words[0] == "train":  # a tiny encoder, briefly
            words += ["--max_steps=400", "--learning_rate=3e-3", "--report_to=none", "--window=32"]
            if "--model_name_or_path" not in words:
                words.append(f"--model_name_or_path={tiny_encoder}")
        if words[0] == "distill":
            words += ["--characters=50000", "--epochs=2"]
        assert main(words) == 0, command
        if "tasks.json" in words:
            tasks = json.loads(Path("tasks.json").read_text("utf-8"))
            accepted = [{"data": t["data"], "annotations": t["predictions"]} for t in tasks]
            Path("corrections.json").write_text(json.dumps(accepted), "utf-8")

    header, *rows = openpyxl.load_workbook("terms.xlsx").active.values
    assert {row[header.index("text")] for row in rows} == {review.text for review in raw}
    assert {"aspect", "opinion", "polarity", "Hotel"} <= set(header)
    assert Path("model-2", "config.json").exists()
