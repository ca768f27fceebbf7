import random

import pytest

from reviewspan.report.entries import Columns, read_entries

LONG = "The pool was cold on every day of our stay in March."
OTHER = "Nobody answered the telephone at the front desk all night."


@pytest.fixture
def count(extracted, record):
    """The distinct reviews in files of texts, or of (text, columns)."""

    def run(*weeks, same=()):
        rows = [[(row, {}) if isinstance(row, str) else row for row in week] for week in weeks]
        paths = [extracted(*(record(text, **meta) for text, meta in week)) for week in rows]
        return len(read_entries(paths, Columns(same=same)).reviews)

    return run


MONDAY, TUESDAY = {"date": "2024-03-04"}, {"date": "2024-03-05"}
CASES = {
    "one row number, two reviews": ([LONG], [OTHER], 2),
    "a long text in another row": ([LONG], [OTHER, LONG], 2),
    "a long text with other line ends": ([f"{LONG}\r\nBad"], [f"{LONG}\nBad"], 1),
    "twins within a file": (["Good", "Good", LONG, LONG], [OTHER], 5),
    "a file given twice": (["Good", "Good", LONG], ["Good", "Good", LONG], 3),
    "a short text by two guests": (["Good", LONG], [OTHER, "Good"], 4),
    "a short text beside the same review": ([OTHER, LONG, "Good"], [LONG, "Good", "Good"], 4),
    "a short text on one day": ([("Good", MONDAY)], [("Bad", MONDAY), ("Good", MONDAY)], 2),
    "a short text on two days": ([("Good", MONDAY)], [("Good", TUESDAY)], 2),
    "a column that one file lacks": ([(LONG, {"Stars": 5})], [(LONG, {"stars": "5", "x": 1})], 1),
    "own ids, changed columns": (
        [("Good", {"id": "r7", "votes": 0})],
        [("Good", {"id": "r7", "votes": 3})],
        1,
    ),
    "own ids, two guests": ([(LONG, {"id": "r7"})], [(LONG, {"id": "r8"})], 2),
}


@pytest.mark.parametrize(("first", "second", "distinct"), CASES.values(), ids=CASES)
def test_the_same_review(count, first, second, distinct):
    assert count(first, second) == count(second, first) == distinct


def test_named_columns_decide_and_blank_ones_identify_nothing(count):
    first = [("Bad", {"booking": "B1"}), ("Fine", {"booking": ""})]
    second = [("Fine", {"booking": ""}), ("Bad, edited", {"booking": "B1"})]
    assert count(first, second, same=["booking"]) == 3


@pytest.mark.parametrize("seed", range(10))
def test_overlapping_exports_count_each_review_once(count, seed):
    chance = random.Random(seed)
    reviews = [
        (chance.choice(["Good", "Bad", f"{LONG} {n}"]), {"date": f"2024-03-{n // 10 + 1:02}"})
        for n in range(200)
    ]
    cuts = sorted(chance.sample(range(10, 170, 10), 2))
    weeks = [reviews[: cuts[0] + 20], reviews[cuts[0] : cuts[1] + 30], reviews[cuts[1] :]]
    assert count(*(chance.sample(week, len(week)) for week in weeks)) == 200


def test_the_last_file_wins_and_the_user_is_told(table, extracted, record, capsys):
    old = extracted(record(LONG, ("pool", "cold", "positive"), at=1), record(OTHER, at=1))
    new = extracted(record(LONG, ("pool", "cold", "negative"), at=1), record(OTHER, at=2))
    [row] = table(old, new)
    assert (row["complaints"], row["praise"]) == ("1", "0")
    notes = capsys.readouterr().err
    assert "repeats left out: 1" in notes and "another file has their text: 1" in notes
