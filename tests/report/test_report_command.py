import gzip
import json
import random
import re
import subprocess
import sys
from base64 import b64decode
from pathlib import Path

import pyarrow
import pytest
from pyarrow import parquet

from reviewspan.report import facts, page

BENCHMARK = Path(__file__).parents[2] / "benchmarks" / "report_size.py"


def packed(path):
    """The facts and the quotes that a page holds."""
    blobs = re.findall(r'type="application/gzip">([^<]*)<', Path(path).read_text(encoding="utf-8"))
    return [json.loads(gzip.decompress(b64decode(blob))) for blob in blobs]


def counts(rows):
    return [tuple(row.values())[:5] for row in rows]


@pytest.fixture
def week(extracted, record):
    return extracted(
        record(
            "Pool cold, pool dirty, but POOL big",
            ("Pool", "cold", "negative"),
            ("pool", "dirty", "negative"),
            ("POOL", "big", "positive"),
            Hotel="Dune",
            guest="Secret Name",
            rating=2,
        ),
        record("pool Cold", ("pool", "Cold", "negative"), Hotel="dune ", guest="Secret Name"),
        record("Lovely! A pool", (None, "Lovely", "positive"), ("pool", None, None), Hotel=None),
        record("bed ok", ("bed", "ok", "neutral"), Hotel="Reef"),
        {"text": "", "terms": [], "pairs": []},
        {"text": "a row that failed"},
    )


def test_an_aspect_counts_once_per_review_whatever_its_case(table, week, capsys):
    rows = table(week)
    assert counts(rows) == [
        ("pool", "2", "1", "0", "3"),
        (facts.GENERAL, "0", "1", "0", "1"),
        ("bed", "0", "0", "1", "1"),
    ]
    assert rows[0]["commonest complaints"] == "cold (2), dirty (1)"
    assert rows[0]["spellings"] == "pool, Pool, POOL"
    notes = capsys.readouterr().err
    assert "have no text: 1" in notes and "no terms were extracted from them: 1" in notes


def test_the_table_is_broken_down_by_a_column_in_any_case(table, week):
    rows = table(week, "--by", "hotel")
    assert [(row["hotel"], row["aspect"], row["mentions"]) for row in rows] == [
        ("(blank)", "pool", "1"),
        ("(blank)", facts.GENERAL, "1"),
        ("Dune", "pool", "2"),
        ("Reef", "bed", "1"),
    ]


def test_the_page_holds_only_the_named_columns(report, week, tmp_path):
    assert report(week, "--show", "rating") == 0
    held = (tmp_path / "report.html").read_text(encoding="utf-8") + str(packed("report.html"))
    assert "rating: 2" in held and "pool Cold" in held
    for private in ("Secret Name", "Dune", week.name):
        assert private not in held


def test_no_review_is_quoted_on_request(report, week):
    assert report(week, "--quotes", 0) == 0
    assert packed("report.html")[1] == []


def test_quotes_shrink_to_fit_and_still_cover_a_rare_complaint(
    report, extracted, record, monkeypatch
):
    chance = random.Random(0)
    common = [
        record(f"bed hard {chance.randbytes(150).hex()}", ("bed", "hard", "negative"))
        for _ in range(1000)
    ]
    rare = [record(f"lift slow {n}", ("lift", "slow", "negative")) for n in range(3)]
    monkeypatch.setattr(page, "MAX_BYTES", 60_000)
    assert report(extracted(*common, *rare)) == 0
    assert Path("report.html").stat().st_size <= 60_000
    data, quotes = packed("report.html")
    assert len(data["mentionCounts"]) == 1003 and 50 < len(quotes) < 200
    assert any(text.startswith("lift") for _, text, _, _ in quotes)


def test_parquet_gives_what_jsonl_gives(table, extracted, record, tmp_path):
    stay = record("pool cold", ("pool", "cold", "negative"), id="1", stars=5.0)
    parquet.write_table(pyarrow.Table.from_pylist([stay]), tmp_path / "week.parquet")
    rows = table(extracted(stay | {"meta": {"stars": "5"}}), "week.parquet", "--by", "stars")
    assert [(row["stars"], row["complaints"]) for row in rows] == [("5", "1")]


