import json
from dataclasses import replace

import numpy as np
import pytest
import tiny

from reviewspan import Extractor, Pair, Review, ReviewspanError, Term
from reviewspan.cli import main
from reviewspan.metrics import score_reviews
from reviewspan.metrics.confidence import calibration_error, confidence, term_outcomes
from reviewspan.modeling.scores import above, calibrated
from reviewspan.training.calibration import calibrate

TERMS = (Term(0, 1, "a", "ASPECT", 0.6), Term(2, 3, "b", "OPINION", 0.95))
TERMS += (Term(4, 5, "c", "ASPECT", 0.9),)
PAIRS = (Pair(0, 1, "positive", 0.85), Pair(2, 1, "positive", 0.8), Pair(None, 1, "neutral", 0.5))
FOUND = Review("1", "a b c", TERMS, PAIRS)


def overconfident(seed, count=4000, mean_odds=2):
    """Gold reviews, and a tagger whose log-odds are three times what they should be."""
    rng = np.random.default_rng(seed)
    odds = rng.normal(mean_odds, 1.5, count)
    right = rng.random(count) < 1 / (1 + np.exp(-odds))
    gold = [Review(str(i), "a b c", TERMS[: int(is_right)]) for i, is_right in enumerate(right)]

    def tag(reviews, term_calibration=(1, 0), **_):
        scores = calibrated(1 / (1 + np.exp(-3 * odds)), term_calibration)
        return [
            replace(review, terms=(replace(TERMS[0], score=score),))
            for review, score in zip(reviews, scores, strict=True)
        ]

    return gold, tag


@pytest.mark.parametrize("seed", range(3))
def test_calibration_on_some_reviews_holds_on_others(seed):
    gold, tag = overconfident(seed)
    settings = calibrate(tag, gold)
    assert settings["term_calibration"] == pytest.approx([1 / 3, 0], abs=0.15)
    gold, tag = overconfident(seed + 10)
    before, after = (
        calibration_error(term_outcomes(list(zip(gold, tag(gold, **fields), strict=True))))
        for fields in ({}, settings)
    )
    assert after < 0.02 < 0.08 < before


@pytest.mark.parametrize("seed", range(3))
def test_a_term_threshold_from_some_reviews_raises_f1_on_others(seed):
    gold, tag = overconfident(seed, mean_odds=0)
    assert calibrate(tag, gold)["term_threshold"] == 0
    settings = calibrate(tag, gold, drop_unsure_terms=True)
    gold, tag = overconfident(seed + 10, mean_odds=0)
    found = tag(gold, **settings)
    every, sure = (
        score_reviews(gold, [above(review, least) for review in found])["span_mean_f1"]
        for least in (0, settings["term_threshold"])
    )
    assert sure > every + 0.05
    assert settings["term_threshold"] == pytest.approx(sure / 2, abs=0.02)


@pytest.mark.parametrize("terms", [(), TERMS[:1]], ids=["all wrong", "all right"])
def test_no_term_threshold_without_a_gain(terms):
    gold, tag = overconfident(0, count=20)
    gold = [replace(review, terms=terms) for review in gold]
    assert calibrate(tag, gold, drop_unsure_terms=True)["term_threshold"] == 0


def test_only_a_model_without_pairs_leaves_out_unsure_terms(
    tiny_encoder, tiny_data, tmp_path, monkeypatch
):
    def median_score(outcomes, line, _):
        return float(np.median(calibrated(outcomes[:, 0], line)))

    # On so few reviews, a real threshold may show no gain and be left unset.
    monkeypatch.setattr("reviewspan.training.calibration._term_threshold", median_score)

    def trained(name, *more):
        flags = ["--max_steps=8", "--eval_strategy=no", *more, "--output_dir", tmp_path / name]
        assert main(["train", *tiny.train_flags(tiny_encoder, tiny_data, *flags)]) == 0
        return Extractor.from_pretrained(tmp_path / name)

    assert trained("pairs").tagger.settings.term_threshold == 0
    sure = trained("sure", "--pairs=False")
    every = trained("every", "--pairs=False", "--drop_unsure_terms=False")
    least = sure.tagger.settings.term_threshold
    found = list(sure.extract_many(tiny.REVIEWS))
    assert found == list(every.extract_many(tiny.REVIEWS, min_score=least))
    assert found != list(every.extract_many(tiny.REVIEWS))
    assert main(["export", str(tmp_path / "sure"), str(tmp_path / "export")]) == 0
    assert Extractor.from_pretrained(tmp_path / "export").tagger.settings.term_threshold == least


def test_a_minimum_score_keeps_pairs_on_their_terms():
    assert above(FOUND, 0.8) == Review("1", "a b c", TERMS[1:], (Pair(1, 0, "positive", 0.8),))
    assert above(FOUND, 0) == FOUND
    with pytest.raises(ReviewspanError, match="needs scores"):
        above(tiny.REVIEWS[0], 0.5)


def test_the_trade_and_the_error_by_hand():
    gold = Review("1", "a b c", TERMS[1:], (Pair(1, 0, "positive"),))
    results = confidence([(gold, FOUND)])
    assert results["span_calibration_error"] == pytest.approx((0.6 + 0.05 + 0.1) / 3)
    assert results["triplet_calibration_error"] == pytest.approx((0.85 + 0.8 - 1 + 0.5) / 3)
    rows = {row["min_score"]: row for row in results["by_min_score"]}
    assert [rows[least]["span_f1"] for least in (0, 0.7, 0.95)] == pytest.approx([0.8, 1, 2 / 3])
    assert [rows[least]["triplet_f1"] for least in (0, 0.7, 0.9)] == [0.5, 1, 0]
    assert confidence([(gold, tiny.REVIEWS[0])]) == {}


def test_the_command_the_library_and_evaluate_agree(tiny_model, tiny_data, capsys):
    extractor = Extractor.from_pretrained(tiny_model)
    assert extractor.tagger.settings.term_calibration != (1.0, 0.0)
    text = "Nice bed. Slow wifi."
    least = sorted(term.score for term in extractor.extract(text).terms)[-1]
    expected = extractor.extract(text, min_score=least)
    assert 0 < len(expected.terms) < 4
    assert main(["extract", str(tiny_model), "--text", text, f"--min-score={least}"]) == 0
    assert json.loads(capsys.readouterr().out) == expected.to_dict()
    assert main(["extract", str(tiny_model), "--text", text, "--min-score=90"]) == 2
    assert main(["evaluate", str(tiny_model), str(tiny_data)]) == 0
    assert "Expected calibration error: span 0." in capsys.readouterr().out
