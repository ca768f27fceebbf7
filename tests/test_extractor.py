import itertools
import json
import shutil

import pytest
import tiny
import torch

from reviewspan import Extractor, Review, ReviewspanError
from reviewspan.cli import main
from reviewspan.modeling.record import MAX_CHARACTERS


@pytest.fixture(scope="module")
def extractor(tiny_model):
    return Extractor.from_pretrained(tiny_model)


def offsets(review):
    assert all(review.text[term.start : term.end] == term.text for term in review.terms)
    return [(term.start, term.end) for term in review.terms]


def triplets(review):
    named = [term.text for term in review.terms]
    return {
        (None if pair.aspect is None else named[pair.aspect], named[pair.opinion], pair.polarity)
        for pair in review.pairs
    }


@pytest.mark.parametrize(
    "text, expected",
    [
        ("The cafe\u0301 was lovely", [(4, 9), (14, 20)]),
        ("   The  bed   was hard", [(8, 11), (18, 22)]),
        ("THE POOL WAS COLD", [(4, 8), (13, 17)]),
        ("The pool was \u200b cold", [(4, 8), (15, 19)]),
        ("Nice bed.\r\nSlow wifi.", [(0, 4), (5, 8), (11, 15), (16, 20)]),
        ("这个房间很干净", [(2, 4), (5, 7)]),
        ("ok " * 600 + "The pool was cold", [(1804, 1808), (1813, 1817)]),
    ],
    ids=lambda value: ascii(value)[-30:],
)
def test_offsets_point_into_the_untouched_text(extractor, text, expected):
    review = extractor.extract(text)
    assert review.text == text and offsets(review) == expected


def test_nothing_to_tag(extractor):
    reviews = list(extractor.extract_many(["", "   ", "nice pool"]))
    assert [(review.id, len(review.terms)) for review in reviews] == [("1", 0), ("2", 0), ("3", 2)]
    assert extractor.extract("") == Review("1", "", (), ())


def test_a_term_and_its_pair_are_whole_wherever_the_windows_fall(extractor):
    texts = ["ok " * n + "the room service was slow" + " ok" * 40 for n in range(10, 45)]
    for review in extractor.extract_many(texts):
        assert [term.text for term in review.terms] == ["room service", "slow"]
        assert [(pair.aspect, pair.opinion) for pair in review.pairs] == [(0, 1)]


@pytest.mark.parametrize("before", ["x" * 5000, "https://" + "a1/" * 1666, "[CLS] <pad>"])
def test_neighbours_of_odd_text_keep_their_terms(extractor, before):
    review = extractor.extract(f"{before} ok nice pool")
    assert [term.text for term in review.terms[-2:]] == ["nice", "pool"]


def test_pairs_are_learned_with_polarity_and_implicit_aspects(extractor):
    for (_, expected), review in zip(
        tiny.SENTENCES, extractor.extract_many(tiny.REVIEWS), strict=True
    ):
        assert triplets(review) == set(expected)
        assert all(0 < each.score <= 1 for each in (*review.terms, *review.pairs))


def test_a_review_gets_the_same_terms_alone_and_in_a_batch(extractor):
    for review in extractor.extract_many(tiny.REVIEWS):
        alone = extractor.extract(review.text)
        assert offsets(alone) == offsets(review)
        scores = [term.score for term in review.terms]
        assert [term.score for term in alone.terms] == pytest.approx(scores, abs=0.01)


def test_extraction_is_lazy_and_keeps_id_and_meta(extractor):
    endless = itertools.repeat(Review("007", "nice pool", meta={"hotel": "Sea View"}))
    first = next(extractor.extract_many(endless))
    assert (first.id, first.meta, len(first.terms)) == ("007", {"hotel": "Sea View"}, 2)


def test_what_is_not_a_review_is_refused_by_its_id(extractor):
    with pytest.raises(ReviewspanError, match="review 2 has 200,001 characters"):
        list(extractor.extract_many(["ok", "x" * (MAX_CHARACTERS + 1)]))
    with pytest.raises(ReviewspanError, match="review 1 is None"):
        extractor.extract(None)
    with pytest.raises(TypeError, match="call extract"):
        extractor.extract_many("nice pool")


@pytest.mark.parametrize(
    "kind, model_type, head",
    [("bpe", "roberta", "first-subword"), ("sentencepiece", "deberta-v2", "softmax")],
)
def test_other_tokenizers_encoders_and_heads(kind, model_type, head, tiny_data, tmp_path):
    encoder = tiny.save_encoder(tmp_path / "encoder", kind, model_type)
    more = ["--max_steps=80", "--eval_strategy=no", "--pairs=False", "--head", head]
    flags = tiny.train_flags(encoder, tiny_data, *more, "--output_dir", tmp_path / "model")
    assert main(["train", *flags]) == 0
    review = Extractor.from_pretrained(tmp_path / "model").extract("The pool was cold")
    assert offsets(review) == [(4, 8), (13, 17)]
    assert review.pairs is None


@pytest.mark.parametrize(
    "damage, message",
    [
        (lambda f: (f / "model.safetensors").write_bytes(b"\0" * 9), "cannot load the weights"),
        (lambda f: (f / "model.safetensors").rename(f / "pytorch_model.bin"), "cannot load"),
        (lambda f: (f / "tokenizer.json").unlink(), "tokenizer.json: cannot be read"),
        (lambda f: (f / "config.json").unlink(), "it has no config.json"),
        (lambda f: (f / "config.json").write_bytes(b"{}"), "not a reviewspan model"),
        (
            lambda f: (f / "config.json").write_bytes(
                json.dumps({"kind": "encoder", "format_version": 99}).encode()
            ),
            "format 99",
        ),
        (shutil.rmtree, "no such model folder"),
    ],
)
def test_a_damaged_folder_gets_one_message(tiny_model, tmp_path, damage, message):
    folder = shutil.copytree(tiny_model, tmp_path / "model")
    damage(folder)
    with pytest.raises(ReviewspanError, match=message):
        Extractor.from_pretrained(str(folder))


def test_loading_runs_no_code_from_the_folder(tiny_model, tmp_path):
    folder = shutil.copytree(tiny_model, tmp_path / "model")
    for source in folder.glob("*.py"):
        source.write_text("raise SystemExit('ran')", encoding="utf-8")
    assert len(Extractor.from_pretrained(folder).extract("nice pool").terms) == 2


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")
def test_a_gpu_gives_the_terms_of_the_cpu(tiny_model):
    on_cpu, on_gpu = (
        [(offsets(r), triplets(r)) for r in extractor.extract_many(tiny.REVIEWS)]
        for extractor in (Extractor.from_pretrained(tiny_model, d) for d in ("cpu", "cuda"))
    )
    assert on_cpu == on_gpu