@pytest.mark.parametrize("pairs", [None, [{"aspect": 0, "opinion": 1}]])
def test_without_polarity_terms_are_counted_by_label(table, extracted, record, capsys, pairs):
    rows = table(extracted(record("pool cold", ("pool", "cold", "negative")) | {"pairs": pairs}))
    assert rows == [
        {"term": "pool", "ASPECT": "1", "SENTIMENT": "0", "mentions": "1", "spellings": ""},
        {"term": "cold", "ASPECT": "0", "SENTIMENT": "1", "mentions": "1", "spellings": ""},
    ]
    assert "cannot tell complaints from praise" in capsys.readouterr().err


def test_reviews_without_pairs_among_others_are_only_mentions(table, extracted, record, capsys):
    linked = record("pool cold", ("pool", "cold", "negative"))
    assert counts(table(extracted(linked, linked | {"pairs": None}))) == [
        ("pool", "1", "0", "0", "2")
    ]
    assert "count only as mentions: 1" in capsys.readouterr().err


def test_the_table_holds_no_formula_and_survives_half_an_emoji(table, extracted, record):
    rows = table(extracted(record("=1+1\ud83d @bad", ("=1+1\ud83d", "@bad", "negative"))))
    assert (rows[0]["aspect"], rows[0]["commonest complaints"]) == ("'=1+1?", "'@bad (1)")


def test_the_same_input_gives_the_same_page_and_replaces_nothing(report, week, capsys):
    assert report(week, "-o", "a.html") == report(week, "-o", "b.html") == 0
    assert Path("a.html").read_bytes() == Path("b.html").read_bytes()
    assert report(week, "-o", "c.html", "--csv", "t.csv") == 0
    assert report(week, "-o", "d.html", "--csv", "t.csv") == 1
    assert "--overwrite" in capsys.readouterr().err and not Path("d.html").exists()


def test_bad_input_gets_one_message(report, week, extracted, monkeypatch, capsys):
    monkeypatch.setattr(facts, "MAX_GROUP_VALUES", 2)
    for words, message in [
        ([week, "--by", "hotle"], "no column 'hotle' among id, text, Hotel, guest, rating; did"),
        ([week, "--by", "hotel"], "the column has 3 values, and the limit is 2"),
        ([week, "--date", "guest"], "review 1, column guest: 'Secret Name' is not a date"),
        ([extracted()], "holds no records"),
        ([extracted({"text": "raw"})], "holds no terms"),
        (["absent.jsonl"], "absent.jsonl"),
    ]:
        assert report(*words) == 1
        assert message in capsys.readouterr().err
        assert not Path("report.html").exists()


@pytest.mark.parametrize(
    "flags", ["-o t.csv", "--csv t.xlsx", "--period day", "--quotes -1", "--draft-synonyms w.jsonl"]
)
def test_wrong_flags_are_refused(report, flags):
    with pytest.raises(SystemExit, match="2"):
        report("w.jsonl", *flags.split())


def test_a_report_imports_no_deep_learning_library(week, tmp_path):
    code = (
        "import sys; from reviewspan.cli import main; "
        "sys.exit(main(sys.argv[1:]) or bool({'torch', 'transformers'} & set(sys.modules)))"
    )
    command = [sys.executable, "-c", code, "report", week]
    assert subprocess.run(command, cwd=tmp_path, capture_output=True).returncode == 0


@pytest.mark.parametrize("reviews", [2000, pytest.param(200_000, marks=pytest.mark.slow)])
def test_counts_equal_an_independent_count_in_a_small_file(reviews, tmp_path):
    command = [sys.executable, BENCHMARK, "--reviews", str(reviews), "--keep", tmp_path]
    printed = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    assert re.search(r"^0 of [1-9][\d,]+ counts", printed, re.MULTILINE)
    assert (tmp_path / "reviews.html").stat().st_size < 10_000_000
