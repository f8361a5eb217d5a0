"""Real exports, and the examples that HL7 and Open mHealth publish."""

import csv

import pytest

from driftward.errors import InputError
from tests.support.files import column, read

US_TIMES = "%m/%d/%Y %I:%M:%S %p"
EXPORTS = [
    ("dexcom_export.csv", {"source_id": "g6"}, "Glucose Value (mg/dL)", "2016-10-24T11:24:17", 11),
    ("fitbit_daily_activity.csv", {"source": "Id"}, "TotalSteps", "2016-04-12T00:00:00", 0),
    (
        "fitbit_heartrate_seconds.csv",
        {"source": "Id", "time_format": US_TIMES},
        "Value",
        "2016-05-10T06:55:26",
        0,
    ),
    (
        "apple_watch_steps.csv",
        {"source": "Device", "time": ("Start_Date", "Start_Time"), "fields": {"Steps": "Steps"}},
        "steps",
        "2026-01-03T06:06:52",
        0,
    ),
]


@pytest.mark.parametrize(("name", "flags", "feature", "first", "skipped"), EXPORTS)
def test_an_export_gives_every_reading(real_data, name, flags, feature, first, skipped):
    path = real_data / "formats" / name
    header, *rows = csv.reader(path.read_text(encoding="utf-8-sig").splitlines())
    at = [name.lower() for name in header].index(feature.lower())
    result = read(path, **flags)
    assert sorted(column(result, feature)) == sorted(float(row[at]) for row in rows[skipped:])
    assert result.events[0][1] == first
    assert (result.tally.used, result.tally.skipped.total()) == (len(rows) - skipped, skipped)


def test_an_export_of_one_ambiguous_day_is_not_guessed_at(real_data):
    with pytest.raises(InputError, match=f"--time-format '{US_TIMES}'"):
        read(real_data / "formats/fitbit_heartrate_seconds.csv", source="Id")


def test_the_fhir_examples(real_data):
    day, glucose = "1999-07-02T00:00:00", "2013-04-02T08:30:10"
    assert read(*sorted(real_data.glob("formats/fhir/*"))).events == [
        ("Patient/example", day, {"body_temperature": 36.5}),
        ("Patient/example", day, {"heart_rate": 44}),
        ("Patient/example", day, {"respiratory_rate": 26}),
        ("Patient/example", "2014-12-05T08:30:10", {"spo2": 95}),
        ("Patient/f001", glucose, {"glucose_molar": 6.3}),
        ("Patient/f001", glucose, {"glucose_molar": None}),
    ]


def test_the_open_mhealth_examples(real_data):
    files = sorted(real_data.glob("formats/open_mhealth/*"))
    result = read(*files, source_id="me")
    assert len(result.events) == sum("time_frame" in file.read_text() for file in files)
    assert {50, 60, 67.5} <= set(column(result, "heart_rate"))
    assert {6000, 10600} <= set(column(result, "steps"))
    assert 20000 not in column(result, "steps")  # a maximum over months
