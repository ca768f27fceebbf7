import random
from dataclasses import replace

import numpy as np
import pytest
from marked import marked
from seqeval.metrics import classification_report, f1_score
from seqeval.scheme import IOB2
from sklearn.metrics import f1_score as word_f1

from reviewspan import Review, ReviewspanError, Term
from reviewspan.metrics import score_reviews
from reviewspan.metrics.bootstrap import f1_interval, paired_test
from reviewspan.metrics.counts import Counts, span_counts
from reviewspan.metrics.errors import find_mistakes, worst_errors
from reviewspan.metrics.scores import compute_scores
from reviewspan.metrics.seen import load_seen, save_seen
from reviewspan.metrics.table import score_table
from reviewspan.metrics.tags import score_tags
from reviewspan.modeling.record import Word
from reviewspan.modeling.words import split_words, tags_from_terms, terms_from_tags

TAGS = ["O", "O", "B-ASPECT", "I-ASPECT", "B-RE-MARK", "I-RE-MARK"]


def tagged(tags):
    text = " ".join(["word"] * len(tags))
    return Review("1", text, terms_from_tags(text, split_words(text), tags))


def random_rows(seed):
    rng = random.Random(seed)
    lengths = [rng.randrange(12) for _ in range(40)]
    return ([rng.choices(TAGS, k=length) for length in lengths] for _ in range(2))


def counts(scores):
    return scores["span_gold"], scores["span_found"], scores["span_right"]


@pytest.mark.parametrize("seed", range(5))
def test_records_score_as_their_tags_do_in_seqeval_and_scikit_learn(seed):
    gold, predicted = random_rows(seed)
    scores = compute_scores(list(map(tagged, gold)), list(map(tagged, predicted)))
    report = classification_report(gold, predicted, output_dict=True, zero_division=0)
    for label in ("ASPECT", "RE-MARK"):
        assert scores[f"span_{label}_precision"] == pytest.approx(report[label]["precision"])
        assert scores[f"span_{label}_recall"] == pytest.approx(report[label]["recall"])
    assert scores["span_f1"] == pytest.approx(report["micro avg"]["f1-score"])
    assert scores["span_mean_f1"] == pytest.approx(report["macro avg"]["f1-score"])

    valid_gold = [tags_from_terms(split_words(r.text), r.terms) for r in map(tagged, gold)]
    strict = f1_score(valid_gold, predicted, mode="strict", scheme=IOB2)
    assert scores["strict_span_f1"] == pytest.approx(strict)

    flat = sum(gold, []), sum(predicted, [])
    for tag in set(TAGS):
        expected = word_f1(*([t == tag for t in side] for side in flat))
        assert scores[f"tag_{tag}_f1"] == pytest.approx(expected)
    merged = word_f1(*([t.endswith("ASPECT") for t in side] for side in flat))
    assert scores["merged_ASPECT_f1"] == pytest.approx(merged)


def test_the_evaluate_metric_gives_the_same_scores():
    from reviewspan.metrics.metric import BioMetric

    gold, predicted = random_rows(0)
    reviews = list(map(tagged, gold)), list(map(tagged, predicted))
    assert score_reviews(*reviews) == compute_scores(*reviews)
    assert BioMetric().compute(predictions=predicted, references=gold) == score_reviews(*reviews)
    assert counts(score_reviews([marked("")], [marked("")])) == (0, 0, 0)


def test_an_orphan_is_right_leniently_and_wrong_strictly():
    valid, orphan = tagged(["B-ASPECT", "I-ASPECT"]), tagged(["I-ASPECT", "I-ASPECT"])
    scores = compute_scores([valid], [orphan])
    assert (scores["span_f1"], scores["strict_span_f1"], scores["invalid_bio"]) == (1, 0, 1)
    scores = compute_scores([orphan], [valid])
    assert (scores["span_f1"], scores["strict_span_f1"], scores["invalid_bio"]) == (1, 1, 0)
    assert scores["tag_B-ASPECT_f1"] == 0


def test_overlapping_gold_and_parts_of_words_count():
    gold = marked("[battery life] of the [lap]top")
    gold = replace(gold, terms=(*gold.terms, Term(0, 7, "battery", "ASPECT")))
    assert counts(compute_scores([gold], [marked("[battery] life of the [laptop]")])) == (3, 2, 1)


def test_per_word_measures_use_the_golds_own_words():
    gold, predicted = marked("[wi-fi] bed"), marked("[wi]-fi bed")
    own = replace(gold, words=(Word(0, 5), Word(6, 9)))
    assert compute_scores([own], [predicted])["merged_ASPECT_f1"] == 1
    assert compute_scores([gold], [predicted])["merged_ASPECT_f1"] == 0.5


def test_reviews_that_are_not_annotated_are_left_out():
    bare, pool = Review("2", "pool"), marked("[pool]")
    assert counts(compute_scores([pool, bare], [pool, pool])) == (1, 1, 1)
    with pytest.raises(ReviewspanError, match="nothing to score"):
        compute_scores([bare], [pool])


