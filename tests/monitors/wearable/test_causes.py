import numpy as np
import pytest

from tests.support.wearables import Days, Run, day_of


def vitals(days, heart=0, warmth=0, oxygen=0, **others):
    return days.rows(
        heart_rate=days.normal(62, 4) + heart,
        temperature=days.normal(36.6, 0.2) + warmth,
        spo2=days.normal(97, 0.7) + oxygen,
        **others,
    )


def fever(days, onset, length=2):
    return np.interp(days.day - onset, (0, 2 / 24, length, length + 0.1), (0, 1, 1, 0))


@pytest.mark.parametrize("hour", [0, 3.5, 9, 14.2, 19, 20.5, 21.4, 22.9])
def test_a_fever_is_one_acute_alarm_within_six_hours(hour):
    days, onset = Days(24), 14 + hour / 24
    height = fever(days, onset)
    raised, resolved = Run(vitals(days, 15 * height, 1.2 * height, steps=0)).messages
    assert (raised.kind, raised.severity) == ("acute_change", "critical")
    assert 0 < day_of(raised) - onset <= 6 / 24
    assert set(raised.evidence["sizes"]) == {"heart_rate", "temperature"}
    assert resolved.state == "resolved"
    assert 3 <= day_of(resolved) - (onset + 2) + 0.5 <= 4.5


def test_a_fever_is_found_in_daily_readings():
    days = Days(30, every=1440)
    ill = days.day >= 25
    run = Run(days.rows(rhr=days.normal(60, 1) + 14 * ill, temp_f=days.normal(98, 0.2) + 3 * ill))
    assert run.kinds == ["acute_change"]


def test_two_hot_hours_of_running_are_no_fever():
    days = Days(20)
    running = (days.day // 1 == 15) & (days.hour > 10) & (days.hour < 14)
    assert not Run(vitals(days, 70 * running, 1.5 * running, steps=1600 * running)).raised


def test_one_channel_that_drifts_with_age_goes_to_device_support():
    days = Days(90, every=30)
    run = Run(vitals(days, oxygen=-0.05 * (days.day - 30).clip(0), device_age_days=days.day // 1))
    (alarm,) = run.warnings
    assert alarm.kind == "sensor_drift"
    assert (alarm.evidence["route"], alarm.evidence["follows"]) == (
        "device_support",
        "device_age_days",
    )
    assert "2026-01-28" <= alarm.evidence["onset"] <= "2026-02-11"
    assert not any(word in alarm.summary for word in ("wearer", "care", "clinic"))


def test_without_a_covariate_or_a_witness_the_cause_stays_unnamed():
    days = Days(90, every=30)
    drift = (days.day - 30).clip(0) / 7
    assert Run(vitals(days, drift)).kinds == ["input_drift"]
    alone = days.rows(heart_rate=days.normal(62, 4) + drift, device_age_days=days.day)
    assert Run(alone).kinds == ["input_drift"]


def test_a_step_is_never_put_down_to_age():
    days = Days(90, every=30)
    run = Run(vitals(days, 9 * (days.day >= 30), device_age_days=days.day))
    assert [message.kind for message in run.messages] == ["input_drift"]


def test_channels_that_drift_together_are_one_physiological_alarm():
    days = Days(100, every=30)
    weeks = (days.day - 30).clip(0) / 7
    run = Run(vitals(days, weeks, oxygen=-0.25 * weeks, device_age_days=days.day))
    assert run.kinds == ["physiological_drift"]


def test_a_fever_shows_through_an_open_sensor_alarm():
    days = Days(90, every=30)
    height, drift = fever(days, 85.4), -0.03 * (days.day - 30).clip(0)
    run = Run(vitals(days, 15 * height, 1.3 * height + drift, device_age_days=days.day))
    assert run.kinds == ["sensor_drift", "acute_change"]


def test_a_sensor_alarm_is_replaced_when_other_channels_follow():
    days = Days(110, every=30)
    heart, oxygen = (days.day - 30).clip(0) / 5, -0.15 * (days.day - 66).clip(0, 20)
    run = Run(vitals(days, heart, oxygen=oxygen, device_age_days=days.day))
    assert run.kinds == ["sensor_drift", "physiological_drift"]
    assert run.warnings[1].evidence["route"] == "care_team"


def test_a_change_that_grows_much_worse_is_escalated():
    days = Days(70)
    run = Run(days.rows(hr=days.normal(62, 2) + 7 * (days.day >= 20) + (days.day - 25).clip(0) / 3))
    changes = [(message.state, message.severity) for message in run.messages]
    assert changes == [("raised", "warning"), ("escalated", "critical")]


def test_a_second_step_gets_an_alarm_of_its_own():
    days = Days(40)
    run = Run(days.rows(hr=days.normal(62, 4) + 7 * (days.day >= 20) + 12 * (days.day >= 32)))
    changes = [(message.state, day_of(message)) for message in run.messages]
    assert changes == [("raised", 22), ("resolved", 34), ("raised", 34)]
    assert run.messages[-1].evidence["size"] == pytest.approx(19, abs=1.5)
