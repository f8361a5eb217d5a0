"""Which features are judged, and what is said when none can be."""

import numpy as np
import pytest

from driftward.config.scan import ScanSettings
from driftward.config.wearable import WearableSettings
from driftward.monitors.roles import is_judged
from driftward.records.drift import SourceStatus
from driftward.times import DAY, HOUR
from tests.support.commands import run
from tests.support.engine_runs import MONDAY, Run, readings, wearable

FILE = readings(heart_rate=60 + np.arange(480) % 7, steps=np.zeros(480))


def days(first, count, feature):
    hours = np.arange(24 * count)
    return readings(HOUR, MONDAY + first * DAY, steps=0 * hours, **{feature: 60 + hours % 7})


def is_warm(source):
    (status,) = source.of(SourceStatus)
    return status.warmup_done == status.warmup_needed


@pytest.mark.parametrize(
    "name", ["TotalSteps", "step_count", "Calories", "VeryActiveMinutes", "distance_km", "floors"]
)
def test_a_trackers_totals_are_part_of_the_context_activity(name):
    assert not is_judged(name, WearableSettings())
    assert is_judged(name, WearableSettings(context=("steps",)))
    assert is_judged(name, ScanSettings())


@pytest.mark.parametrize(
    "name", ["step_length", "six_minute_walk_distance", "active_heart_rate", "sleep_minutes"]
)
def test_a_name_that_only_mentions_activity_is_judged(name):
    assert is_judged(name, WearableSettings())


def test_a_device_with_no_feature_of_the_file_is_warned_of_until_it_has_one():
    source = Run(days(0, 1, "pulse"), monitor=wearable(FILE))
    assert not is_warm(source)

    (alarm,) = source.feed(days(1, 3, "pulse")).alarms
    assert (alarm.kind, alarm.severity) == ("data_quality", "warning")
    assert alarm.evidence == {"missing": ["heart_rate"]}

    assert is_warm(source.feed(days(4, 4, "heart_rate")))
    assert [alarm.state for alarm in source.alarms] == ["raised", "resolved"]


def test_a_device_whose_only_feature_is_renamed_stops_counting_as_judged():
    source = Run(days(0, 3, "heart_rate"), monitor=wearable(FILE))
    assert (is_warm(source), source.alarms) == (True, [])
    source.feed(days(3, 5, "pulse"))
    assert (is_warm(source), [alarm.kind for alarm in source.alarms]) == (False, ["data_quality"])


def test_status_says_why_such_a_device_is_not_judged(tmp_path):
    (tmp_path / "file.csv").write_text("heart_rate\n" + "60\n61\n" * 20)
    (tmp_path / "a.toml").write_text('[monitors.w]\nkind = "wearable"\nreference = "file.csv"')
    (tmp_path / "a.csv").write_text("device_id,time,spo2\nw-1,1772409600,97\nw-1,1772409660,98")
    flags = "--db", tmp_path / "a.db", "--config", tmp_path / "a.toml"
    assert run("replay", tmp_path / "a.csv", *flags).code == 0

    said = run("status", *flags).out

    assert "0 judged" in said
    assert "0 of 1 features in common with the reference" in said
    assert "--preset" not in said


def test_a_device_that_sends_only_context_is_not_counted_as_judged(tmp_path):
    rows = "".join(f"w-1,{1772409600 + 3600 * hour},{hour % 7}\n" for hour in range(24 * 12))
    (tmp_path / "a.csv").write_text(f"device_id,time,steps\n{rows}")
    assert run("replay", tmp_path / "a.csv", "--db", tmp_path / "a.db").code == 0

    said = run("status", "--db", tmp_path / "a.db").out

    assert "0 judged" in said
    assert "0 of 1 features other than context and covariates" in said
    assert "--preset" not in said


def test_a_trackers_daily_totals_raise_nothing(real_data, tmp_path):
    file = real_data / "formats" / "fitbit_daily_activity.csv"
    replayed = run("replay", file, "--source", "Id", "--db", tmp_path / "a.db", "--json")
    assert (replayed.code, replayed.out) == (0, "")


def test_a_review_lets_such_a_device_learn_its_own_reference():
    source = Run(days(0, 4, "pulse"), monitor=wearable(FILE))
    source.engine.touch("w-1").source.windows.rebase()
    source.feed(days(4, 17, "pulse"))
    assert is_warm(source)
    assert (source.weeks[-2].feature, source.weeks[-2].status) == ("pulse", "stable")
