import json
import os
import re
import shutil
import sys
from importlib.metadata import requires

import numpy as np
import pytest
import tiny
from launching import ROOT, finish, start

from reviewspan import Extractor, ReviewspanError
from reviewspan.cli import main
from reviewspan.export import int8
from reviewspan.hub.card import write_card
from reviewspan.hub.contents import files_to_upload
from reviewspan.modeling import BertCrfForTokenClassification
from reviewspan.taggers import onnx

TEXTS = [text for text, _ in tiny.SENTENCES]


def export(*arguments):
    return main(["export", *map(str, arguments)])


@pytest.fixture(scope="module")
def exported(tiny_model, tmp_path_factory):
    folder = tmp_path_factory.mktemp("exported") / "int8"
    assert export(tiny_model, folder) == 0
    return folder


def findings(review):
    terms = [(term.start, term.end, term.label) for term in review.terms]
    return terms, [(pair.aspect, pair.opinion, pair.polarity) for pair in review.pairs]


@pytest.mark.parametrize("copies", [1, 3])
def test_any_length_and_batch_gives_the_originals_terms_and_pairs(tiny_model, exported, copies):
    original, small = (Extractor.from_pretrained(folder) for folder in (tiny_model, exported))
    for text in [*TEXTS, "", "ok", "ok " * 600 + "The pool was cold"]:
        expected = original.extract(text)
        for review in small.extract_many([text] * copies):
            assert findings(review) == findings(expected)
            scores = [[term.score for term in r.terms] for r in (review, expected)]
            assert scores[0] == pytest.approx(scores[1], abs=0.05)


def test_a_review_is_read_alike_whatever_stands_beside_it(exported):
    extractor = Extractor.from_pretrained(exported)
    random = np.random.default_rng(0)
    texts = [" ".join(random.choice(TEXTS, random.integers(1, 4))) for _ in range(300)]
    for together in extractor.extract_many(texts):
        alone = extractor.extract(together.text)
        assert together.terms == alone.terms and findings(together) == findings(alone)


@pytest.mark.parametrize(
    "model_type, head", [("xlm-roberta", "softmax"), ("deberta-v2", "first-subword")]
)
def test_other_encoders_and_heads(model_type, head, tiny_data, tmp_path, monkeypatch):
    monkeypatch.setattr("reviewspan.export.run.MAX_LOSS", 1)  # random weights are all near ties
    tokenizer = tiny.make_tokenizer("unigram")
    encoder = tiny.make_encoder(tokenizer, model_type)
    model = BertCrfForTokenClassification.from_encoder(encoder, tokenizer, head=head)
    for part in (model, tokenizer):
        part.save_pretrained(tmp_path / "model")
    assert export(tmp_path / "model", tmp_path / "int8", "--validation_file", tiny_data) == 0
    windows = [[0, *range(5, 5 + length), 2] for length in (40, 1, 3, 1)]
    ours, theirs = (
        Extractor.from_pretrained(tmp_path / name).tagger.network.run(windows)[0]
        for name in ("int8", "model")
    )
    assert np.linalg.norm(ours - theirs) < 0.05 * np.linalg.norm(theirs)


def test_it_runs_on_the_short_list_of_the_docs(exported, tmp_path):
    page = (ROOT / "docs" / "export.md").read_text(encoding="utf-8")
    listed = re.findall(r"[a-z]+", re.search(r"pip install (.+)\npip install --no-deps", page)[1])
    needs = {re.match(r"[\w-]+", line)[0] for line in requires("reviewspan")}
    absent = [*needs - {*listed, "reviewspan"}, "yaml", "pandas", "onnx"]
    (tmp_path / "reviews.csv").write_text("review\nnice pool\n", encoding="utf-8")
    script = (
        f"import sys; sys.modules.update(dict.fromkeys({absent})); from reviewspan.cli import main;"
        f"sys.exit(main(['extract', {str(exported)!r}, 'reviews.csv', '-o', 'terms.jsonl']))"
    )
    assert {"torch", "transformers"} <= set(absent)
    finish(start([sys.executable, "-c", script], tmp_path))
    record = json.loads((tmp_path / "terms.jsonl").read_bytes())
    assert [term["text"] for term in record["terms"]] == ["nice", "pool"]


def test_a_tokenizers_of_another_api_gets_one_message(exported, monkeypatch, capsys):
    monkeypatch.setattr("tokenizers.__version__", "1.0.1")
    assert main(["extract", str(exported), "--text", "nice pool"]) == 1
    assert 'pip install "tokenizers<1"' in capsys.readouterr().err


def test_the_runtime_is_imported_with_its_telemetry_off(monkeypatch):
    monkeypatch.delenv("ORT_DISABLE_TELEMETRY", raising=False)
    monkeypatch.setattr(onnx, "import_extra", lambda *_: os.environ.get("ORT_DISABLE_TELEMETRY"))
    assert onnx.runtime() == "1"


def test_a_worse_export_is_refused_and_replaces_nothing(
    tiny_model, exported, tmp_path, monkeypatch, capsys
):
    earlier = shutil.copytree(exported, tmp_path / "int8")
    before = {path: path.read_bytes() for path in earlier.iterdir()}
    round_rows = int8._round_rows
    monkeypatch.setattr(int8, "_round_rows", lambda matrix, top: round_rows(0 * matrix, top))
    assert export(tiny_model, earlier, "--overwrite") == 1
    assert "not written: in int8, exact-span F1 falls from 100.00" in capsys.readouterr().err
    assert list(tmp_path.iterdir()) == [earlier]
    assert {path: path.read_bytes() for path in earlier.iterdir()} == before


def test_bad_input_gets_one_message(tiny_model, exported, tiny_data, tmp_path, capsys):
    bare = shutil.copytree(tiny_model, tmp_path / "bare", ignore=shutil.ignore_patterns("*.jsonl"))
    new = tmp_path / "new"
    renamed = ["--validation_file", tiny_data, "--label-map", "ASPECT=A", "OPINION=O"]
    for arguments, message in [
        ((tiny_model, exported), "pass --overwrite"),
        ((bare, bare, "--overwrite"), "is not an export"),
        ((tiny_model, tmp_path, "--overwrite"), "is not an export"),
        ((exported, new), "only an encoder can be exported"),
        ((bare, new), "give --validation_file"),
        ((bare, new, *renamed), "has no term with one of the model's labels"),
    ]:
        assert export(*arguments) == 1
        [line] = capsys.readouterr().err.splitlines()
        assert message in line
    assert list(tmp_path.iterdir()) == [bare]


def test_a_damaged_export_or_a_gpu_gets_a_message(exported, tmp_path):
    with pytest.raises(ReviewspanError, match="runs on the CPU only"):
        Extractor.from_pretrained(exported, "cuda")
    damaged = shutil.copytree(exported, tmp_path / "damaged")
    (damaged / "pairs.onnx").write_bytes(b"cut short")
    with pytest.raises(ReviewspanError, match="pairs.onnx: cannot be loaded"):
        Extractor.from_pretrained(damaged)


def test_what_is_uploaded_runs_and_holds_no_path(exported, tmp_path):
    for path in files_to_upload(exported):
        content = path.read_bytes()
        assert not any(str(local).encode() in content for local in (ROOT, sys.prefix))
        (tmp_path / path.name).write_bytes(content)
    assert Extractor.from_pretrained(tmp_path).extract("nice pool").pairs
    assert "exported to ONNX in int8" in write_card(exported, "someone/model")
