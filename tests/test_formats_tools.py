"""Label Studio, doccano and Hugging Face datasets, and the limits on hostile files."""

import json
import tracemalloc
from zipfile import ZIP_DEFLATED, ZipFile

import pytest
from defusedxml.ElementTree import fromstring
from labelled import read, refusal, save, terms, triplets

from reviewspan.data_prep import formats
from reviewspan.data_prep.formats import label_studio, read_labelled, reading
from reviewspan.modeling.record import Pair, Review, Term

TEXT = "The pool was cold"


def region(key, start, end, text, *labels):
    value = {"start": start, "end": end, "text": text, "labels": list(labels)}
    return {"id": key, "type": "labels", "from_name": "spans", "to_name": "t", "value": value}


def choice(key, name):
    value = {"start": 4, "end": 8, "choices": [name]}
    return {"id": key, "type": "choices", "from_name": "mood", "value": value}


def arrow(source, target, *labels, direction="right"):
    ends = {"from_id": source, "to_id": target}
    return {"type": "relation", **ends, "direction": direction, "labels": list(labels)}


def pool(*labels):
    return region("a", 4, 8, "pool", *(labels or ["ASPECT"]))


def cold(*labels):
    return region("o", 13, 17, "cold", *(labels or ["OPINION"]))


def export(tmp_path, *tasks):
    return save(tmp_path / "export.json", json.dumps(tasks, indent=2))


def task(*results, text=TEXT):
    return {"id": 1, "data": {"text": text}, "annotations": [{"result": list(results)}]}


@pytest.mark.parametrize(
    "results",
    [
        [pool(), cold(), arrow("a", "o", "Negative")],
        [arrow("o", "a", "NEG"), cold(), pool()],
        [pool(), cold("NegativeOpinion"), arrow("o", "a", "about")],
        [pool("ASPECT_NEG"), cold(), arrow("a", "o")],
        [pool("Facility"), cold("negative"), arrow("o", "a")],
        [pool("negative", "ASPECT"), cold(), arrow("a", "o", direction="bi")],
        [pool(), choice("a", "Negative"), cold(), arrow("a", "o")],
        [pool("X"), cold("Y"), arrow("o", "a", "neg", direction="left")],
    ],
)
def test_links_become_pairs_wherever_the_polarity_is(tmp_path, results):
    [review], _ = read(export(tmp_path, task(*results)))
    assert triplets(review) == [("pool", "cold", "negative")]
    assert [term.text for term in review.terms] == ["pool", "cold"]


def test_only_finished_annotations_are_gold(tmp_path):
    old = {"result": [pool()], "updated_at": "2024-01-01T00:00:00Z"}
    new = {"result": [cold()], "updated_at": "2024-02-01T00:00:00Z"}
    annotations = [
        [],
        [{**new, "was_cancelled": True}],
        [{"result": []}],
        [new, old],
        [{**old, "ground_truth": True}, new],
    ]
    data = {"title": "Pool day", "guest_says": TEXT}
    tasks = [
        {"id": i, "data": data, "annotations": listed, "predictions": [old]}
        for i, listed in enumerate(annotations)
    ]
    reviews, notes = read(export(tmp_path, *tasks))
    assert [review.terms for review in reviews[:3]] == [None, None, ()]
    assert [terms(review) for review in reviews[3:]] == [
        [("cold", "OPINION")],
        [("pool", "ASPECT")],
    ]
    assert (reviews[3].text, reviews[3].meta, reviews[3].pairs) == (
        TEXT,
        {"title": "Pool day"},
        None,
    )
    assert list(notes.values()) == [2]


def test_json_min_has_one_review_for_each_task(tmp_path):
    rows = [
        {"id": 1, "body": TEXT, "spans": [cold()["value"]], "annotation_id": 2, "updated_at": "b"},
        {"id": 2, "body": "Fine", "annotator": 1, "annotation_id": 3},
        {"id": 1, "body": TEXT, "spans": [pool()["value"]], "annotation_id": 1, "updated_at": "a"},
        {"id": 3, "body": "Untouched", "annotator": "", "annotation_id": None},
    ]
    (first, second, third), notes = read(export(tmp_path, *rows))
    assert (terms(first), second.terms, third.terms) == ([("cold", "OPINION")], (), None)
    assert second.meta == {} and list(notes.values()) == [1]


