import json
import math
from importlib.resources import files

import msgspec
import pytest

from driftward.backtest.wearable_report import charts, tables
from driftward.backtest.wearable_scores import Score, WearableBacktest
from driftward.times import DAY
from tests.support.commands import run


def backtest(*arguments):
    code, out, err = run("backtest", "wearable", *arguments, "--json")
    assert code == 0, err
    return json.loads(out)


def test_the_figures_follow_from_the_counts():
    score = Score()
    score.note_quiet(alarms=4, days=730.5)
    for alarm_days in ([2], [-1, 4, 5], [8], []):
        score.note_change([day * DAY for day in alarm_days], onset=0, within_days=7)
    figures = score.figures(prevalence=0.01)
    assert (figures.alarms_per_device_year, figures.detection_rate) == (2, 0.5)
    assert figures.median_delay_days == 3
    false_in_a_week = 1 - math.exp(-2 * 7 / 365.25)
    assert figures.positive_predictive_value == pytest.approx(
        0.005 / (0.005 + 0.99 * false_in_a_week)
    )


def test_a_simulated_fleet_is_quiet_and_its_faults_are_found():
    result = backtest("--device-years", 4, "--each-fault", 3)
    ours, daily_ks = result["policies"]["Driftward"], result["policies"]["Daily KS"]
    assert ours["alarms_per_device_year"] <= 3
    assert ours["detection_rate"] > 0.85
    assert daily_ks["alarms_per_device_year"] > 300
    faults = {fault["fault"]: fault for fault in result["faults"]}
    assert faults["fever"]["causes"] == {"acute_change": 3}
    assert {faults[name]["alarm_rate"] for name in ("stuck", "sentinel", "missing", "units")} == {1}


def test_lifesnaps_is_within_the_budget_and_most_rises_are_caught(real_data):
    path = real_data / "lifesnaps_daily.csv"
    result = backtest(path, "--feature", "resting_hr", "--feature", "steps", "--stride", 2)
    ours, two_nights = result["policies"].values()
    assert ours["alarms_per_device_year"] <= 2 < two_nights["alarms_per_device_year"]
    assert ours["detection_rate"] >= 0.8


@pytest.fixture
def recording(tmp_path):
    path = tmp_path / "days.csv"
    lines = [f"w-1,2026-01-{day:02},{100 + day % 3},{day}" for day in range(1, 31)]
    path.write_text("\n".join(["device_id,time,glucose,steps", *lines]))
    return path


def test_any_feature_of_a_file_can_be_raised(recording):
    code, out, _ = run(
        "backtest", "wearable", recording, "--raise", "glucose", "--by", 60, "--first-onset", 20
    )
    assert code == 0
    assert next(line for line in out.splitlines() if line.startswith("Driftward")).split()[1:5] == [
        "0.00",
        "0.1",
        "100.0%",
        "5",
    ]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ((), "No heart rate was found"),
        (("--raise", "pulse"), "No device has 'pulse'"),
        (("--raise", "steps"), "cannot be raised"),
        (("--by", "0"), "other than 0"),
        (("--prevalence", "5"), "is a share"),
        (("--monitor", "scan"), "no wearable monitor 'scan'"),
    ],
)
def test_bad_usage_gets_one_line(recording, flags, message):
    code, _, err = run("backtest", "wearable", recording, *flags)
    assert (code, len(err.splitlines())) == (2, 1)
    assert message in err


def test_the_recorded_result_can_be_shown():
    recorded = files("driftward.backtest").joinpath("results/wearable.json").read_bytes()
    result = msgspec.json.decode(recorded, type=WearableBacktest)
    assert [len({len(row) for row in table}) for table in tables(result)] == [1, 1, 1, 1]
    assert all("Driftward" in chart for chart in charts(result))
