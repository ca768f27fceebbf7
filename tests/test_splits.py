import hashlib
import logging
import random
import threading
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from labelled import read, record, save, terms

from reviewspan.data_prep import corpora as corpora_module
from reviewspan.data_prep.checks import log_findings
from reviewspan.data_prep.corpora import fetch
from reviewspan.data_prep.formats import ReadOptions
from reviewspan.data_prep.held_out import hold_out
from reviewspan.data_prep.sources import Sources, read_parts
from reviewspan.data_prep.splits import Splits, load_splits, load_test
from reviewspan.modeling.errors import ReviewspanError
from reviewspan.modeling.record import Review, Term


@pytest.fixture(autouse=True)
def own_cache_and_log(tmp_path, monkeypatch, caplog):
    monkeypatch.setattr("datasets.config.HF_DATASETS_CACHE", tmp_path / "cache")
    monkeypatch.setattr(logging.getLogger("reviewspan"), "handlers", [caplog.handler])
    monkeypatch.setattr(logging.getLogger("reviewspan"), "propagate", False)
    caplog.set_level(logging.INFO, "reviewspan")


def pools(count, label="ASPECT"):
    return [record(f"pool number {number}", ("pool", label)) for number in range(count)]


def test_held_out_reviews_stay_put_and_duplicates_stay_together():
    reviews = [Review(str(number), f"room {number} was fine") for number in range(2000)]
    held = set(hold_out(reviews[:1000])[1])
    assert 70 < len(held) < 130
    grown = reviews + [Review("copy", f" {review.text.upper()}!") for review in reviews]
    random.Random(0).shuffle(grown)
    validation = hold_out(grown)[1]
    assert set(validation) & set(reviews[:1000]) == held
    assert sum(review.id == "copy" for review in validation) == len(validation) / 2


@pytest.mark.parametrize("size", [1, 2, 3])
def test_tiny_files_leave_neither_part_empty(size):
    for start in range(300):
        reviews = [Review("1", f"room {start + number}") for number in range(size)]
        train, validation = hold_out(reviews)
        assert train and validation and len(train + validation) == max(size, 2)


def test_both_parts_of_a_tiny_file_have_terms():
    found = (Term(0, 4, "room", "ASPECT"),)
    for start in range(100):
        reviews = [Review("1", f"room {start + n}", found if n < 2 else ()) for n in range(12)]
        assert all(any(review.terms for review in part) for part in hold_out(reviews))


def test_the_sample_is_the_default_and_comes_through_the_builder_unchanged(caplog, capfd):
    splits = load_splits(None, [], None, None, ReadOptions())
    assert "bundled sample" in caplog.text and capfd.readouterr() == ("", "")
    assert splits.train == read(fetch("sample/train.jsonl"))[0]
    assert (splits.name, splits.test, splits.held_out) == ("sample", load_test("sample"), False)


def test_the_cache_follows_content_and_options_and_repeats_its_notes(tmp_path, monkeypatch, caplog):
    path = save(tmp_path / "own.jsonl", [*pools(5), {"text": "raw"}])
    files = [str(path)]
    first = load_splits(None, files)
    assert (len(first.train + first.validation), first.test, first.held_out) == (5, [], True)
    with monkeypatch.context() as patch:
        patch.setattr("reviewspan.data_prep.builder.read_parts", None)
        assert load_splits(None, files) == first
    assert caplog.text.count("unlabelled reviews, left out: 1 (review 6)") == 2
    renamed = load_splits(None, files, options=ReadOptions(label_map={"ASPECT": "THING"}))
    assert terms(renamed.train[0]) == [("pool", "THING")]
    save(path, [*pools(5, "TARGET"), {"text": "raw"}])
    assert terms(load_splits(None, files).train[0]) == [("pool", "TARGET")]


def test_builders_that_start_together_agree(tmp_path):
    files = [str(save(tmp_path / "own.jsonl", pools(200)))]
    with ThreadPoolExecutor() as threads:
        first, second = threads.map(partial(load_splits, None), [files, files])
    assert first == second and len(first.train + first.validation) == 200


