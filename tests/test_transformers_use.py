"""The model in other people's code: Auto classes, a pipeline, and their own Trainer."""

import json
import re
import shutil
import sys
from pathlib import Path

import launching
import tiny

from reviewspan import Extractor
from reviewspan.taggers.encoder import load_model

WITHOUT_REVIEWSPAN = """
import json, sys
sys.modules["reviewspan"] = sys.modules["datasets"] = sys.modules["accelerate"] = None
from transformers import AutoModelForTokenClassification, AutoTokenizer, pipeline

texts = json.loads(sys.argv[1])
model = AutoModelForTokenClassification.from_pretrained("moved", trust_remote_code=True)
tokenizer = AutoTokenizer.from_pretrained("moved", trust_remote_code=True)
tagger = pipeline("token-classification", "moved", trust_remote_code=True)
inputs = tokenizer(["ok", "ok ok"], padding=True, return_tensors="pt")
print(json.dumps({
    "transition": model.crf.transitions[0, 1].item(),
    "logits": list(model(**inputs).logits.shape),
    "many": tagger(texts),
    "one": tagger(texts[0]),
}))
"""


def test_a_moved_folder_works_in_a_process_without_reviewspan(tiny_model, tmp_path):
    folder = shutil.copytree(tiny_model, tmp_path / "saved")
    model = load_model(tiny_model)
    model.crf.transitions.data[0, 1] = 3.25
    model.save_pretrained(folder)
    folder = folder.rename(tmp_path / "moved")
    texts = ["The pool was cold", "", "ok " * 100 + "nice pool"]

    command = [sys.executable, "-c", WITHOUT_REVIEWSPAN, json.dumps(texts)]
    process = launching.start(command, tmp_path, HF_HOME=tmp_path / "cache")
    found = json.loads(launching.finish(process).splitlines()[-1])
    assert found["transition"] == 3.25 and found["logits"] == [2, 4, 10]

    extractor = Extractor.from_pretrained(folder)
    for review, entities in zip(extractor.extract_many(texts), found["many"], strict=True):
        assert [(t.label, t.text, t.start, t.end, t.score) for t in review.terms] == [
            (e["entity_group"], e["word"], e["start"], e["end"], e["score"]) for e in entities
        ]
    assert [entity["word"] for entity in found["one"]] == ["pool", "cold"]
    assert [(p["aspect"], p["polarity"]) for p in found["one"][1]["pairs"]] == [(0, "negative")]


def test_the_documented_trainer_script(tiny_encoder, tmp_path, monkeypatch):
    page = (launching.ROOT / "docs" / "transformers.md").read_text(encoding="utf-8")
    [script] = [
        code for code in re.findall(r"```python\n(.*?)```", page, re.S) if "Trainer" in code
    ]
    monkeypatch.chdir(tmp_path)
    tiny.write_reviews(Path("labelled.jsonl"))
    names = {}
    exec(script.replace('"FacebookAI/xlm-roberta-base"', repr(str(tiny_encoder))), names)
    assert names["trainer"].state.global_step > 0
    assert Extractor.from_pretrained("my-model").tagger.labels == ["ASPECT", "OPINION"]
