import numpy as np
import pytest

from driftward.config.common import WindowSettings
from driftward.records.wearable import DailyLevel
from driftward.simulate.wearables import Fleet, Injection
from tests.support.wearables import Days, Run, day_of


def review(run, new_normal):
    watch = run.engine.touch("w-1")
    (rule,) = watch.source.alarms.open
    watch.source.alarms.resolve(rule, watch.source.windows.state.now, "Reviewed.")
    for judge in watch.judges:
        judge.reviewed(rule, new_normal)


def test_a_baseline_grows_then_follows_and_each_version_has_a_reason():
    days = Days(64, every=30)
    levels = Run(days.rows(hr=days.normal(62, 4) + days.day / 30)).levels("hr")
    reasons = [level.baseline_reason for level in levels if level.baseline_reason]
    assert reasons[0] == "learned from its first 7 days"
    assert reasons[4:6] == ["grown to 28 days", "followed the latest ordinary days"]
    assert levels[-1].baseline_version == len(reasons)
    assert levels[-1].baseline > levels[35].baseline + 0.4


@pytest.mark.parametrize("bpm_a_week", [1, 0.2])
def test_a_slow_rise_is_not_absorbed(bpm_a_week):
    days = Days(35 + round(56 / bpm_a_week), every=120)
    run = Run(days.rows(hr=days.normal(62, 2) + (days.day - 35).clip(0) / 7 * bpm_a_week))
    (alarm,) = run.warnings
    assert alarm.evidence["pace"] == "gradual"
    assert 4 < alarm.evidence["size"] < 7


def test_the_baseline_is_frozen_until_three_normal_days_resolve_the_alarm():
    days = Days(170, every=60)
    run = Run(days.rows(hr=days.normal(62, 3) + 9 * ((days.day >= 30) & (days.day < 140))))
    assert [(m.state, day_of(m)) for m in run.messages] == [("raised", 32), ("resolved", 143)]
    levels = run.levels("hr")
    assert {(level.frozen, level.baseline) for level in levels[31:142]} == {
        (True, levels[30].baseline)
    }
    assert (levels[-1].frozen, levels[-1].baseline) == (
        False,
        pytest.approx(levels[30].baseline, abs=1),
    )


@pytest.mark.parametrize(("new_normal", "alarms", "baseline"), [(True, 1, 9), (False, 2, 0)])
def test_a_review_accepts_the_new_normal_or_keeps_the_old(new_normal, alarms, baseline):
    days = Days(70, every=30)
    rows = days.rows(hr=days.normal(62, 3) + 9 * (days.day >= 20))
    run = Run(rows[days.day < 26])
    review(run, new_normal)
    levels = run.feed(rows[days.day >= 26]).levels("hr")
    assert len(run.raised) == alarms
    assert levels[-1].baseline - levels[19].baseline == pytest.approx(baseline, abs=1)
    assert ("a review accepted the new normal" in {r.baseline_reason for r in levels}) == new_normal


def test_accepting_new_units_learns_the_feature_afresh():
    days = Days(40, every=30)
    celsius = days.normal(36.6, 0.2) + 1.0 * (days.day >= 35)
    rows = days.rows(temperature=np.where(days.day >= 14, celsius * 1.8 + 32, celsius))
    run = Run(rows[days.day < 18])
    review(run, new_normal=True)
    run.feed(rows[days.day >= 18])
    assert run.kinds == ["data_quality", "input_drift"]
    assert "1.8 °F above" in run.warnings[1].summary


def test_a_late_day_counts_in_later_verdicts():
    days = Days(23, every=30)
    rows = days.rows(hr=days.normal(62, 3) + 9 * (days.day >= 20))
    late = days.day // 1 == 20
    order = np.argsort(days.day + 1.5 * late, kind="stable")
    assert not Run(rows[~late]).raised
    (alarm,) = Run(rows[order]).raised
    assert alarm.evidence["onset"] == "2026-01-25"


@pytest.mark.parametrize("seed", [0, 1])
def test_batching_and_restarts_change_nothing(seed):
    faults = Injection("fever", 12.3), Injection("offset", 22), Injection("units", 26.5)
    rows = Fleet(1, 30, 10, seed, faults).device(0).rows
    whole, pieces, stored = Run(rows), Run(), {}
    cuts = np.random.default_rng(seed).choice(len(rows), 250, replace=False).tolist()
    for start, end in zip([0, *sorted(cuts)], [*sorted(cuts), len(rows)], strict=True):
        pieces.feed(rows[start:end])
        stored |= pieces.engine.flush()["w-1"]
        pieces.engine.restore("w-1", {name: part for name, part in stored.items() if part})
    assert {"acute_change", "data_quality"} <= set(whole.kinds)
    assert pieces.messages == whole.messages
    daily = ([r for r in run.records if isinstance(r, DailyLevel)] for run in (whole, pieces))
    assert next(daily) == next(daily)
    assert stored["wearable/history"] == whole.engine.flush()["w-1"]["wearable/history"]


def test_a_feature_that_is_made_a_covariate_stops_alarming():
    days = Days(30, every=30)
    rows = days.rows(hr=days.normal(62, 3), temp=days.normal(30, 0.2) + 3 * (days.day >= 14))
    before, after = Run(rows[days.day < 20]), Run(covariates=("temp",))
    stored = before.engine.flush()["w-1"]
    after.engine.restore("w-1", {name: part for name, part in stored.items() if part})
    after.feed(rows[days.day >= 20])
    assert [message.state for message in before.messages + after.messages] == ["raised", "resolved"]


def test_a_reference_longer_than_the_history_is_refused():
    with pytest.raises(ValueError, match="at most 28 days"):
        Run(windows=WindowSettings(reference=90))
