"""`reviewspan extract`: what it prints and writes."""

import csv
import io
import json
import random
import subprocess
import sys
from datetime import UTC, date, datetime
from decimal import Decimal

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from bulk_support import extract, fake_model, records, word_list_model

from reviewspan import Extractor, ReviewspanError
from reviewspan.bulk.records import read_extracted

VALUES = 'id,review,score\n007,NA,=1+1\n8,"pool\r\ncold",-5\n9,,@a\n10,=1+1,\n'


@pytest.fixture
def model(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return word_list_model(tmp_path / "model")


def sheet_rows(path):
    if path.suffix == ".xlsx":
        book = openpyxl.load_workbook(path)
        assert all(cell.data_type != "f" for sheet in book for row in sheet for cell in row)
        return [list(row) for sheet in book for row in sheet.values]
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file, delimiter="," if path.suffix == ".csv" else "\t"))


def test_a_pipe_gets_the_records_that_the_library_gives(model, capsys):
    texts = ["", "   ", "The pool was cold"]
    assert extract(model, *(f"--text={text}" for text in texts)) == 0
    expected = Extractor.from_pretrained(model).extract_many(texts)
    out, notes = capsys.readouterr()
    assert "no text in 2 of its rows" in notes
    printed = records(out)
    assert printed == [review.to_dict() for review in expected]
    assert [len(record["terms"]) for record in printed] == [0, 0, 2]


def test_a_terminal_gets_colours_and_no_control_character_of_a_review(
    tmp_path, monkeypatch, capsys
):
    fake_model(tmp_path / "model", monkeypatch, with_pairs=True)
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    monkeypatch.delenv("NO_COLOR", raising=False)
    words = (tmp_path / "model", "--text", "\x1b[2J pool\r\ncold\x9b\u202e bed", "--text", "x")
    extract(*words)
    assert "\x1b[1;36m[pool]\x1b[0m" in capsys.readouterr().out
    monkeypatch.setenv("NO_COLOR", "1")
    extract(*words)
    lines = capsys.readouterr().out.splitlines()
    assert lines[0] == r"1: \x1b[2J [pool]\r\n[cold]\x9b\u202e [bed]"
    found = [line.split()[:1] + line.split()[2:] for line in lines[1:3]]
    assert found == [["negative", "pool", "->", "cold"], ["ASPECT", "bed"]]
    assert lines[3:] == ["2: x", "   no terms"]


@pytest.mark.parametrize("output", [(), ("-o", "out.jsonl")])
@pytest.mark.parametrize("piped", ["a pool\n", '{"text": "a pool"}\n', "n,review\n1,a pool\n"])
def test_standard_input(model, monkeypatch, capsys, tmp_path, piped, output):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(piped.encode()), "utf-8"))
    assert extract(model, *output, "-") == 0
    written = (tmp_path / "out.jsonl").read_text("utf-8") if output else capsys.readouterr().out
    assert [record["text"] for record in records(written)] == ["a pool"]


@pytest.mark.parametrize("name", ["out.csv", "out.tsv", "out.xlsx"])
def test_spreadsheet_values_stay_as_typed_and_are_never_formulas(model, tmp_path, name):
    (tmp_path / "in.csv").write_bytes(VALUES.encode())
    assert extract(model, "in.csv", "-o", name) == 0
    header, *rows = sheet_rows(tmp_path / name)
    assert header == [
        "id",
        "text",
        "term",
        "label",
        "model_score",
        "start",
        "end",
        "score",
        "error",
    ]
    # openpyxl leaves the file format's escape of a carriage return as it is.
    guard, cr = ("", "_x000D_") if name == "out.xlsx" else ("'", "\r")
    assert [[row[column] or "" for column in (0, 1, 2, 7)] for row in rows] == [
        ["007", "NA", "", f"{guard}=1+1"],
        ["8", f"pool{cr}\ncold", "pool", "-5"],
        ["8", f"pool{cr}\ncold", "cold", "-5"],
        ["9", "", "", f"{guard}@a"],
        ["10", f"{guard}=1+1", "", ""],
    ]
    assert (tmp_path / name).read_bytes().startswith((b"\xef\xbb\xbf", b"PK"))


def test_a_row_for_each_pair_and_each_term_in_none(tmp_path, monkeypatch):
    fake_model(tmp_path / "model", monkeypatch, with_pairs=True)
    texts = ("--text", "pool cold, bed ok", "--text", "cold", "--text", "nothing")
    assert extract(tmp_path / "model", *texts, "-o", tmp_path / "out.csv") == 0
    header, *rows = sheet_rows(tmp_path / "out.csv")
    assert header[2:5] == ["aspect", "opinion", "polarity"]
    assert [[row[0], *row[2:5]] for row in rows] == [
        ["1", "pool", "cold", "negative"],
        ["1", "bed", "", ""],
        ["1", "", "ok", ""],
        ["2", "", "cold", "negative"],
        ["3", "", "", ""],
    ]
    assert rows[0][6:12] == ["ASPECT", "0", "4", "OPINION", "5", "9"]


def test_xlsx_at_excels_limits(model, tmp_path, monkeypatch, capsys):
    monkeypatch.setattr("reviewspan.data_prep.tables.spreadsheets.EXCEL_ROWS", 3)
    texts = ["<r>a & b</r>", "😀" * 20_000 + " pool", "\x1b"]
    assert extract(model, *(f"--text={text}" for text in texts), "-o", "out.xlsx") == 0
    found = [row[1:3] for row in sheet_rows(tmp_path / "out.xlsx")]
    assert found[0] == found[3] == ["text", "term"]
    assert found[1:3] + found[4:] == [
        [texts[0], None],
        ["😀" * 16_383 + "…", "pool"],
        ["_x001B_", None],
    ]
    assert "1 cells are cut" in capsys.readouterr().err


