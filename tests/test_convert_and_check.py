import json
import random
import subprocess
import sys
from dataclasses import replace

import pytest
from labelled import read, record, save, terms

from reviewspan.cli import main
from reviewspan.data_prep.conversion import WRITERS, write_as
from reviewspan.data_prep.formats import jsonl
from reviewspan.data_prep.notes import Notes
from reviewspan.modeling.errors import ReviewspanError
from reviewspan.modeling.record import POLARITIES, Pair, Review, Term

WORDS = [
    "pool",
    "cafe\u0301",
    "😀",
    "👨‍👩‍👧",
    "房间",
    "don't",
    "<b>&",
    '"',
    "#",
    "\\n",
    ";",
    "NA",
    "=",
]
GAPS = [" ", " ", "  ", "\t", "\r\n", "\n", "\r", "\u00a0", "\u2028"]


def random_review(rng, number):
    text, found = rng.choice(["", *GAPS]), []
    for _ in range(rng.randint(1, 6)):
        phrase = rng.choice(GAPS).join(rng.choices(WORDS, k=rng.randint(1, 2)))
        if label := rng.choice(["ASPECT", "OPINION", None]):
            polarity = rng.choice([None, "conflict", *POLARITIES])
            found.append(Term(len(text), len(text) + len(phrase), phrase, label, None, polarity))
        text += phrase + rng.choice(GAPS)
    aspects = [None, *(i for i, term in enumerate(found) if term.label == "ASPECT")]
    pairs = [
        Pair(rng.choice(aspects), index, rng.choice(POLARITIES))
        for index, term in enumerate(found)
        if term.label == "OPINION"
    ]
    meta = {key: rng.choice(WORDS) for key in rng.sample(["hotel", "id", "text", "meta"], 2)}
    return Review(f"{rng.choice(WORDS)} {number}", text, tuple(found), tuple(pairs), meta=meta)


def held_by(target, review):
    """The part of a review that a format has room for."""
    if target in ("doccano", "conll", "conll-commented"):
        review = replace(review, terms=tuple(replace(t, polarity=None) for t in review.terms))
    if target in ("semeval", "conll", "conll-commented"):
        review = replace(review, pairs=None, meta={})
    if target == "semeval":
        review = replace(review, terms=tuple(t for t in review.terms if t.label == "ASPECT"))
    return review


@pytest.mark.parametrize("target", WRITERS)
def test_every_writers_output_reads_back(tmp_path, target):
    rng = random.Random(5)
    for _ in range(10):
        reviews = [held_by(target, random_review(rng, number)) for number in range(30)]
        path = tmp_path / "out"
        if target == "conll":  # it holds words, not spacing, so start from what it gives
            WRITERS[target](reviews, path)
            first = read(path)[0]
            assert [[("".join(t.split()), label) for t, label in terms(r)] for r in first] == [
                [("".join(t.split()), label) for t, label in terms(r)] for r in reviews
            ]
            reviews = first
        losses = Notes()
        write_as(reviews, path, target, losses)
        back = read(path)[0]
        if target == "conll-commented":
            back = [replace(review, words=None) for review in back]
        assert back == reviews
        assert [kind for kind in losses.places if "emoji" not in kind] == []


@pytest.mark.parametrize("target", WRITERS)
def test_damaged_files_get_a_message_and_never_a_traceback(tmp_path, target):
    rng = random.Random(9)
    path = tmp_path / "out"
    WRITERS[target]([random_review(rng, number) for number in range(3)], path)
    pieces = path.read_text(encoding="utf-8").split(" " if "conll" not in target else "\t")
    junk = ["null,", "[],", "{},", "-1,", '"",', "[[]],", "1.5,", "true,", "\n", "[{}],", "99,"]
    refused = 0
    for _ in range(200):
        damaged = list(pieces)
        damaged[rng.randrange(len(damaged))] = rng.choice(junk)
        try:
            read(save(path, (" " if "conll" not in target else "\t").join(damaged)))
        except ReviewspanError:
            refused += 1
    assert refused > 50


LINKED = record(
    "The pool  bar was cold",
    ("pool  bar", "ASPECT"),
    ("bar", "ASPECT"),
    ("cold", "OPINION"),
    pairs=[{"aspect": 0, "opinion": 2, "polarity": "negative"}],
    hotel="Sea",
)


