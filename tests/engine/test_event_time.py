from datetime import date, datetime

import numpy as np
import pytest

from driftward import limits
from driftward.cells import ABSENT, category
from driftward.config.common import WindowSettings
from driftward.engine import Engine
from driftward.events.refusals import Reason
from driftward.events.rows import concatenate
from driftward.records.drift import SourceStatus
from driftward.times import DAY, HOUR, MINUTE, WEEK, to_micros
from tests.support.engine_runs import MONDAY, Run, readings, wearable

PER_DAY = 48


def rising(start=MONDAY):
    rates = np.random.default_rng(0).normal(62, 3, 24 * PER_DAY).round()
    rates[16 * PER_DAY :] += 10
    return readings(30 * MINUTE, start, heart_rate=rates)


def aggregates(run):
    return [(row.week, row.n, row.mean, row.p05, row.p50, row.p95) for row in run.weeks]


def with_stray(rows, position, time):
    return concatenate([rows[:position], readings(time=[time], heart_rate=[60]), rows[position:]])


def test_a_watch_that_syncs_three_days_at_once_is_like_one_that_streams():
    rows = rising()

    streamed, synced = (
        Run(rows, range(0, len(rows), 3)),
        Run(rows, range(0, len(rows), 3 * PER_DAY)),
    )

    assert streamed.alarms
    assert synced.tables == streamed.tables


def test_disorder_within_the_lateness_changes_no_aggregate():
    rows = rising()
    delay = np.random.default_rng(1).integers(0, 4 * DAY, len(rows))

    shuffled = Run(rows[np.argsort(rows.time + delay)], range(0, len(rows), 50))

    assert shuffled.refused == []
    assert aggregates(shuffled) == aggregates(Run(rows))


def test_an_event_past_the_lateness_is_refused():
    late = rising().time[499] - 4 * DAY - 1

    run = Run(with_stray(rising(), 500, late))

    assert run.refused == [(late, Reason.TOO_LATE)]
    assert run.tables == Run(rising()).tables


def test_a_resent_event_counts_once_but_another_value_at_its_time_counts():
    run = Run(readings(heart_rate=[60, 61, np.nan], steps=[0, 0, 0]))

    run.feed(readings(steps=[0, -0.0, 0], heart_rate=[60, 61, np.nan], spo2=[ABSENT] * 3))
    run.feed(readings(heart_rate=[75], steps=[0]))

    assert run.repeats == 3
    assert [(row.feature, row.n, row.missing) for row in run.weeks] == [
        ("heart_rate", 3, 1),
        ("steps", 4, 0),
    ]


def test_the_same_id_counts_once_whatever_its_time_and_values():
    first, again = readings(heart_rate=[60, 60]), readings(start=MONDAY + DAY, heart_rate=[90, 90])
    first.fields["id"], again.fields["id"] = np.array([["a", "b"], ["b", "c"]], object)

    run = Run(first).feed(again)

    assert (run.repeats, run.weeks[0].n, run.weeks[0].mean) == (1, 3, 70)


@pytest.mark.parametrize("position", [0, 1, 500])
@pytest.mark.parametrize("ahead", [20 * DAY, 3_000 * WEEK])
def test_one_wrong_clock_closes_and_expires_nothing(position, ahead):
    rows = with_stray(rising(), position, rising().time[position] + ahead)

    run = Run(rows, [position + 1])

    assert run.wrong_clocks == 1
    assert run.tables == Run(rising()).tables


@pytest.mark.parametrize("ahead", [(900, 2_000), (2_000, 900)])
def test_wrong_clocks_that_disagree_do_not_vouch_for_each_other(ahead):
    first, second = (MONDAY + weeks * WEEK for weeks in ahead)

    run = Run(with_stray(with_stray(rising(), 505, second), 500, first), [503])

    assert run.wrong_clocks == 2
    assert run.tables == Run(rising()).tables


def test_a_longer_lateness_does_not_reopen_what_was_sealed():
    run = Run(rising())
    run.engine = Engine(wearable(lateness="20d"))
    run.engine.restore("w-1", dict(run.parts))

    run.feed(readings(time=[MONDAY + 10 * DAY], heart_rate=[60]))

    assert run.refused == [(MONDAY + 10 * DAY, Reason.TOO_LATE)]
    assert aggregates(run) == aggregates(Run(rising()))

    run.feed(readings(DAY, MONDAY + 24 * DAY, heart_rate=[60] * 10))
    run.feed(readings(time=[MONDAY + 22 * DAY + 1], heart_rate=[60]))

    assert len(run.refused) == 1
    assert sum(week.n for week in run.weeks) == 24 * PER_DAY + 11


def test_a_resent_wrong_clock_does_not_confirm_itself():
    wrong = MONDAY + 3_000 * WEEK

    run = Run(with_stray(with_stray(rising(), 500, wrong), 500, wrong))

    assert aggregates(run) == aggregates(Run(rising()))


def test_dates_shifted_into_the_future_run_normally():
    now, shifted = Run(rising()), Run(rising(MONDAY + 9_000 * WEEK))

    assert [row[1:] for row in aggregates(shifted)] == [row[1:] for row in aggregates(now)]
    assert [alarm.kind for alarm in shifted.alarms] == [alarm.kind for alarm in now.alarms] != []