def test_typed_columns_keep_their_types(model, tmp_path):
    typed = {"day": date(2024, 1, 2), "stars": 4, "long": 2**60, "fine": True}
    others = {"paid": Decimal("1.50"), "at": datetime(2024, 1, 2, tzinfo=UTC), "tags": ["a"]}
    pq.write_table(pa.Table.from_pylist([{"review": "x"} | typed | others]), "in.parquet")
    for name in ("out.parquet", "out.xlsx", "out.jsonl"):
        assert extract(model, "in.parquet", "-o", name) == 0
    assert typed.items() <= pq.read_table("out.parquet")["meta"][0].as_py().items()
    in_sheet = [datetime(2024, 1, 2), 4, str(2**60), True, "1.50"]
    assert sheet_rows(tmp_path / "out.xlsx")[1][7:12] == in_sheet
    (review,) = read_extracted("out.jsonl")
    assert [review] == list(read_extracted("out.parquet"))
    assert [review.meta[key] for key in ("day", "paid", "tags")] == ["2024-01-02", "1.50", ["a"]]


@pytest.mark.parametrize("name", ["out.jsonl", "out.parquet"])
def test_records_read_back_and_can_be_extracted_again(tmp_path, monkeypatch, name):
    fake_model(tmp_path / "model", monkeypatch, with_pairs=True)
    monkeypatch.chdir(tmp_path)
    rng = random.Random(0)
    pieces = ["pool", "cold", " ", "😀", "e\u0301", "\r\n", "\t", '"', "\u2028", "\0"]
    values = [1, "1", None, 2.5, {"a": []}, 10**30]
    rows = [
        {"text": "".join(rng.choices(pieces, k=12)), "terms": rng.choice(values[:2])}
        | {"score": rng.choice(values)}
        for _ in range(300)
    ]
    (tmp_path / "in.json").write_text(json.dumps(rows), "utf-8")
    assert extract("model", "in.json", "-o", name) == 0
    written = list(read_extracted(name))
    assert [{"text": review.text, **review.meta} for review in written] == rows
    expected = Extractor.from_pretrained("model").extract_many(row["text"] for row in rows)
    assert [(r.id, r.terms, r.pairs) for r in written] == [
        (r.id, r.terms, r.pairs) for r in expected
    ]
    assert extract("model", name, "-o", "again.jsonl") == 0
    assert list(read_extracted("again.jsonl")) == written


def test_failed_rows_are_reported_and_keep_their_places(tmp_path, monkeypatch, capsys):
    fake_model(tmp_path / "model", monkeypatch).fail_on["odd"] = ValueError("no")
    monkeypatch.chdir(tmp_path)
    (tmp_path / "in.csv").write_text("n,text\n1,pool\n2,a,b\n3,odd\n4,bed\n", "utf-8")
    assert extract("model", "in.csv", "-o", "out.jsonl") == 1
    notes = capsys.readouterr().err
    assert "in.csv: line 3: the header has 2 fields" in notes
    assert "in.csv: line 4: the model failed on it: ValueError('no')" in notes
    assert "2 of 4 rows could not be processed" in notes
    assert [r.terms and r.terms[0].text for r in read_extracted("out.jsonl")] == [
        *("pool", None, None, "bed")
    ]
    extract("model", "in.csv", "-o", "out.csv")
    errors = [row[-1] for row in sheet_rows(tmp_path / "out.csv")[1:]]
    assert errors == ["", "not processed", "not processed", ""]


def test_a_model_that_fails_on_everything_stops_the_run(tmp_path, monkeypatch, capsys):
    tagger = fake_model(tmp_path / "model", monkeypatch)
    tagger.fail_on = dict.fromkeys(["x", "a review"], ReviewspanError("lacks an extra"))
    assert extract(tmp_path / "model", "--text=x", "-o", tmp_path / "out.csv") == 1
    assert capsys.readouterr().err == "error: lacks an extra\n"
    assert not (tmp_path / "out.csv").exists()


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["nice pool"], "nice pool: no such file; for a review typed here, use --text"),
        (["in.csv", "-o", "out.pdf"], "ends in .jsonl, .parquet"),
        (["in.csv", "-o", "in.csv", "--overwrite"], "is the input too"),
        (["--text=x", "-o", "in.csv"], "already exists; pass --overwrite"),
        (["in.csv", "--encoding", "klingon"], "unknown text encoding klingon"),
        (["in.csv", "--least-sure", "5"], "this model gives none"),
        (["in.csv", "--min-score", "0.5"], "needs scores"),
    ],
)
def test_refusals(model, tmp_path, capsys, words, message):
    (tmp_path / "in.csv").write_bytes(VALUES.encode())
    assert extract(model, *words) == (2 if "klingon" in words else 1)
    assert message in capsys.readouterr().err
    assert (tmp_path / "in.csv").read_bytes() == VALUES.encode()


def test_read_extracted_names_what_is_wrong(tmp_path):
    (tmp_path / "a.jsonl").write_text('{"text": "a"}\n\n{"id": 1}\n', "utf-8")
    with pytest.raises(ReviewspanError, match='a.jsonl: line 3: "text" is missing'):
        list(read_extracted(tmp_path / "a.jsonl"))
    with pytest.raises(ReviewspanError, match="run extract with -o NAME.jsonl"):
        list(read_extracted(tmp_path / "a.xlsx"))


def test_one_process_imports_no_heavy_library_for_a_light_model(model):
    code = (
        "import sys; from reviewspan.cli import main;"
        "main(['extract', 'model', '--text=pool', '-o', 'out.csv']);"
        "print({'torch', 'transformers', 'accelerate', 'pyarrow'} & sys.modules.keys())"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
    assert (model.parent / "out.csv").exists()
