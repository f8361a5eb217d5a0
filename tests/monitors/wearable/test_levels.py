"""What is found and what is left alone, for any feature at any rate of readings."""

import numpy as np
import pytest

from driftward.records.drift import WeeklyDrift
from driftward.simulate.wearable_body import wander
from tests.support.wearables import Days, Run, day_of

NAMES = ["heart_rate", "sensor_7"]


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize(("noise", "rhythm"), [(4, 0), (0, 0), (3, 8), (0, 8)])
def test_heart_rate_alone_alarms_once_when_it_rises_half_way(name, noise, rhythm):
    days = Days(21, every=1)
    rate = days.normal(62, noise) + rhythm * np.sin(days.day * 2 * np.pi) + 8 * (days.day >= 10.5)
    (alarm,) = Run(days.rows(**{name: rate})).warnings
    assert (alarm.kind, alarm.severity) == ("input_drift", "warning")
    assert 11 <= day_of(alarm) <= 14
    assert alarm.evidence["feature"] == name
    assert alarm.evidence["onset"] in ("2026-01-15", "2026-01-16")
    assert alarm.evidence["ks"] > 0.1
    assert alarm.evidence["psi"] > 0.2


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("every", [5 / 60, 1, 60, 360, 1440])
@pytest.mark.parametrize("shift", [10, -10])
def test_any_rate_of_readings_works(name, every, shift):
    days = Days(24, every)
    run = Run(days.rows(**{name: days.normal(62, 2) + shift * (days.day >= 16)}))
    (alarm,) = run.warnings
    assert 17 <= day_of(alarm) <= 21
    assert alarm.evidence["size"] == pytest.approx(shift, abs=2.5)


def test_the_summary_gives_the_size_the_onset_and_the_response():
    days = Days(21)
    (alarm,) = Run(days.rows(hr=62 + 8 * (days.day >= 14), steps=0)).warnings
    assert alarm.summary.startswith(
        "Heart rate at rest is 8 bpm above its baseline, since 19 January."
    )
    assert alarm.summary.endswith(alarm.evidence["response"])


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("memory", [0.9, 0.98])
def test_autocorrelated_readings_are_quiet(name, memory):
    for seed in range(5):
        days = Days(40, every=1, seed=seed)
        assert not Run(
            days.rows(**{name: 62 + 4 * wander(days.rng, len(days.time), memory)})
        ).raised


@pytest.mark.parametrize("name", ["temperature", "sensor_7"])
@pytest.mark.parametrize("values", [[36.6, 37.1, 37.6], [36.6]])
def test_a_float32_round_trip_is_quiet(name, values):
    days = Days(21)
    readings = np.resize(values, len(days.time))
    readings = np.where(days.day >= 10, readings.astype(np.float32), readings)
    assert not Run(days.rows(**{name: readings})).raised


@pytest.mark.parametrize("name", NAMES)
def test_a_tiny_shift_is_quiet_however_many_readings_show_it(name):
    days = Days(28, every=0.1)
    assert not Run(days.rows(**{name: days.normal(62, 4) + 0.08 * (days.day >= 14)})).raised


@pytest.mark.parametrize("name", ["spo2", *NAMES])
@pytest.mark.parametrize("every", [10, 1440])
def test_a_constant_that_moves_by_one_is_found(name, every):
    days = Days(28, every)
    assert Run(days.rows(**{name: 98 + (days.day >= 20)})).kinds == ["input_drift"]


def test_a_flag_that_becomes_common_is_found_once():
    days = Days(24, every=1)
    flag = days.rng.random(len(days.time)) < np.where(days.day >= 14, 0.5, 0.05)
    assert Run(days.rows(irregular=flag)).kinds == ["input_drift"]


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("stray", [np.nan, 65535, 1e9])
def test_stray_values_neither_hide_a_shift_nor_make_one(name, stray):
    days = Days(21, every=1)
    rate = days.normal(62, 4) + 8 * (days.day >= 14)
    rate[::2000] = stray
    (alarm,) = Run(days.rows(**{name: rate})).raised
    assert alarm.evidence["size"] == pytest.approx(8, abs=1)


@pytest.mark.parametrize("name", NAMES)
def test_more_noise_is_found(name):
    days = Days(21)
    (alarm,) = Run(days.rows(**{name: days.normal(80, np.where(days.day >= 14, 9, 3))})).warnings
    assert alarm.evidence["statistic"] == "spread"
    assert alarm.evidence["level"] / alarm.evidence["baseline"] == pytest.approx(3, rel=0.2)


def test_one_wild_day_raises_nothing():
    days = Days(30)
    assert not Run(days.rows(hr=days.normal(62, 4) + 30 * (days.day // 1 == 20))).raised


def test_a_small_clear_change_is_trended_at_info_and_then_followed():
    days = Days(90)
    run = Run(days.rows(hr=days.normal(62, 1) + 4 * (days.day >= 40)))
    assert [(m.state, m.severity) for m in run.messages] == [
        ("raised", "info"),
        ("resolved", "info"),
    ]
    levels = run.levels("hr")
    assert (levels[44].status, levels[44].frozen) == ("trending", True)
    assert levels[-1].baseline - levels[39].baseline == pytest.approx(4, abs=0.7)


def test_the_minimum_effect_can_be_set():
    days = Days(60)
    rows = days.rows(hr=days.normal(62, 1) + 4 * (days.day >= 40))
    assert Run(rows, min_effect={"hr": 3}).kinds == ["input_drift"]


def test_too_little_data_is_never_stable():
    days = Days(20, every=1)
    rows = days.rows(hr=days.normal(62, 4))
    rows.values[0, days.day // 1 == 17] = np.nan
    run = Run(rows[(days.day // 1 != 15) | (days.hour < 0.1)])
    statuses = [level.status for level in run.levels("hr")]
    assert statuses[:8] == ["warming_up"] * 7 + ["stable"]
    assert statuses[15:18] == ["too_few", "stable", "no_data"]


def test_the_running_week_shows_an_open_alarm():
    days = Days(21.5)
    run = Run(days.rows(hr=days.normal(62, 4) + 8 * (days.day >= 14)))
    weeks = {r.week: r.status for r in run.records if isinstance(r, WeeklyDrift)}
    assert [weeks[week] for week in sorted(weeks)] == ["warming_up", "stable", "drifted", "drifted"]


@pytest.mark.parametrize("scale", [1e-9, 1e9, 1e90])
def test_an_unknown_sensor_is_judged_alike_at_any_scale(scale):
    days = Days(21)
    readings = days.normal(0, 1) + 2 * (days.day >= 14)
    (plain,), (scaled,) = (Run(days.rows(x=readings * each)).raised for each in (1, scale))
    assert scaled.evidence["z"] == pytest.approx(plain.evidence["z"])
