"""Like activity and like time of day."""

import numpy as np
import pytest

from driftward.cells import ABSENT, category
from driftward.events.rows import Rows
from tests.support.wearables import Days, Run


def walker(days, running=False):
    """Heart rate and steps of someone who walks for ten minutes in each waking hour."""
    steps = 90.0 * ((days.hour % 1 < 1 / 6) & (days.hour > 8) & (days.hour < 22))
    steps = np.where(running, 160, steps)
    return days.normal(62, 3) + 0.45 * steps - 10 * (days.hour < 7), steps


def statuses(run, feature):
    return {level.status for level in run.levels(feature)[14:]}


def test_a_long_daily_run_is_behavioural():
    days = Days(24, every=2)
    rate, steps = walker(days, (days.day >= 14) & (days.hour > 15) & (days.hour < 20))
    run = Run(days.rows(hr=rate, steps=steps))
    assert not run.raised
    assert statuses(run, "hr") == statuses(run, "steps") == {"behavioural"}


def test_activity_all_day_is_behavioural_and_becomes_the_routine():
    days = Days(44, every=5)
    busy = days.day >= 14
    run = Run(days.rows(hr=days.normal(62, 3) + 25 * busy + 9 * (days.day >= 38), steps=80 * busy))
    assert {level.status for level in run.levels("hr")[14:20]} == {"behavioural"}
    (alarm,) = run.raised
    assert alarm.evidence["size"] == pytest.approx(9, abs=1)


def test_context_joins_from_separate_events_in_any_order():
    days = Days(24, every=2)
    rate, steps = walker(days, (days.day >= 14) & (days.hour > 8) & (days.hour < 22))
    blank = np.full(len(rate), ABSENT)
    time = np.concatenate((days.time, days.time + 20_000_000))
    rows = Rows(time, ("hr", "steps"), np.array([[*rate, *blank], [*blank, *steps]]))
    shuffled = np.argsort(np.tile(days.day // 1, 2) + days.rng.random(len(time)) / 2)
    apart, together = Run(rows[shuffled]), Run(days.rows(hr=rate, steps=steps))
    assert not apart.raised
    assert [r.level for r in apart.levels("hr")] == pytest.approx(
        [r.level for r in together.levels("hr")]
    )


@pytest.mark.parametrize(("calm", "busy"), [("resting", "cycling"), ("A", "B")])
def test_activity_may_be_a_category(calm, busy):
    days = Days(24, every=5)
    riding = days.hour > np.where(days.day >= 14, 5, 22)
    rows = days.rows(
        hr=days.normal(62, 3) + 40 * riding,
        activity=np.where(riding, category(busy), category(calm)),
    )
    rows.texts = {category(text): text for text in (calm, busy)}
    assert not Run(rows).raised
    assert Run(rows, context=()).raised


def test_starting_to_wear_it_at_night_is_behavioural():
    days = Days(40, every=5)
    rate, steps = walker(days)
    run = Run(days.rows(hr=rate, steps=steps)[(days.hour >= 7) | (days.day >= 14)])
    assert not run.raised
    assert statuses(run, "hr") == {"behavioural", "stable"}


@pytest.mark.parametrize("every", [5, 1440])
def test_heart_rate_up_while_steps_fall_is_never_excused(every):
    days = Days(28, every)
    ill = days.day >= 20
    steps = days.normal(9000, 1000) if every == 1440 else walker(days)[1]
    run = Run(days.rows(hr=days.normal(62, 1) + 8 * ill, steps=steps / np.where(ill, 3, 1)))
    assert run.kinds == ["physiological_drift"]
    assert "steps fell" in run.warnings[0].summary


@pytest.mark.parametrize(
    ("name", "rise", "alarms"), [("heart_rate", 7, 0), ("heart_rate", 20, 1), ("resting_hr", 7, 1)]
)
def test_daily_steps_excuse_only_what_they_explain(name, rise, alarms):
    days = Days(50, every=1440)
    active = days.day >= 28
    rate = days.normal(70, 1) + rise * active
    run = Run(days.rows(steps=days.normal(8000, 1000) + 10_000 * active, **{name: rate}))
    assert len(run.raised) == alarms


def test_an_unknown_daily_feature_is_excused_by_its_own_record():
    days = Days(50, every=1440)
    steps = days.normal(8000, 1500) + 10_000 * (days.day >= 35)
    assert not Run(days.rows(strain=days.normal(1800, 20) + steps / 20, steps=steps)).raised
    assert Run(days.rows(strain=days.normal(1800, 20) + 500 * (days.day >= 35), steps=steps)).raised
