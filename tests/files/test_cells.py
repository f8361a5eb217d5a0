"""Numbers and times: read rightly, or refused with the flag that settles them."""

import random
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from driftward.config.deployment import Config
from driftward.config.wearable import WearableSettings
from driftward.errors import InputError
from driftward.files import table
from tests.support.files import column, read, times

LONDON = Config(monitors={"wearable": WearableSettings(timezone="Europe/London")})


def at_times(*cells, **options):
    body = "".join(f"w\t{cell}\t{at}\n" for at, cell in enumerate(cells))
    return read("device_id\ttime\tn\n" + body, **options)


def with_values(*cells, separator=";", **options):
    rows = [("device_id", "time", "n"), *(("w", "2026-03-01", f'"{cell}"') for cell in cells)]
    return read("".join(separator.join(row) + "\n" for row in rows), **options)


@pytest.fixture
def short_head(monkeypatch):
    monkeypatch.setattr(table, "_HEAD_CELLS", 0)
    monkeypatch.setattr(table, "_FEWEST_HEAD_ROWS", 3)


@pytest.mark.parametrize(
    "cell",
    [
        "2026-03-14T20:05:00Z",
        "2026-03-14 21:05:00.000+01:00",
        "2026-03-14 15:05:00 -0500",
        "2026-03-14 20:05 UTC",
        "2026-03-14 08:05:00 PM",
        "2026-03-14T20:05:00.0000000",
        "2026/3/14 20:05",
        "3/14/2026 8:05:00 pm",
        "3/14/26 20:05",
        "14/03/2026 20:05",
        "14.03.2026, 20:05",
        "14-Mar-26 20:05",
        "14 March 2026 20:05",
        "Mar 14, 2026 at 8:05 PM",
        "Sat, 14 Mar 2026 20:05:00 GMT",
        "20260314T200500Z",
        "202603142005",
        "1773518700",
        "1773518700000",
        "1773518700000000000",
    ],
)
def test_spellings_of_one_moment(cell):
    assert times(at_times(cell)) == ["2026-03-14T20:05:00"]


@pytest.mark.parametrize(
    ("cells", "cause", "time_format", "first"),
    [
        (["03/04/2026", "05/04/2026"], "day or the month first", "%m/%d/%Y", "2026-03-04"),
        (["26/03/01", "26/03/20"], "year or the day first", "%y/%m/%d", "2026-03-01"),
        (["13/04/2026", "04/14/2026"], "has the day first and", "%d/%m/%Y", "2026-04-13"),
        (["46095", "46096"], "not epoch times", "excel", "2026-03-14"),
        (["0", "86400"], "not epoch times", "s", "1970-01-01"),
        (["day 073 of 2026"], "not a time that can be read", "day %j of %Y", "2026-03-14"),
    ],
)
def test_unclear_times_are_refused_until_the_flag_settles_them(cells, cause, time_format, first):
    with pytest.raises(InputError, match=f"{cause}.*--time-format"):
        at_times(*cells)
    assert times(at_times(*cells, time_format=time_format))[0] == f"{first}T00:00:00"


def test_a_format_that_does_not_fit_is_refused():
    with pytest.raises(InputError, match="does not fit --time-format"):
        at_times("03/14/2026", time_format="%d/%m/%Y")


def test_a_format_meant_for_another_file_leaves_iso_times_alone():
    assert times(at_times("2026-03-04", time_format="%d/%m/%Y")) == ["2026-03-04T00:00:00"]


@pytest.mark.usefixtures("short_head")
def test_late_rows_settle_what_the_first_rows_leave_open():
    assert times(at_times(*["03/04/2026"] * 5, "03/25/2026"))[0] == "2026-03-04T00:00:00"
    assert len(at_times(*["2026-03-04"] * 5, "5 March 2026").events) == 6
    assert column(with_values(1, 2, 3, 4, "1.200", "0,5"), "n")[-2:] == [1200, 0.5]
    assert column(with_values("", "", "", "a", "b", features=("n",)), "n")[-2:] == ["a", "b"]


@pytest.mark.usefixtures("short_head")
@pytest.mark.parametrize(
    ("read_them", "cells", "flag"),
    [
        (at_times, ["01/01/2026"] * 5 + ["01/02/2026"], "--time-format"),
        (at_times, ["26/03/01"] * 5 + ["26/03/20"], "--time-format"),
        (with_values, [1, 2, 3, 4, "1.200"], "--decimal"),
    ],
)
def test_first_rows_that_fit_either_reading_settle_nothing(read_them, cells, flag):
    with pytest.raises(InputError, match=flag):
        read_them(*cells)


def test_a_date_and_a_time_of_day_in_two_columns():
    assert times(read("device_id,Date,Time,n\nw,3/14/2026,8:05 PM,1\n")) == ["2026-03-14T20:05:00"]


def test_only_a_time_without_a_zone_is_in_the_monitors_zone():
    result = at_times("2026-07-01 12:00", "2026-07-01 13:00Z", "1782914400", config=LONDON)
    assert times(result) == [f"2026-07-01T{hour}:00:00" for hour in (11, 13, 14)]


@pytest.mark.parametrize("order", ["forwards", "backwards", "shuffled", "uneven"])
def test_the_hour_that_repeats_stays_two_hours(order):
    start = datetime(2026, 10, 24, 23, tzinfo=UTC)
    step = timedelta(minutes=7 if order == "uneven" else 10)
    moments = [start + step * n for n in range(30)]
    walls = [f"{moment.astimezone(ZoneInfo('Europe/London')):%F %T}" for moment in moments]
    if order == "backwards":
        walls.reverse()
    if order == "shuffled":
        random.Random(1).shuffle(walls)
    result = at_times(*walls, config=LONDON)
    assert times(result) == [f"{moment:%FT%T}" for moment in moments]
    if order != "shuffled":
        assert column(result, "n") == sorted(range(30), reverse=order == "backwards")


def test_words_among_numbers_are_missing_and_reported():
    result = with_values(103, "Low", "inf", 98, "1e200")
    assert column(result, "n") == [103, None, None, 98, None]
    assert result.tally.notes == [
        "n: no usable number in 3 cells, such as 'Low'; counted as missing"
    ]


def test_declared_markers_are_missing_however_they_are_written():
    result = with_values("2,5", "-200", "-200,0", "err", missing=("-200", "ERR"))
    assert column(result, "n") == [2.5, None, None, None]
    assert not result.tally.notes


def test_other_minus_signs():
    assert column(with_values("(1.5)", "2.5-", "\u22123.5"), "n") == [-1.5, -2.5, -3.5]


@pytest.mark.parametrize(
    ("cell", "decimal", "value"),
    [("1,234", ",", 1.234), ("1,234", ".", 1234), ("1.234", ",", 1234), ("1.234", ".", 1.234)],
)
def test_an_unclear_decimal_mark_is_refused_until_the_flag_settles_it(cell, decimal, value):
    with pytest.raises(InputError, match="--decimal"):
        with_values(cell, 980)
    assert column(with_values(cell, 980, decimal=decimal), "n") == [value, 980]