@pytest.mark.parametrize(("start", "end", "repairs"), [(9, 13, 1), (7, 11, 0)])
def test_utf16_offsets(tmp_path, start, end, repairs):
    text = "😀😀 The pool was cold"
    for path in [
        export(tmp_path, task(region("a", start, end, "pool", "A"), text=text)),
        save(tmp_path / "doccano.jsonl", [{"text": text, "label": [[start, end, "A"]]}]),
    ]:
        [review], notes = read(path)
        assert review.terms == (Term(7, 11, "pool", "A"),)
        assert sum(count for kind, count in notes.items() if "UTF-16" in kind) == repairs


def test_offsets_that_fit_both_countings_are_reported(tmp_path):
    row = {"text": "😀😀 a b c", "label": [[5, 6, "A"]]}
    [review], notes = read(save(tmp_path / "a.jsonl", [row]))
    assert terms(review) == [("b", "A")] and "as well as code points" in next(iter(notes))


@pytest.mark.parametrize(("start", "end"), [(16, 20), (15, 19)])
def test_crlf_counted_as_two_or_as_one(tmp_path, start, end):
    wifi = region("a", start, end, "wifi", "A")
    [review], _ = read(export(tmp_path, task(wifi, text="Nice bed.\r\nSlow wifi. No wifi.")))
    assert review.terms == (Term(16, 20, "wifi", "A"),)


def test_label_studio_faults_name_the_task(tmp_path):
    assert "task 1: a relation names" in refusal(export(tmp_path, task(pool(), arrow("a", "z"))))
    assert "task 1: the span [40,44)" in refusal(
        export(tmp_path, task(region("a", 40, 44, "pool")))
    )
    vague = {"data": {"first": "a", "second": "b"}}
    assert "(first, second)" in refusal(export(tmp_path, vague))


def test_predictions_suit_the_config_and_read_back_once_accepted(tmp_path):
    found = (Term(4, 8, "pool", "A&B", 0.9), Term(13, 17, "cold", "OPINION", 0.6))
    pairs = (Pair(None, 1, "neutral"), Pair(0, 1, "negative"))
    review = Review("007", TEXT, found, pairs, meta={"text": "clash", "hotel": "Sea"})
    sent = label_studio.task_with_predictions(review)
    assert sent["predictions"][0]["score"] == 0.6
    config = fromstring(label_studio.labelling_config(["A&B", "OPINION"], with_pairs=True))
    offered = {
        (control.get("name"), option.get("value"))
        for control in config.iter()
        for option in control
    }
    for result in sent["predictions"][0]["result"]:
        [name] = result.get("value", result)[result["type"].replace("relation", "labels")]
        assert (result.get("from_name"), name) in offered
    assert read(export(tmp_path, sent))[0][0].terms is None
    [back], _ = read(export(tmp_path, {"data": sent["data"], "annotations": sent["predictions"]}))
    assert (back.id, back.meta, back.pairs) == (review.id, review.meta, review.pairs)


def test_doccano_layouts(tmp_path):
    entities = [
        {"id": 9, "label": "OPINION", "start_offset": 13, "end_offset": 17},
        {"id": 4, "label": "ASPECT", "start_offset": 4, "end_offset": 9},
    ]
    relations = [{"id": 1, "from_id": 9, "to_id": 4, "type": "negative"}]
    row = {"id": 3, "text": TEXT, "entities": entities, "relations": relations, "Comments": []}
    [linked], _ = read(save(tmp_path / "a.jsonl", [row]))
    assert triplets(linked) == [("pool", "cold", "negative")] and linked.meta == {}
    [old], _ = read(save(tmp_path / "b.jsonl", [{"data": TEXT, "label": [[4, 8, "ASPECT"]]}]))
    assert terms(old) == [("pool", "ASPECT")] and old.pairs is None


def test_doccano_zip_joins_the_members_work(tmp_path):
    spans = {"a.jsonl": [[], [[4, 8, "A"]], [[4, 8, "A"]], []]}
    spans["b.jsonl"] = [[[13, 17, "O"]], [], [[13, 17, "O"]], []]
    with ZipFile(tmp_path / "export.zip", "w") as archive:
        archive.writestr("__MACOSX/._a.jsonl", b"\0\5")
        for name, labels in spans.items():
            rows = [{"id": i, "text": TEXT, "label": label} for i, label in enumerate(labels)]
            archive.writestr(name, "\n".join(map(json.dumps, rows)))
    reviews, notes = read(tmp_path / "export.zip")
    found = [[term.text for term in review.terms] for review in reviews]
    assert found == [["cold"], ["pool"], ["cold"], []]
    assert list(notes.values()) == [1, 1]


