import json
import subprocess
import sys

import pytest
from marked import found, marked

from reviewspan.cli import main
from reviewspan.data_prep.formats import jsonl
from reviewspan.metrics.alignment import line_up
from reviewspan.metrics.labels import relabel
from reviewspan.metrics.seen import save_seen
from reviewspan.modeling.record import Pair, Review
from reviewspan.taggers import argmax

POOL, BED = marked("The [pool] was {cold}", id="a"), marked("A {soft} [bed]", id="b")


@pytest.fixture
def file(tmp_path):
    def write(name, *reviews):
        path = tmp_path / f"{name}.jsonl"
        jsonl.write(reviews, path)
        return path

    return write


@pytest.fixture
def model(tmp_path):
    def train(name, *reviews):
        folder = tmp_path / name
        folder.mkdir()
        argmax.fit(reviews, folder)
        save_seen(folder, reviews)
        return folder

    return train


@pytest.fixture
def run(capsys):
    def run(*argv, status=0):
        assert main(list(map(str, argv))) == status
        out, err = capsys.readouterr()
        return json.loads(out) if "--json" in argv else out, err

    return run


def test_evaluate_tells_seen_from_unseen(run, model, file):
    results, _ = run("evaluate", model("m", POOL), file("gold", POOL, BED), "--json")
    assert (results["reviews"], results["reviews_in_training"]) == (2, 1)
    assert (results["span_precision"], results["span_recall"]) == (1, 0.5)
    assert (results["seen_f1"], results["unseen_f1"], results["unseen_gold"]) == (1, 0, 2)
    assert results["errors"] == {"boundary": 0, "label": 0, "missed": 2, "spurious": 0}
    assert results["span_f1_interval"] == [0, 1]


def test_evaluate_prints_modes_examples_and_a_comparison(run, model, file):
    gold = file("gold", POOL, marked("A \x1b {soft} [bed]", id="b"), Review("c", "no labels"))
    rival = model("rival", POOL, BED)
    out, err = run("evaluate", model("m", POOL), gold, "--examples", 1, "--against", rival)
    for line in ("trained on: 1", "(lenient)", "(strict, micro)", "'b': gold 'soft'", "-33.33"):
        assert line in out
    assert "gold 'bed'" not in out
    assert "\x1b" not in out
    assert "not annotated, left out: 1" in err


def test_a_model_without_seen_json_still_scores(run, model, file):
    folder = model("m", POOL)
    (folder / "seen.json").unlink()
    results, err = run("evaluate", folder, file("gold", POOL), "--json")
    assert results["span_f1"] == 1
    assert "reviews_in_training" not in results
    assert "has no seen.json" in err


@pytest.mark.parametrize("command", ["evaluate", "score"])
def test_labels_that_do_not_meet(run, model, file, command):
    airy = marked("The [pool] was {cold}", opinion="SENTIMENT")
    gold = file("gold", POOL)
    argv = (model("m", airy), gold) if command == "evaluate" else (gold, file("found", airy))
    out, err = run(command, *argv, status=1)
    assert not out
    assert "has ASPECT, OPINION" in err
    assert "has ASPECT, SENTIMENT" in err
    assert "--label-map OPINION=SENTIMENT" in err
    for renaming in ("OPINION=SENTIMENT", "SENTIMENT=OPINION"):
        assert run(command, *argv, "--label-map", renaming, "--json")[0]["span_f1"] == 1


def test_more_or_fewer_labels_than_the_gold(run, model, file):
    aspects = marked("The [pool] was cold")
    results, err = run("evaluate", model("more", POOL), file("aspects", aspects), "--json")
    assert results["span_f1"] == 1
    assert "is scored on ASPECT alone" in err
    results, err = run("evaluate", model("fewer", aspects), file("both", POOL), "--json")
    assert results["span_recall"] == 0.5
    assert "gives no OPINION" in err


