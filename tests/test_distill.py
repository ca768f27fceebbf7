import json
import shutil
from random import Random

import pytest
import tiny

from reviewspan import Extractor
from reviewspan.cli import main
from reviewspan.distill.texts import variations, within
from reviewspan.hub.card import write_card
from reviewspan.hub.contents import files_to_upload
from reviewspan.modeling.tagging import NeuralTagger
from reviewspan.taggers.folders import read_config, write_json

HELD_OUT = tiny.review("ok the pool was cold, held out", [("pool", "cold", "negative")])
CHARACTERS = 40_000
TEXTS = [text for text, _ in tiny.SENTENCES]


def distill(*arguments):
    return main(["distill", *map(str, arguments)])


@pytest.fixture(scope="module")
def taught(tiny_model, tiny_data, tmp_path_factory):
    """The student's folder, and every text that the teacher read while it taught."""
    home, read = tmp_path_factory.mktemp("distilled"), []
    raw = ["OK. The pool was cold; HELD OUT!", *(f"{t} #{n}" for n in range(300) for t in TEXTS)]
    (home / "raw.txt").write_text("\n".join(raw), encoding="utf-8")
    test = tiny.write_reviews(home / "test.jsonl", [HELD_OUT])
    files = ["--train_file", tiny_data, "--validation_file", tiny_data, "--test_file", test]
    tag = NeuralTagger.tag_with_marginals

    def watched(tagger, reviews):
        read.extend(review.text for review in reviews if tagger.settings.head == "auxiliary")
        return tag(tagger, reviews)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(NeuralTagger, "tag_with_marginals", watched)
        more = ["--texts", home / "raw.txt", "--characters", CHARACTERS, "--epochs", 8]
        assert distill(tiny_model, *files, *more, "--output_dir", home / "student") == 0
    return home / "student", read


def test_the_student_finds_its_teachers_terms_and_pairs(taught):
    student = Extractor.from_pretrained(taught[0])
    for text in ("NICE POOL 😊", "ok " * 600 + "The pool was cold"):
        review = student.extract(text)
        [pair] = review.pairs
        aspect = review.terms[pair.aspect]
        assert text[aspect.start : aspect.end].lower() == "pool" and 0.5 < aspect.score <= 1
        assert pair.polarity == ("positive" if text.startswith("NICE") else "negative")
    assert student.extract("").terms == ()
    scores = json.loads((taught[0] / "training.json").read_bytes())["scores"]["validation"]
    assert scores["span_f1"] > 0.7


def test_the_teacher_reads_a_bounded_amount_and_nothing_held_out(taught):
    read = taught[1]
    assert not any("held" in text.lower() for text in read)
    assert 800 < sum(" #" in text for text in read) < 2000
    assert 0.8 * CHARACTERS < sum(map(len, read)) < 1.05 * CHARACTERS


def test_what_is_uploaded_runs_and_the_card_tells_of_the_vocabulary(taught, tmp_path):
    for path in files_to_upload(taught[0]):
        shutil.copy(path, tmp_path)
    assert Extractor.from_pretrained(tmp_path).extract("nice pool").pairs
    assert "`tokenizer.json` holds words" in write_card(taught[0], "someone/model")


def test_a_student_far_behind_its_teacher_says_so(tiny_model, tiny_data, tmp_path, capsys):
    data = ["--train_file", tiny_data, "--validation_file", tiny_data]
    brief = ["--characters", 200, "--epochs", 1]
    assert distill(tiny_model, *data, *brief, "--output_dir", tmp_path / "student") == 0
    assert "F1 behind its teacher" in capsys.readouterr().err


@pytest.mark.parametrize("teachers, students", [(0, 0), (0.01, 0.25)])
def test_a_student_fits_its_own_term_threshold_if_its_teacher_has_one(
    tiny_model, tiny_data, tmp_path, monkeypatch, teachers, students
):
    teacher = shutil.copytree(tiny_model, tmp_path / "teacher")
    write_json(teacher / "config.json", read_config(teacher) | {"term_threshold": teachers})
    # On so few reviews, a real threshold may show no gain and be left unset.
    monkeypatch.setattr("reviewspan.training.calibration._term_threshold", lambda *_: 0.25)
    data = ["--train_file", tiny_data, "--validation_file", tiny_data]
    brief = ["--characters", 2000, "--epochs", 4]
    assert distill(teacher, *data, *brief, "--output_dir", tmp_path / "student") == 0
    assert read_config(tmp_path / "student")["term_threshold"] == students


def test_variations_follow_the_seed_and_are_mostly_new():
    first, again = (within(variations(tiny.REVIEWS, Random(1)), 5000) for _ in range(2))
    assert first == again and len(set(first)) > len(first) / 2


def test_bad_input_gets_one_message(tiny_model, tiny_data, taught, tmp_path, capsys):
    data = ["--train_file", tiny_data, "--validation_file", tiny_data]
    baseline, new = tmp_path / "argmax", ["--output_dir", tmp_path / "new"]
    assert main(["train", "--recipe=argmax", *map(str, data), f"--output_dir={baseline}"]) == 0
    (tmp_path / "bad.jsonl").write_text('{"text": "ok"}\n{"text": \n', encoding="utf-8")
    for arguments, message in [
        ((baseline, *data, *new), "has no marginals"),
        ((tiny_model, *data, "--output_dir", taught[0]), "pass --overwrite"),
        ((tiny_model, *data, "--output_dir", tiny_model, "--overwrite"), "is not a student"),
        ((tiny_model, *data, *new, "--label-map", "ASPECT=THING"), "the labels do not meet"),
        ((tiny_model, *data, *new, "--texts", tmp_path / "bad.jsonl"), "bad.jsonl: line 2"),
        ((tiny_model, *data, *new, "--texts", tmp_path / "none.csv"), "none.csv"),
    ]:
        capsys.readouterr()
        assert distill(*arguments) == 1
        assert message in capsys.readouterr().err.splitlines()[-1]
    assert not list(tmp_path.glob("*new*"))