def test_hugging_face_parquet_folders_and_hub_ids(tmp_path, monkeypatch):
    import datasets

    tags = datasets.List(datasets.ClassLabel(names=["O", "B-ASPECT", "I-ASPECT"]))
    features = datasets.Features(tokens=datasets.List(datasets.Value("string")), ner_tags=tags)
    rows = {"tokens": [["nice", "pool", "bar"], ["bed"]], "ner_tags": [[0, 1, 2], [1]]}
    train = datasets.Dataset.from_dict(rows, features)
    both = datasets.DatasetDict(train=train, test=train.select([1]))
    both.save_to_disk(tmp_path / "saved")
    train.to_parquet(tmp_path / "files" / "train.parquet")
    monkeypatch.setattr(datasets.config, "HF_DATASETS_CACHE", tmp_path / "cache")
    for source in ["saved", "files", "files/train.parquet"]:
        assert terms(read(tmp_path / source)[0][0]) == [("pool bar", "ASPECT")]
    assert [review.text for review in read(f"{tmp_path / 'saved'}:test")[0]] == ["bed"]
    assert "has no split dev, only train, test" in refusal(f"{tmp_path / 'saved'}:dev")
    (tmp_path / "empty").mkdir()
    assert "does not load as a dataset" in refusal(tmp_path / "empty")

    monkeypatch.setattr(datasets, "load_dataset", {"owner/reviews": both}.__getitem__)
    assert len(read_labelled("owner/reviews", split="test")) == 1
    assert refusal("owner/reviews.jsonl").endswith("no such file")


def test_numbered_tags_need_names(tmp_path):
    path = save(tmp_path / "a.jsonl", [{"tokens": ["nice", "pool"], "labels": [0, 1]}])
    assert "--label-map" in refusal(path)
    assert terms(read(path, label_map={"0": "O", "1": "B-X"})[0][0]) == [("pool", "X")]
    uneven = save(tmp_path / "b.jsonl", [{"tokens": ["nice", "pool"], "tags": ["O"]}])
    assert "line 1: has 2 tokens but 1 tags" in refusal(uneven)


def entity_expansion(path):
    levels = "".join(f'<!ENTITY e{i + 1} "{f"&e{i};" * 10}">' for i in range(9))
    save(path, f'<!DOCTYPE s [<!ENTITY e0 "ha">{levels}]><sentences>&e9;</sentences>')


def large_archive(path):
    with ZipFile(path, "w", ZIP_DEFLATED) as archive, archive.open("a.jsonl", "w") as file:
        for _ in range(20):
            file.write(b" " * 1_000_000)


def large_parquet(path):
    import pyarrow
    from pyarrow import parquet

    one_value_repeated = pyarrow.DictionaryArray.from_arrays([0] * 100_000, ["a" * 100_000])
    parquet.write_table(pyarrow.table({"text": one_value_repeated}), path, store_schema=False)


@pytest.mark.parametrize(
    ("make", "expected"),
    [
        (entity_expansion, "declares entities"),
        (lambda path: save(path, '<!DOCTYPE s [<!ATTLIST s a CDATA "b">]><s/>'), "or attributes"),
        (large_archive, "unpacks to at least 20,000,000 bytes; the limit is 10,000,000"),
        (large_parquet, "the limit is 10,000,000"),
        (lambda path: save(path, "[" * 200_000), "limit of 50 levels"),
        (lambda path: save(path, '{"text": "a", "x": ' + "[" * 50 + "]" * 50 + "}"), "50 levels"),
        (lambda path: save(path, "a\tO\n" * 300_000), "1,200,000 bytes; the limit is 1,000,000"),
        (lambda path: save(path, b"PK\3\4 cut short"), "cannot be unpacked"),
        (lambda path: save(path, b"PAR1 cut short"), "not valid Parquet"),
    ],
)
def test_hostile_files_are_refused_in_little_memory(tmp_path, monkeypatch, make, expected):
    monkeypatch.setattr(reading, "MAX_UNPACKED_BYTES", 10_000_000)
    monkeypatch.setattr(formats, "MAX_FILE_BYTES", 1_000_000)
    make(tmp_path / "file")
    tracemalloc.start()
    try:
        assert expected in refusal(tmp_path / "file")
        assert tracemalloc.get_traced_memory()[1] < 5_000_000
    finally:
        tracemalloc.stop()
