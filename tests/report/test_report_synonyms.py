from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from reviewspan import ReviewspanError
from reviewspan.report.draft import draft_synonyms
from reviewspan.report.spellings import Vocabulary, fold, read_synonyms


@pytest.fixture
def week(extracted, record):
    aspects = ["kamar"] * 5 + ["Kamarnya", "kamar nya", "kamae", "kamar mandi", "wi-fi", "wifi"]
    both = [("kamar", "bau", "negative"), ("kamarnya", "bau", "negative")]
    reviews = [record(f"{aspect} bau", (aspect, "bau", "negative")) for aspect in aspects]
    return extracted(*reviews, record("kamar, kamarnya bau", *both))


def complaints(rows):
    return {row["aspect"]: int(row["complaints"]) for row in rows}


def test_the_draft_joins_endings_and_leaves_doubts_to_the_user(report, table, week, capsys):
    assert complaints(table(week))["kamar"] == 6
    assert "--draft-synonyms" in capsys.readouterr().err
    assert report(week, "--draft-synonyms", "synonyms.txt") == 0
    assert not Path("report.html").exists()
    assert "# kamar: kamae\n" in Path("synonyms.txt").read_text(encoding="utf-8")
    rows = table(week, "--synonyms", "synonyms.txt")
    assert complaints(rows) == {"kamar": 8, "wi-fi": 2, "kamae": 1, "kamar mandi": 1}
    assert set(rows[0]["spellings"].split(", ")) == {"kamar", "Kamarnya", "kamar nya", "kamarnya"}


def test_a_later_draft_keeps_what_the_user_wrote(report, table, week):
    Path("mine.txt").write_bytes("\ufeff# mine\r\n\r\nRoom = KAMAR; kamae,\r\n".encode())
    assert report(week, "--synonyms", "mine.txt", "--draft-synonyms", "next.txt") == 0
    assert complaints(table(week, "--synonyms", "next.txt"))["Room"] == 9


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"pool, pools", "line 1: expected name: spelling"),
        (b"pool: spa\nsauna: Spa", "line 2: 'Spa' is already under 'pool'"),
        (b"pool: spa\nspa: sauna", "line 2: 'spa' is already under 'pool'"),
        (b"caf\xe9: bar", "not UTF-8"),
    ],
)
def test_a_wrong_file_is_refused(tmp_path, content, message):
    (path := tmp_path / "synonyms.txt").write_bytes(content)
    with pytest.raises(ReviewspanError, match=message):
        read_synonyms(path)


@settings(derandomize=True, deadline=None)
@given(st.dictionaries(st.text("aAs ,:#-", min_size=1, max_size=7), st.integers(1, 30)))
def test_any_draft_reads_back_even_with_its_doubts_accepted(tmp_path_factory, spellings):
    names = Vocabulary(spellings).names
    draft = draft_synonyms({name: 1 + 9 * (n < 2) for n, name in enumerate(names)}, {})
    sure, _, doubtful = draft.partition("the same.\n")
    path = tmp_path_factory.getbasetemp() / "draft.txt"
    path.write_text(f"{sure}\n{doubtful.replace('# ', '', 1)}", encoding="utf-8")
    synonyms = read_synonyms(path)
    assert all(synonyms[fold(name)] == name for name in synonyms.values())
    assert set(synonyms) <= set(map(fold, spellings))