@pytest.mark.parametrize(
    ("name", "losses"),
    [
        ("out.jsonl", []),
        ("out.json", []),
        ("out.conll", ["unlabelled", "ASPECT terms: 1", "pairs: 1", "texts exactly", "other col"]),
        ("out.xml", ["unlabelled", "OPINION terms: 1", "pairs: 1", "other columns"]),
    ],
)
def test_convert_says_what_the_target_cannot_hold(tmp_path, capsys, name, losses):
    source = save(tmp_path / "in.jsonl", [LINKED, {"text": "raw"}])
    assert main(["convert", str(source), str(tmp_path / name)]) == 0
    assert (tmp_path / "out.config.xml").exists() == (name == "out.json")
    told = capsys.readouterr().err.partition("cannot hold:\n")[2].splitlines()
    assert len(told) == len(losses)
    assert all(line.strip().startswith(loss) for line, loss in zip(told, losses, strict=True))


def test_convert_renames_labels_and_replaces_nothing_unasked(tmp_path, capsys):
    source, out = save(tmp_path / "in.jsonl", [LINKED]), save(tmp_path / "out.jsonl", "mine")
    command = ["convert", str(source), str(out), "--to", "doccano", "--label-map", "OPINION=VIEW"]
    assert main(command) == 1
    assert "--overwrite" in capsys.readouterr().err and out.read_bytes() == b"mine"
    assert main([*command, "--overwrite"]) == 0
    assert json.loads(out.read_bytes())["entities"][2]["label"] == "VIEW"


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        (["out.docx"], "--to"),
        (["out.jsonl", "--encoding", "klingon"], "unknown text encoding klingon"),
        (["out.jsonl", "--label-map", "ASPECT"], "OLD=NEW"),
        (["out.jsonl", "--label-map", "A=B", "A=C"], "both B and C"),
    ],
)
def test_wrong_flags_write_nothing(tmp_path, monkeypatch, capsys, flags, expected):
    monkeypatch.chdir(tmp_path)
    save(tmp_path / "in.jsonl", [LINKED])
    assert main(["convert", "in.jsonl", *flags]) == (2 if flags[1:] else 1)
    assert expected in capsys.readouterr().err and not (tmp_path / flags[0]).exists()


def test_check_names_each_fault_and_its_place(tmp_path, capsys):
    rows = [
        LINKED,
        record("Nice beds ", ("bed", "ASPECT")),
        record("Slow wifi ", ("wifi ", "Aspect")),
        record("slow wifi!", ("wifi", "ASPECT")),
        record("Fine"),
        record("fine."),
        {"text": "raw"},
    ]
    path = save(tmp_path / "a.jsonl", rows)
    test = save(tmp_path / "test.conll", "nice\tO\nbeds\tB-ASPECT\n")
    assert main(["check", str(path), "--test_file", str(test)]) == 0
    told = capsys.readouterr().out
    for expected in [
        "Reviews: 7 (1 unlabelled, 2 labelled as having no terms)",
        "shortest 1, median 2, longest 5",
        "ASPECT terms: 4; commonest: 'pool bar' 1",
        "Pairs: 1 (negative 1)",
        "trimmed: 1 (review 3)",
        "which BIO cannot hold: 1 (review 1, 'bar' at [10,13))",
        "cannot hold exactly: 1 (review 2, 'bed' at [5,8))",
        "only in case: 1 (review 3, mend with --label-map Aspect=ASPECT)",
        "labelled in two ways: 1 (reviews 3 and 4)",
        "duplicate texts: 1 (reviews 5 and 6)",
        f"texts also in {test}: 1 (review 2 is its 1)",
    ]:
        assert expected in told
    assert main(["check", str(path), "--json", "--strict"]) == 1
    assert json.loads(capsys.readouterr().out)["faults"]["duplicate texts"] == ["reviews 5 and 6"]
    assert main(["check", str(test), "--strict"]) == 0
    assert "No faults found." in capsys.readouterr().out


def test_check_and_convert_import_no_heavy_library(tmp_path):
    jsonl.write([Review("1", "nice pool", (Term(5, 9, "pool", "ASPECT"),))], tmp_path / "a.jsonl")
    script = """
import sys
from reviewspan.cli import main
assert main(["check", "a.jsonl"]) == main(["convert", "a.jsonl", "a.xml"]) == 0
print(sorted({"torch", "transformers", "datasets", "pyarrow"} & sys.modules.keys()))
"""
    done = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True)
    assert done.stdout.splitlines()[-1] == b"[]", done.stderr
