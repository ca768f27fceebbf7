"""Reading raw reviews from tables as people save them."""

import csv
import io
import json
import logging
import random
import re
import zipfile
from datetime import date, datetime

import openpyxl
import pytest
import xlsxwriter

from reviewspan import ReviewspanError
from reviewspan.data_prep.tables.reading import format_of, read_entries
from reviewspan.data_prep.tables.source import Source

CLEAN = (
    "id,hotel,review\n"
    '007,Melati,"Cold pool, kind staff; fine"\n'
    "008,Café,NA\n"
    '009,Melati,"Nice bed.\nSlow ""wifi""."\n'
    "010,Melati,\n"
    "011,=1+1,=1+1\n"
)
EXPECTED = [
    ("007", "Cold pool, kind staff; fine", ["Melati"]),
    ("008", "NA", ["Café"]),
    ("009", 'Nice bed.\nSlow "wifi".', ["Melati"]),
    ("010", "", ["Melati"]),
    ("011", "=1+1", ["=1+1"]),
]
CELLS = list(csv.reader(io.StringIO(CLEAN)))
OBJECTS = [dict(zip(CELLS[0], row, strict=True)) for row in CELLS[1:]]


def as_csv(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue()


@pytest.fixture
def read(tmp_path, caplog, monkeypatch):
    monkeypatch.setattr(logging.getLogger("reviewspan"), "handlers", [caplog.handler])
    caplog.set_level(logging.INFO, "reviewspan")

    def read(name, content=None, **options):
        path = tmp_path / name
        if isinstance(content, dict):
            book = openpyxl.Workbook(write_only=True)
            for title, rows in content.items():
                sheet = book.create_sheet(title)
                for row in rows:
                    sheet.append(row)
            book.save(path)
        elif content is not None:
            path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return list(read_entries(Source(name, path, format_of(path), **options)))

    return read


def texts(entries):
    return [entry.review.text for entry in entries]


def problems(entries):
    return [entry.place for entry in entries if entry.problem]


VARIANTS = {
    "clean.csv": CLEAN,
    "bom.CSV": "\ufeff" + CLEAN,
    "crlf.csv": as_csv(CELLS),
    "cr.csv": as_csv(CELLS, lineterminator="\r", quoting=csv.QUOTE_ALL),
    "semicolons.csv": as_csv(CELLS, delimiter=";"),
    "hint.csv": "sep=|\n" + as_csv(CELLS, delimiter="|"),
    "tabs.tsv": as_csv(CELLS, delimiter="\t"),
    "excel-text.txt": as_csv(CELLS, delimiter="\t"),
    "title.csv": "Reviews,,\n,,\n" + CLEAN,
    "details.csv": "Exported,2024,by,me\n# Source: x\n" + CLEAN,
    "case.csv": CLEAN.replace("id,hotel,review", "ID,Hotel ,REVIEW"),
    "blank-lines.csv": "\n" + CLEAN.replace("NA\n", "NA\n\n  \n") + "\n,,\n,,\n",
    "spaced.csv": re.sub(r",(?! )", ", ", CLEAN),
    "trailing.csv": as_csv([*row, ""] for row in CELLS),
    "list.json": "\ufeff" + json.dumps(OBJECTS, indent=2),
    "list.jsonl": json.dumps(OBJECTS),
    "lines.json": "\r\n\r\n".join(map(json.dumps, OBJECTS)),
    "clean.xlsx": {"S": CELLS},
    "title.xlsx": {"S": [["Reviews"], [], *([None, *row] for row in CELLS)]},
    "notes.xlsx": {"Notes": [["About"], ["These were all typed in by our guests"]], "S": CELLS},
}


@pytest.mark.parametrize("name", VARIANTS)
def test_ordinary_variants_read_like_the_clean_file(read, name):
    entries = read(name, VARIANTS[name])
    assert [(r.id, r.text, list(r.meta.values())) for r, _, _ in entries] == EXPECTED
    assert not problems(entries)


@pytest.mark.parametrize("seed", range(8))
def test_any_text_survives_csv_and_json(read, seed, monkeypatch):
    monkeypatch.setattr("reviewspan.data_prep.tables.json_rows.BLOCK_CHARACTERS", 7)
    rng = random.Random(seed)
    pieces = [*",;\t|\"'\n\r []{}\\", "\r\n", "😀", "e\u0301", "\u2028", "pool", "1e5"]
    written = ["".join(rng.choices(pieces, k=rng.randrange(60))) for _ in range(1500)]
    rows = [["n", "text"], *enumerate(written)]
    assert texts(read("a.csv", as_csv(rows, delimiter=",;\t|"[seed % 4]))) == written
    objects = [{"n": n, "text": text} for n, text in enumerate(written)]
    assert texts(read("a.json", json.dumps(objects, ensure_ascii=seed % 2))) == written


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        (
            "a.txt",
            "\ufeffone, 1\r\n\r\n   \r\ntwo\u2028\r\n\r\n",
            ["one, 1", "", "   ", "two\u2028"],
        ),
        ("a.txt", "Feedback, none really\nok", ["Feedback, none really", "ok"]),
        ("a.csv", "review\nnice, but cold\n\nok\n", ["nice, but cold", "", "ok"]),
        ("a.csv", "n,review\n1,a\n,\n3,b\n", ["a", "", "b"]),
        ("a.csv", ",review\n0,a\n1,b\n", ["a", "b"]),
        ("a.csv", "review,comment\n5,a\n4,b\n", ["a", "b"]),
        ("a.csv", "who;said\nA B;the pool was cold, very\n", ["the pool was cold, very"]),
        ("a.csv", "酒店,评论\n北京,房间很干净但是网络很慢\n", ["房间很干净但是网络很慢"]),
        ("a.tsv", 'text\tn\n"Great" pool\t1\n"open\t2\nok\t3\n', ['"Great" pool', '"open', "ok"]),
        ("a.json", '["a", null, 5]', ["a", "", "5"]),
        ("a.jsonl", '{"text": NaN}\n{"text": "a"}', ["", "a"]),
    ],
)
def test_one_record_for_each_row(read, name, content, expected):
    entries = read(name, content)
    assert (texts(entries), problems(entries)) == (expected, [])
    assert [entry.review.id for entry in entries] == [str(n + 1) for n in range(len(expected))]


