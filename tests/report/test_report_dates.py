from datetime import date

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from reviewspan import ReviewspanError
from reviewspan.report.dates import choose_period, period_starts, read_dates, without_time


def read(*cells, order=None):
    places = {without_time(cell): f"row {n}" for n, cell in enumerate(cells, 1)}
    return list(read_dates(places, order).values())


@pytest.mark.parametrize(
    "cell",
    [
        "2024-08-03",
        "2024/8/3 23:59",
        "2024-08-03T23:30:00-07:00",
        "20240803",
        "3 August 2024",
        "3-Aug-24",
        "August 3rd, 2024 at 9:15 PM",
        "August, 3 2024",
        "Sat, 03 Aug 2024 10:00:00 GMT",
        "Sabtu, 3 Agustus 2024",
    ],
)
def test_dates_that_have_one_reading(cell):
    assert read(cell) == [date(2024, 8, 3)]


def test_a_month_stands_for_its_first_day():
    assert read("Mei 2024", "2024-05", "05/2024") == [date(2024, 5, 1)] * 3


def test_one_cell_or_the_flag_settles_the_order():
    assert read("01/02/2024", "13/02/2024")[0] == date(2024, 2, 1)
    assert read("01/02/2024", "2/13/2024")[0] == date(2024, 1, 2)
    assert read("01.02.24", order="dmy") == [date(2024, 2, 1)]
    assert read("02/02/2024") == [date(2024, 2, 2)]


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["2024-01-13", "01/02/2024"], "row 2: '01/02/2024' is ambiguous; pass --date-order dmy"),
        (["24-02-13"], "dmy for 24 Feb 2013 or --date-order ymd for 13 Feb 2024"),
        (["13/02/2024", "02/14/2024"], "row 2: '02/14/2024' is not in the order of '13/02/2024'"),
        (["2024-02-30"], "not a date"),
        (["45352"], "not a date"),
        (["2 weeks ago"], "not a date"),
        (["3 March"], "not a date"),
    ],
)
def test_nothing_is_guessed(cells, message):
    with pytest.raises(ReviewspanError, match=message):
        read(*cells)


@settings(derandomize=True, deadline=None)
@given(
    st.lists(st.dates(date(2000, 1, 1), date(2040, 1, 1)), min_size=1, unique=True),
    st.sampled_from(["%d/%m/%Y", "%m/%d/%Y", "%d.%m.%y", "%m-%d-%y", "%y/%m/%d"]),
)
def test_dates_are_read_rightly_or_refused(days, form):
    try:
        assert read(*(day.strftime(form) for day in days)) == days
    except ReviewspanError as error:
        assert "ambiguous" in str(error)


def test_periods_suit_the_dates_and_have_no_holes():
    first = date(2024, 1, 3)
    lasts = [date(2024, 1, 20), date(2024, 4, 1), date(2025, 4, 1), date(2034, 1, 1)]
    assert [choose_period([first, last]) for last in lasts] == ["day", "week", "month", "year"]
    assert choose_period([date(2024, 1, 1), date(2024, 2, 1)]) == "month"
    assert period_starts(first, lasts[0], "week") == [date(2024, 1, n) for n in (1, 8, 15)]
    assert period_starts(first, lasts[1], "month") == [date(2024, n, 1) for n in (1, 2, 3, 4)]
    with pytest.raises(ReviewspanError, match="longer --period"):
        period_starts(first, lasts[3], "day")