def test_pairs_and_triplets():
    text = "[pool] {cold} {dear} [bed] {soft}"
    gold = marked(text, [(0, 1, "negative"), (None, 2, "negative"), (3, 4, None)])
    pairs = [(0, 1, "positive"), (None, 2, "negative"), (3, 4, "neutral"), (0, 4, "neutral")]
    predicted = marked(text, pairs)
    scores = compute_scores([gold, marked(text)], [predicted, predicted])
    assert (scores["pair_precision"], scores["pair_recall"]) == (3 / 4, 1)
    assert (scores["triplet_precision"], scores["triplet_recall"]) == (2 / 4, 2 / 3)
    assert "pair_f1" not in compute_scores([gold], [marked(text)])
    assert "pair_f1" not in compute_scores([marked(text)], [predicted])


@pytest.mark.parametrize(
    ("predictions", "message"), [(["ASPECT"], "'ASPECT' is not a BIO tag"), ([], "1 gold tags")]
)
def test_bad_tags_are_refused(predictions, message):
    with pytest.raises(ReviewspanError, match=message):
        score_tags(predictions=[predictions], references=[["O"]])


def test_the_table_names_each_measure():
    gold = [marked("[pool] {cold}", [(0, 1, "negative")])]
    splits = {"validation": gold, "test": [marked("[pool] cold")]}
    table = score_table({name: compute_scores(gold, found) for name, found in splits.items()})
    rows = [" ".join(line.split()) for line in table.splitlines()]
    assert rows[0] == "validation test"
    assert {
        "Exact-span F1 (lenient, micro) 100.00 66.67",
        "mean of the labels 100.00 50.00",
        "Per-tag F1, B-OPINION 100.00 0.00",
        "Merged per-word F1, ASPECT 100.00 100.00",
        "Triplet F1 100.00 -",
        "Invalid BIO sequences 0 0",
    } <= set(rows)


def test_mistakes_by_kind():
    gold = marked("[pool area] {cold} [bed] and [tv]")
    predicted = marked("[pool] [area] [cold] bed {and} [tv]")
    kinds = [mistake.kind for mistake in find_mistakes(gold, predicted)]
    assert kinds == ["boundary", "spurious", "label", "missed", "spurious"]


def test_each_wrong_term_is_in_one_mistake():
    for gold, predicted in zip(*(map(tagged, rows) for rows in random_rows(1)), strict=True):
        mistakes, total = find_mistakes(gold, predicted), span_counts(gold, predicted)
        assert sum(m.gold is not None for m in mistakes) == total.gold - total.right
        assert sum(m.predicted is not None for m in mistakes) == total.found - total.right


def test_worst_errors_come_first():
    gold = [marked("[pool] {cold}", id=name) for name in "abc"]
    predicted = [marked("[pool] cold"), gold[1], marked("{pool} cold")]
    rows = worst_errors(gold, predicted, 5)
    assert [row["id"] for row in rows] == ["c", "a"]
    assert rows[0]["gold"] == "pool (ASPECT); cold (OPINION)"
    assert worst_errors(gold, predicted, 1) == rows[:1]


def test_seen_holds_hashes_only(tmp_path):
    assert load_seen(tmp_path) is None
    save_seen(tmp_path, [marked("The [pool] was cold")])
    assert "pool" not in (tmp_path / "seen.json").read_text(encoding="utf-8")
    seen = load_seen(tmp_path)
    assert seen.has_review(marked("the pool was COLD!"))
    assert [seen.has_term(term) for term in marked("[Pool] [bed]").terms] == [True, False]


def test_the_interval_is_that_of_resampling_reviews_one_by_one():
    rng = np.random.default_rng(1)
    rows = rng.integers(3, size=(200, 3))
    rows[:, :2] += rows[:, 2:]
    totals = rows[rng.integers(200, size=(4000, 200))].sum(axis=1)
    expected = np.percentile(2 * totals[:, 2] / totals[:, :2].sum(axis=1), [2.5, 97.5])
    assert f1_interval([Counts(*row) for row in rows]) == pytest.approx(expected, abs=0.005)


def test_the_paired_test_tells_a_gap_from_chance():
    right, wrong = Counts(1, 1, 1), Counts(1, 1, 0)
    first = [right] * 50 + [wrong] * 50
    assert paired_test(first, first)["f1"] == {"difference": 0, "interval": [0, 0], "p_value": 1}
    assert paired_test(first, [wrong] * 51 + [right] * 49)["f1"]["p_value"] > 0.5
    # The two intervals overlap, but the second system is never the better one.
    gap = paired_test(first, [right] * 40 + [wrong] * 60)["f1"]
    assert gap["difference"] == pytest.approx(0.1)
    assert gap["p_value"] < 0.01