def test_readings_further_apart_than_the_lateness_all_count_the_last_provisionally():
    run = Run(readings(WEEK, weight=[70, 71, 72, 73]), [1, 2, 3])

    assert [(row.mean, row.n) for row in run.weeks] == [(70, 1), (71, 1), (72, 1), (73, 1)]
    assert run.of(SourceStatus)[0].unconfirmed.date() == date(2026, 3, 23)


def test_the_running_week_has_a_partial_row():
    assert [row.partial for row in Run(rising()).weeks] == [False, False, False, True]


def test_weeks_start_on_the_local_monday_and_the_repeated_hour_stays_two():
    sunday = to_micros(datetime.fromisoformat("2026-11-01T00:00-04:00"))
    rows = readings(HOUR, sunday, heart_rate=[60] * 26)

    weeks = Run(rows, monitor=wearable(timezone="America/New_York")).weeks

    assert [(row.week, row.n) for row in weeks] == [
        (date(2026, 10, 26), 25),
        (date(2026, 11, 2), 1),
    ]


def test_state_stops_growing_once_the_windows_are_full():
    rates = np.random.default_rng(0).normal(62, 3, 200 * PER_DAY).round()
    rows = readings(30 * MINUTE, heart_rate=rates)
    run = Run(rows[: 60 * PER_DAY], range(0, 60 * PER_DAY, PER_DAY))
    full = len(run.parts)

    run.feed(rows[60 * PER_DAY :])

    assert len(run.parts) <= full + 2


@pytest.mark.parametrize(("name", "position"), [("pulse_width", 1), ("heart_rate", 0)])
def test_text_among_numbers_refuses_only_its_own_event(name, position):
    rows = readings(**{name: np.insert([60.0, 62.0], position, category("Low"))})
    rows.texts = {category("Low"): "Low"}

    run = Run(rows)

    assert run.refused == [(MONDAY + position * MINUTE, Reason.WRONG_TYPE)]
    assert run.weeks[0].mean == 61


@pytest.mark.parametrize("cuts", [(), (2, 4)])
def test_the_first_features_to_come_fill_the_limit(monkeypatch, cuts):
    monkeypatch.setattr(limits, "FEATURES_PER_SOURCE", 3)
    one_each = np.where(np.eye(5), 1.0, ABSENT)

    run = Run(readings(**dict(zip("edcba", one_each, strict=True))), cuts)

    assert [row.feature for row in run.weeks] == ["c", "d", "e"]
    assert run.refused == [(MONDAY + n * MINUTE, Reason.OVER_LIMIT) for n in (3, 4)]


def test_categories_past_the_limit_are_refused():
    texts = {category(str(n)): str(n) for n in range(limits.CATEGORIES_PER_FEATURE + 3)}
    rows = readings(note=list(texts))
    rows.texts = texts

    assert [reason for _, reason in Run(rows, [400]).refused] == [Reason.OVER_LIMIT] * 3


@pytest.mark.parametrize("pane", ["1d", 40])
@pytest.mark.parametrize("first_id_at", [None, 100, 190])
def test_resending_days_of_events_changes_nothing_even_once_a_source_sends_ids(pane, first_id_at):
    rows, monitor = rising()[: 4 * PER_DAY], wearable(windows=WindowSettings(pane=pane))
    if first_id_at:
        rows.fields["id"] = np.where(np.arange(len(rows)) == first_id_at, "a", None)
    pieces = [rows[start : start + 10] for start in range(0, len(rows), 10)]
    for piece in pieces:
        piece.fields = {name: cells for name, cells in piece.fields.items() if cells.any()}
    run = Run(monitor=monitor)

    for piece in [*pieces, *pieces]:
        run.feed(piece)

    assert run.repeats == len(rows)
    assert aggregates(run) == aggregates(Run(rows, monitor=monitor))


def test_a_source_without_ids_stores_no_fingerprints():
    assert not [name for name in Run(rising(), [500]).parts if name.startswith("seen")]


@pytest.mark.parametrize("cuts", [(), range(0, 3 * PER_DAY, 7)])
def test_a_flood_is_refused_until_its_source_reaches_another_day(monkeypatch, cuts):
    monkeypatch.setattr(limits, "CELLS_PER_DAY", 80)
    rows = readings(30 * MINUTE, heart_rate=[60] * 3 * PER_DAY, steps=[0] * 3 * PER_DAY)

    run = Run(rows, cuts)

    past_the_limit = rows.time.reshape(3, PER_DAY)[:, 40:].ravel().tolist()
    assert run.refused == [(time, Reason.OVER_LIMIT) for time in past_the_limit]
    assert [week.n for week in run.weeks] == [120, 120]


def test_an_event_dated_days_ahead_does_not_make_those_days_share_one_limit(monkeypatch):
    monkeypatch.setattr(limits, "CELLS_PER_DAY", PER_DAY + 1)

    run = Run(with_stray(rising(), 100, rising().time[100] + 3 * DAY + 1))

    assert run.refused == []
