"""Prediction drift through the real engine. Every change starts on day 30."""

import numpy as np
import pytest
from scipy.special import expit

from driftward.config.common import WindowSettings
from driftward.records.model import ScoreLevel
from driftward.simulate.wearables import Fleet, Injection
from tests.support import engine_runs
from tests.support.wearables import Days, Run, day_of


def scored(days, heart_rate=0, **fields):
    rows = days.rows(heart_rate=days.normal(64, 3).round() + heart_rate)
    rows.fields = {name: np.asarray(column, float) for name, column in fields.items()}
    return rows


def predictions(run):
    return [message for message in run.messages if message.kind == "prediction_drift"]


@pytest.mark.parametrize("shift", [1.2, -1.2])
def test_scores_that_move_alone_are_the_model_s_doing(shift):
    days = Days(50, every=30)
    moved = (days.day >= 30) & (days.day < 40)
    run = Run(scored(days, score=expit(days.normal(-2, 1) + shift * moved)))
    raised, resolved = predictions(run)
    assert (raised.severity, resolved.state) == ("warning", "resolved")
    assert 30 < day_of(raised) <= 35
    assert day_of(resolved) == 43
    assert raised.summary.endswith("since 4 February. No input has moved. Review the model.")
    assert np.sign(raised.evidence["size"]) == np.sign(shift)


def test_scores_that_follow_their_inputs_are_only_noted():
    days = Days(50, every=30)
    rise = 12 * (days.day >= 30)
    run = Run(scored(days, heart_rate=rise, score=expit(days.normal(-2, 1) + rise / 6)))
    (message,) = predictions(run)
    assert (message.severity, message.evidence["moved_inputs"]) == ("info", ["heart_rate"])


def test_scores_that_stay_away_after_the_inputs_return_escalate():
    days = Days(55, every=30)
    rise = 12 * ((days.day >= 30) & (days.day < 36))
    run = Run(scored(days, rise, score=expit(days.normal(-2, 1) + 2 * (days.day >= 30))))
    states = [(message.state, message.severity) for message in predictions(run)]
    assert states == [("raised", "info"), ("escalated", "warning")]


@pytest.mark.parametrize("wearer", range(2))
def test_scores_that_follow_a_new_habit_are_noted_and_become_normal(wearer):
    rows = Fleet(1, 75, 10, faults=(Injection("exercise", 30),)).device(wearer).rows
    rows.fields["flagged"] = (rows.feature("steps") > 1_500).astype(float)
    rows.fields["score"] = expit((rows.feature("heart_rate") - 100) / 10)
    states = [(message.state, message.severity) for message in predictions(Run(rows))]
    assert states == [("raised", "info"), ("resolved", "info")]


def test_a_flag_rate_is_judged_without_scores():
    days = Days(40, every=30)
    flagged = days.rng.random(len(days.day)) < np.where(days.day < 30, 0.03, 0.25)
    (message,) = predictions(Run(scored(days, flagged=flagged)))
    assert message.evidence["statistic"] == "flag_rate"
    assert message.evidence["level"] == pytest.approx(0.25, abs=0.07)


def test_a_model_that_gives_one_score_to_everything_is_seen():
    days = Days(40, every=30)
    score = expit(np.where(days.day < 30, days.normal(-2, 1), -2))
    (message,) = predictions(Run(scored(days, score=score)))
    assert message.evidence["statistic"] == "score_spread"


def test_scores_need_not_be_chances():
    days = Days(40, every=30)
    (message,) = predictions(Run(scored(days, score=days.normal(40, 8) + 10 * (days.day >= 30))))
    assert message.evidence["baseline"] == pytest.approx(40, abs=1)


def test_panes_by_count_are_judged_too():
    days = Days(1, every=1)
    rows = scored(days, score=expit(days.normal(-2, 1) + 1.5 * (days.hour >= 14)))
    (message,) = predictions(Run(rows, windows=WindowSettings(100, 4, 20, 2)))
    assert message.severity == "warning"


@pytest.mark.parametrize("every", [60, 1_440])
def test_a_healthy_half_year_with_good_and_bad_days_is_quiet(every):
    days = Days(180, every)
    score = expit(days.normal(-2, 1) + days.rng.normal(0, 0.3, 180)[days.day.astype(int)])
    assert predictions(Run(scored(days, score=score, flagged=score > 0.3))) == []


@pytest.mark.parametrize("score", [0, 1, 0.5, 1e308, np.nan])
def test_a_score_that_never_changes_is_quiet(score):
    days = Days(20, every=60)
    assert predictions(Run(scored(days, score=np.full(len(days.day), score)))) == []


@pytest.mark.parametrize(("new_normal", "alarms"), [(True, 1), (False, 2)])
def test_a_review_accepts_the_change_or_lets_it_alarm_again(new_normal, alarms):
    days = Days(60, every=30)
    rows = scored(days, score=expit(days.normal(-2, 1) + 1.5 * (days.day >= 30)))
    run = Run(rows[days.day < 40])
    watch = run.engine.touch("w-1")
    watch.source.alarms.resolve("prediction", int(days.time[days.day < 40][-1]), "Reviewed.")
    watch.judges[-1].reviewed("prediction", new_normal)
    run.feed(rows[days.day >= 40])
    assert [message.state for message in predictions(run)].count("raised") == alarms


def test_batches_and_restarts_change_nothing():
    rows = Fleet(1, 40, 60, faults=(Injection("score_shift", 25),), scores=True).device(0).rows
    whole = engine_runs.Run(rows)
    cuts = np.random.default_rng(0).integers(len(rows), size=25).tolist()
    assert engine_runs.Run(rows, cuts).tables == whole.tables
    assert {"warming_up", "stable", "drifted"} <= {row.status for row in whole.of(ScoreLevel)}


def test_a_device_without_scores_keeps_no_history_of_them():
    run = engine_runs.Run(scored(Days(10, every=60)))
    assert not run.of(ScoreLevel)
    assert "model/history" not in run.parts
