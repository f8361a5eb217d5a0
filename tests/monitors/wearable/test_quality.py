import numpy as np
import pytest

from driftward.cells import ABSENT
from tests.support.wearables import Days, Run, day_of

SPOILERS = {
    "stuck": lambda days, rate: np.full_like(rate, 80),
    "sentinel": lambda days, rate: np.full_like(rate, 65535),
    "units": lambda days, rate: rate * 60,
    "missing": lambda days, rate: np.where(days.rng.random(len(rate)) < 0.5, np.nan, rate),
}


@pytest.mark.parametrize("name", ["heart_rate", "sensor_7"])
@pytest.mark.parametrize("fault", SPOILERS)
def test_bad_data_is_its_own_verdict_and_resolves_when_mended(name, fault):
    days = Days(32, every=5)
    rate, bad = days.normal(62, 4), (days.day >= 14.6) & (days.day < 22)
    run = Run(days.rows(**{name: np.where(bad, SPOILERS[fault](days, rate), rate)}))
    raised, resolved = run.messages
    assert (raised.kind, raised.evidence["fault"]) == ("data_quality", fault)
    assert day_of(raised) <= 17
    assert (resolved.state, day_of(resolved)) == ("resolved", 25)
    assert run.levels(name)[18].status == "data_quality"
    assert run.levels(name)[-1].baseline == pytest.approx(run.levels(name)[8].baseline, abs=0.5)


@pytest.mark.parametrize("fault", SPOILERS)
def test_bad_daily_data_is_found_too(fault):
    days = Days(56, every=1440)
    rate = days.normal(78, 2)
    run = Run(days.rows(resting_hr=np.where(days.day >= 35, SPOILERS[fault](days, rate), rate)))
    assert {alarm.evidence["fault"] for alarm in run.raised} == {fault}


def test_fahrenheit_is_named():
    days = Days(20)
    celsius = days.normal(36.6, 0.2)
    (alarm,) = Run(days.rows(temp=np.where(days.day >= 14, celsius * 1.8 + 32, celsius))).raised
    assert "from °C to °F" in alarm.summary


@pytest.mark.parametrize("gone", ["spo2", "steps"])
def test_a_feature_that_is_no_longer_sent_is_missing(gone):
    days = Days(20)
    rows = days.rows(hr=days.normal(62, 4), spo2=days.normal(97, 1), steps=0)
    rows.values[rows.names.index(gone), days.day >= 14] = ABSENT
    (alarm,) = Run(rows).raised
    assert (alarm.evidence["feature"], alarm.evidence["fault"]) == (gone, "missing")


def test_a_shift_is_found_beside_many_error_codes():
    days = Days(20)
    rate = days.normal(62, 4) + 8 * (days.day >= 14)
    rate[(days.day >= 14) & (days.rng.random(len(rate)) < 0.2)] = 0
    assert Run(days.rows(hr=rate)).kinds == ["data_quality", "input_drift"]


def test_a_feature_that_is_often_constant_is_not_stuck():
    days = Days(40)
    assert not Run(
        days.rows(spo2=np.where(days.hour < 12, 97, days.normal(97, 0.6).round()))
    ).raised


def test_days_off_the_wrist_are_no_fault_of_a_daily_feature():
    days = Days(70, every=1440)
    rows = days.rows(resting_hr=days.normal(60, 1), steps=days.normal(8000, 900))
    rows.values[:, 20:34] = np.nan
    rows.values[0, 45:48] = np.nan
    assert not Run(rows).raised


def test_one_impossible_reading_among_few_is_no_fault():
    days = Days(14, every=60)
    assert not Run(days.rows(hr=np.where(days.hour == 3, 0, days.normal(62, 3)))).raised