def test_a_later_correction_wins_but_an_unlabelled_copy_does_not(tmp_path):
    first = save(tmp_path / "first.jsonl", pools(3))
    corrections = [record("Pool number 0.", ("number", "OPINION")), {"text": "pool number 1"}]
    second = save(tmp_path / "second.jsonl", corrections)
    parts = read_parts(Sources(None, (str(first), str(second)), validation_file=str(first)))
    assert [review.id for review in parts.train] == ["file1:2", "file1:3", "file2:1"]
    assert terms(parts.train[2]) == [("number", "OPINION")] and not parts.held_out
    assert f"{second}: reviews of earlier files that it replaces: 1" in parts.notes


def test_a_dataset_and_own_files_are_joined(tmp_path):
    own = str(save(tmp_path / "own.jsonl", pools(40)))
    alone, joined = read_parts(Sources("sample")), read_parts(Sources("sample", (own,)))
    assert len(joined.train + joined.validation) == len(alone.train + alone.validation) + 40
    assert len(joined.validation) > len(alone.validation) and joined.test == alone.test


def test_data_that_cannot_train_is_refused(tmp_path):
    with pytest.raises(ReviewspanError, match="unknown dataset ariy; did you mean airy"):
        load_splits("ariy")
    with pytest.raises(ReviewspanError, match="unknown dataset ariy; did you mean airy"):
        load_test("ariy")
    with pytest.raises(ReviewspanError, match="missing.jsonl: no such file"):
        load_splits(None, [str(tmp_path / "missing.jsonl")])
    with pytest.raises(ReviewspanError, match="none of its 1 reviews is labelled"):
        load_splits(None, [str(save(tmp_path / "raw.jsonl", [{"text": "raw"}]))])
    with pytest.raises(ReviewspanError, match="no training review has a term"):
        log_findings(Splits("own", [Review("1", "fine", ())], [], [], False))


def test_training_is_told_what_bio_cannot_hold_and_what_leaks(tmp_path, caplog):
    rows = [record("pool bar", ("pool bar", "A"), ("bar", "A")), record("Pool bar", ("bar", "B"))]
    train, validation = read(save(tmp_path / "a.jsonl", rows))[0]
    log_findings(Splits("own", [train], [validation], [], False))
    assert "which BIO cannot hold: 1 (review 1, 'bar' at [5,8))" in caplog.text
    assert "validation: texts also in the training part: 1" in caplog.text
    assert "training never sees (see --label-map): 1 (B)" in caplog.text


@pytest.mark.parametrize(
    ("name", "sizes", "test_terms"),
    [
        ("airy", (3000, 1000, 1000), 4147),
        ("airy-triplets", (3000, 1000, 1000), 4593),
        ("semeval14-laptops", (2784, 261, 800), 654),
        ("semeval14-restaurants", (2720, 321, 800), 1134),
        ("aste-14lap", (906, 219, 328), 937),
        ("aste-14res", (1266, 310, 492), 1702),
    ],
)
def test_public_splits(corpora, name, sizes, test_terms):
    parts = read_parts(Sources(name))
    assert (len(parts.train), len(parts.validation), len(parts.test)) == sizes
    assert sum(len(review.terms) for review in parts.test) == test_terms
    assert parts.held_out == name.startswith("semeval")


def test_downloads_are_checked_and_whole(tmp_path, monkeypatch):
    content = b"pool\tB-ASPECT\n"
    save(tmp_path / "good", content)
    save(tmp_path / "cut", content[:5])
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path)
    folder = tmp_path / "data" / "set"
    monkeypatch.setenv("REVIEWSPAN_DATA", str(folder.parent))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        address = f"http://127.0.0.1:{server.server_port}"
        sha256 = hashlib.sha256(content).hexdigest()
        rows = [f"set/{name}\t{sha256}\t{address}/{name}\n" for name in ("good", "cut", "gone")]
        sources = save(tmp_path / "sources.tsv", "file\tsha256\turl\n" + "".join(rows))
        monkeypatch.setattr(corpora_module, "SOURCES", sources)
        assert fetch("set/good").read_bytes() == content
        with pytest.raises(ReviewspanError, match="SHA-256"):
            fetch("set/cut")
        with pytest.raises(ReviewspanError) as caught:
            fetch("set/gone")
        server.shutdown()
    assert f"{address}/gone" in str(caught.value) and str(folder) in str(caught.value)
    assert list(folder.iterdir()) == [fetch("set/good")]  # and with no server
    save(folder / "good", "edited")
    with pytest.raises(ReviewspanError, match="checksum is not the published file's"):
        fetch("set/good")