def test_a_gold_without_terms_makes_every_prediction_spurious(run, file):
    gold = file("gold", marked("The pool was cold"))
    assert run("score", gold, file("found", POOL), "--json")[0]["errors"]["spurious"] == 2


def test_leaving_out_a_label_keeps_the_other_pairs_in_place():
    review = marked("[pool] {cold} {dear}", [(0, 1, "negative"), (None, 2, "negative")])
    kept = relabel(review, {"OPINION": "SENTIMENT"})
    assert found(kept) == [("cold", "SENTIMENT"), ("dear", "SENTIMENT")]
    assert kept.pairs == (Pair(None, 1, "negative"),)


def test_score_prints_pairs_and_compares_triplets(run, file):
    right, wrong = (marked("[pool] {cold}", [(0, 1, way)]) for way in ("negative", "positive"))
    gold = file("gold", right)
    out, _ = run("score", gold, file("found", wrong), "--against", gold, "--trained-on", gold)
    rows = [" ".join(line.split()) for line in out.splitlines()]
    assert "pair 100.00 100.00 100.00" in rows
    assert "triplet 0.00 0.00 0.00" in rows
    assert "seen in training (2) 100.00 100.00 100.00" in rows
    assert any(row.startswith("triplet F1 -100.00") for row in rows)


def test_predictions_in_another_order_meet_by_id(run, file):
    results, _ = run("score", file("gold", POOL, BED), file("found", BED, POOL), "--json")
    assert results["span_f1"] == 1


@pytest.mark.parametrize(
    ("reviews", "message"),
    [
        ([POOL], "the gold has 2 reviews and the predictions have 1"),
        (
            [POOL, marked("A soft [sofa]", id="b")],
            "reads 'A soft bed' in the gold but 'A soft sofa'",
        ),
        ([POOL, marked("A soft", id="c")], "review 2 (id b)"),
        ([POOL, Review("b", BED.text)], "review b has no predictions"),
    ],
)
def test_files_that_do_not_line_up(run, file, reviews, message):
    _, err = run("score", file("gold", POOL, BED), file("found", *reviews), status=1)
    assert "found.jsonl does not line up with" in err
    assert message in err


def test_gold_without_annotation_is_refused(run, model, file):
    _, err = run("evaluate", model("m", POOL), file("bare", Review("1", "pool")), status=1)
    assert "bare.jsonl: nothing to score" in err


@pytest.mark.parametrize(
    ("gold", "predicted"),
    [
        ("  The [wi-fi]\r\n{isn't good}!", "The [wi - fi] {is n't good} !"),
        ('A [13" screen] ([disk (DVD)])', "A [13 '' screen] -LRB- [disk -LRB- DVD -RRB-] -RRB-"),
        ("{Slow}…. [$5 fee]", "{Slow} . [$ 5 fee]"),
        ("[Bed] {soft}", "[Bed .] . . {soft} ."),
    ],
)
def test_other_tokenisations_are_aligned(gold, predicted):
    (aligned,) = line_up([marked(gold)], [marked(predicted)])
    assert aligned == marked(gold)


def test_score_imports_no_torch(file):
    gold = str(file("gold", POOL))
    code = (
        "import sys; from reviewspan.cli import main; "
        "sys.exit(main(sys.argv[1:]) or 'torch' in sys.modules)"
    )
    argv = [sys.executable, "-c", code, "score", gold, gold]
    assert subprocess.run(argv, capture_output=True).returncode == 0


@pytest.mark.parametrize(
    ("domain", "counts"), [("laptops", (654, 116, 97)), ("restaurants", (1134, 440, 386))]
)
def test_the_counts_of_nilcs_submission(run, corpora, domain, counts):
    submitted = corpora / "nilc" / f"{domain}-submitted.xml"
    results, _ = run("score", f"semeval14-{domain}", submitted, "--json")
    assert (results["span_gold"], results["span_found"], results["span_right"]) == counts