@pytest.mark.parametrize(
    ("name", "content", "options", "message"),
    [
        ("a.csv", "review,comment\na,b\n", {}, "'review', 'comment' holds.*--column"),
        ("a.csv", "pros,cons\na b c d,a b c d\n", {}, "'pros', 'cons' holds.*--column"),
        ("a.csv", "The pool was cold\nThe bed was hard\n", {}, "add a header"),
        ("a.csv", "5,Nice\n4,The bed was far too hard\n", {}, "--column"),
        ("a.csv", CLEAN, {"column": "reveiw"}, "no column 'reveiw'.*did you mean review"),
        ("a.csv", CLEAN, {"sheets": ("S",)}, "--sheet is for xlsx"),
        ("a.csv", CLEAN.encode("cp1252"), {}, "a.csv: not utf-8 text near.*Caf.*--encoding"),
        ("a.txt", b"ok\n" * 50_000 + b"caf\xe9", {}, "--encoding"),
        ("a.txt", "nice pool".encode("utf-16-le"), {}, "--encoding"),
        ("a.csv", "", {}, "holds no reviews"),
        ("a.csv", "id,review\n", {}, "holds no reviews"),
        ("a.json", "[]", {}, "holds no reviews"),
        ("a.json", '[{"text": "a"}, {"text": ', {}, "item 2: not valid JSON"),
        ("a.json", '["a" "b"]', {}, "after item 1: not valid JSON"),
        ("a.json", '["a"] ["b"]', {}, "after the list"),
        ("a.json", '{\n"reviews": []\n}', {}, "must be a list"),
        ("a.json", "[" * 1_000_000, {}, "deeper than the limit of 50"),
        ("a.jsonl", '{"a":' * 60 + "1" + "}" * 60, {}, "line 1: .*deeper than the limit of 50"),
        ("a.xlsx", CLEAN, {}, "not a readable xlsx"),
        ("a.xlsx", {"S": CELLS}, {"sheets": ("T",)}, "no sheet 'T', only 'S'"),
        ("a.xlsx", {"S": CELLS, "T": [["pros", "cons"], ["a b c d"] * 2]}, {}, "'T'.*--column"),
        ("a.parquet", CLEAN, {}, "not a readable Parquet"),
        ("a.xls", CLEAN, {}, "cannot read .xls files"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "",
)
def test_refusals_name_the_cause(read, name, content, options, message):
    with pytest.raises(ReviewspanError, match=message):
        read(name, content, **options)


def test_column_and_encoding_flags(read):
    assert (
        texts(read("a.csv", CLEAN.encode("cp1252"), column="HOTEL", encoding="cp1252"))[1] == "Café"
    )
    assert texts(read("a.txt", CLEAN.encode("utf-16"), encoding="utf-16"))[1] == "NA"


def test_a_bad_row_costs_only_itself(read):
    entries = read(
        "a.csv", 'n,text\n1,"open\n2,a\n3,"b\nc"\n4,x,y\n5\n6,' + "x" * 200_001 + "\n7,d"
    )
    assert texts(entries) == ["", "a", "b\nc", "", "", "", "d"]
    assert problems(entries) == ["line 2", "line 6", "line 7", "line 8"]
    lines = ['{"text": "a"}', "{oops", '{"n": 1}', '{"text": [1]}', '{"text": "\\ud83d"}', '"b"']
    entries = read("a.jsonl", "\n".join(lines))
    assert texts(entries) == ["a", "", "", "", "", "b"]
    assert problems(entries) == ["line 2", "line 3", "line 4", "line 5"]


def test_no_column_is_lost_for_want_of_a_name(read):
    (entry,) = read("a.csv", "text,n,n,\na,1,2,3\n")
    assert entry.review.meta == {"n": "1", "n (column 3)": "2", "column 4": "3"}


def test_our_own_records_are_read_without_their_labels(read):
    record = {"id": 3, "text": "a b", "terms": [], "words": [{"start": 0, "end": 3}]}
    ((review, _, _),) = read("a.jsonl", json.dumps(record | {"meta": {"id": "x"}, "pairs": 2}))
    assert (review.id, review.terms, len(review.words)) == ("3", None, 1)
    assert review.meta == {"id": "x", "pairs": 2}


def test_every_sheet_is_read_or_named(read, caplog):
    book = {"May": [["review"], ["a"]], "Sums": [["n", "m"], [1, 2]], "June": [["Text"], ["b"]]}
    found = [(r.id, r.text, r.meta) for r, _, _ in read("a.xlsx", book)]
    assert found == [("1", "a", {"sheet": "May"}), ("2", "b", {"sheet": "June"})]
    assert "sheet 'Sums' is left out" in caplog.text
    assert texts(read("a.xlsx", sheets=("June",))) == ["b"]


def test_workbook_cells_come_as_they_are_shown(read, tmp_path):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["id", "text", "day", "moment", "rating"])
        sheet.write(1, 0, 7, book.add_format({"num_format": "000"}))
        sheet.write(1, 1, "a\r\nb")
        sheet.write(1, 2, date(2024, 1, 2), book.add_format({"num_format": "dd/mm/yy"}))
        sheet.write(1, 3, datetime(2024, 1, 2), book.add_format({"num_format": "dd/mm/yy hh:mm"}))
        sheet.write(1, 4, 4.5)
        sheet.write_formula(3, 1, '="ni"&"ce"', None, "nice")
    entries = read("a.xlsx")
    assert texts(entries) == ["a\r\nb", "", "nice"]
    assert entries[0].review.id == "007"
    assert list(entries[0].review.meta.values()) == [date(2024, 1, 2), datetime(2024, 1, 2), 4.5]


def test_a_workbook_that_unpacks_too_far_is_not_opened(read, tmp_path, monkeypatch):
    monkeypatch.setattr("reviewspan.data_prep.formats.reading.MAX_UNPACKED_BYTES", 100_000)
    with zipfile.ZipFile(tmp_path / "a.xlsx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/sharedStrings.xml", " " * 100_001)
    with pytest.raises(ReviewspanError, match="a.xlsx: unpacks to .*100,001 bytes.*CSV"):
        read("a.xlsx")


def test_a_workbook_with_xml_entities_is_refused(read, tmp_path):
    read("plain.xlsx", {"S": [["review"], ["WORD"]]})
    with zipfile.ZipFile(tmp_path / "plain.xlsx") as plain:
        parts = {name: plain.read(name) for name in plain.namelist()}
    with zipfile.ZipFile(tmp_path / "a.xlsx", "w") as archive:
        for name, part in parts.items():
            if b"WORD" in part:
                part = b'<!DOCTYPE x [<!ENTITY a "aaaa">]>' + part.replace(b"WORD", b"&a;&a;")
            archive.writestr(name, part)
    with pytest.raises(ReviewspanError, match="EntitiesForbidden"):
        read("a.xlsx")
