from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import pytest

from driftward.alarms.reviewing import AlreadyResolvedError
from driftward.errors import InputError, NotFoundError
from driftward.records.alarms import Alarm, AlarmEvent
from driftward.records.cohorts import IncidentAlarm
from driftward.records.drift import Baseline
from driftward.records.pipeline import Outgoing, Owner
from driftward.records.reviews import Review
from driftward.simulate.wearables import Fleet, Injection
from driftward.store import reviews, rows
from driftward.store.books import stored_book, stored_books
from driftward.times import DAY
from tests.support.alarms import MONDAY, feed, make_live, raise_alarm, stored

HOUR = timedelta(hours=1)


def take(database, step, alarm, *arguments, by="Ada", **options):
    with database.write() as connection:
        return step(connection, alarm.alarm_id, *arguments, by=by, **options)


def end_by_itself(database, alarm):
    with database.write() as connection, stored_book(connection, "wearable", "w-1") as book:
        book.resolve(alarm.rule, MONDAY + DAY, "Back to normal.")


def test_each_step_is_a_numbered_message_and_an_audit_row(database):
    alarm = raise_alarm(database)
    take(database, reviews.acknowledge, alarm, note="Looking")
    take(database, reviews.snooze, alarm, HOUR, by="Bo")
    last = take(database, reviews.resolve, alarm, reason="Strap replaced", verdict="right")

    messages = sorted((m.sequence, m.state) for m in stored(database, AlarmEvent))
    assert messages == [(1, "raised"), (2, "acknowledged"), (3, "acknowledged"), (4, "resolved")]
    steps = sorted((r.sequence, r.action, r.reviewer, r.note) for r in stored(database, Review))
    assert steps == [
        (2, "ack", "Ada", "Looking"),
        (3, "snooze", "Bo", ""),
        (4, "resolve", "Ada", "Strap replaced"),
    ]
    assert last.time == alarm.raised_at  # event time, not the reviewer's clock
    assert last.evidence["review"]["verdict"] == "right"
    (now,) = stored(database, Alarm)
    assert (now.state, now.summary, now.snoozed_until) == ("resolved", "It moved.", None)


def test_steps_go_to_the_outbox_only_where_a_worker_serves_the_database(database):
    alarm = raise_alarm(database)
    take(database, reviews.acknowledge, alarm)
    assert stored(database, Outgoing) == []
    make_live(database)
    take(database, reviews.resolve, alarm, reason="Done")
    assert [message.sequence for message in stored(database, Outgoing)] == [3]


def test_a_snooze_ends_once_and_not_before_its_time(database):
    take(database, reviews.snooze, raise_alarm(database), HOUR)
    assert reviews.wake_snoozed(database) == []
    later = datetime.now(UTC) + HOUR
    with ThreadPoolExecutor(3) as pool:
        woken = [
            m for each in pool.map(reviews.wake_snoozed, [database] * 3, [later] * 3) for m in each
        ]
    assert [(m.sequence, m.state, m.severity) for m in woken] == [(3, "escalated", "warning")]
    assert stored(database, Alarm)[0].snoozed_until is None


def test_a_graver_finding_breaks_a_snooze_and_an_equal_one_does_not(sqlite):
    take(sqlite, reviews.snooze, raise_alarm(sqlite), HOUR)
    assert raise_alarm(sqlite).snoozed_until is not None
    worse = raise_alarm(sqlite, severity="critical")
    assert (worse.state, worse.snoozed_until) == ("escalated", None)


def test_of_reviewers_who_resolve_at_once_only_one_succeeds(database):
    alarm = raise_alarm(database)
    with ThreadPoolExecutor(4) as pool:
        tries = [pool.submit(take, database, reviews.resolve, alarm, reason="x") for _ in range(4)]
    failures = [type(each.exception()) for each in tries if each.exception()]
    assert failures == [AlreadyResolvedError] * 3
    assert len(stored(database, AlarmEvent)) == 2


def test_an_alarm_that_ended_by_itself_takes_one_verdict_and_leaves_its_successor_open(sqlite):
    first = raise_alarm(sqlite)
    end_by_itself(sqlite, first)
    second = raise_alarm(sqlite, time=MONDAY + 2 * DAY)
    with pytest.raises(AlreadyResolvedError):
        take(sqlite, reviews.acknowledge, first)
    with pytest.raises(AlreadyResolvedError, match="no new normal"):
        take(sqlite, reviews.resolve, first, reason="Flu", new_baseline=True)
    assert take(sqlite, reviews.resolve, first, reason="Flu", verdict="right").sequence == 3
    with pytest.raises(AlreadyResolvedError):
        take(sqlite, reviews.resolve, first, reason="Flu", verdict="wrong")
    assert raise_alarm(sqlite, time=MONDAY + 3 * DAY).alarm_id == second.alarm_id


def test_predictive_value_counts_only_right_and_wrong(database):
    for number, verdict in enumerate(["right", "right", "right", "wrong", "unsure", None]):
        alarm = raise_alarm(database, f"w-{number}")
        take(database, reviews.acknowledge, alarm)
        if verdict:
            take(database, reviews.resolve, alarm, reason="Seen", verdict=verdict)
    raise_alarm(database, "w-9", kind="acute_change")
    with database.read() as connection:
        acute, sensor = reviews.predictive_values(connection)
    assert (acute.alarms, acute.value) == (1, None)
    assert (sensor.alarms, sensor.right, sensor.wrong, sensor.unsure) == (6, 3, 1, 1)
    assert (sensor.value, sensor.low, sensor.high) == pytest.approx((0.75, 0.301, 0.954), abs=1e-3)


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ({"reason": " "}, "needs a reason"),
        ({"reason": "x", "by": ""}, "reviewer's name"),
        ({"reason": "x" * 2001}, "2,000 characters"),
        ({"reason": "a\0b"}, "NUL"),
        ({"reason": "\udcff"}, "not text"),
        ({"reason": "x", "verdict": "maybe"}, "right, wrong, unsure"),
    ],
)
def test_a_bad_review_changes_nothing(sqlite, options, complaint):
    alarm = raise_alarm(sqlite)
    with pytest.raises(InputError, match=complaint):
        take(sqlite, reviews.resolve, alarm, **options)
    assert stored(sqlite, Alarm) == [alarm]


def test_unknown_ids_and_absurd_snoozes_are_refused(database):
    for alarm_id in "nope", "a\0", "\udcff":
        with database.write() as connection, pytest.raises(NotFoundError):
            reviews.acknowledge(connection, alarm_id, by="Ada")
    for length in timedelta(), timedelta(days=91):
        with pytest.raises(InputError, match="90 days"):
            take(database, reviews.snooze, raise_alarm(database), length)


def test_only_sources_whose_alarms_changed_get_a_new_revision(sqlite):
    for source_id in "w-1", "w-2":
        raise_alarm(sqlite, source_id)
    before = stored(sqlite, Owner)
    with (
        sqlite.write() as connection,
        stored_books(connection, "wearable", ["w-1", "w-2"]) as books,
    ):
        books["w-2"].resolve("level", MONDAY, "Over.")
    assert [owner.source_id for owner in stored(sqlite, Owner) if owner not in before] == ["w-2"]


@pytest.mark.parametrize(("new_baseline", "still_open"), [(True, "bc"), (False, "abc")])
def test_an_incidents_new_normal_closes_its_devices_alarms_but_no_critical_one(
    database, new_baseline, still_open
):
    incident = raise_alarm(database, "cohort:fw=5", kind="cohort_drift")
    members = raise_alarm(database, "a"), raise_alarm(database, "b", severity="critical")
    raise_alarm(database, "c")
    links = [IncidentAlarm(m.alarm_id, incident.alarm_id, m.monitor, m.source_id) for m in members]
    with database.write() as connection:
        rows.write(connection, links)
    take(database, reviews.resolve, incident, reason="Firmware", new_baseline=new_baseline)
    assert {a.source_id for a in stored(database, Alarm, state="raised")} == set(still_open)


def test_accepting_a_silence_leaves_the_baseline_alone(sqlite):
    events = Fleet(1, 12, every=60, late_syncs=False).device(0).rows
    feed(sqlite, "w-1", events[:-5])
    silence = raise_alarm(sqlite, rule="silence", kind="data_quality")
    take(sqlite, reviews.resolve, silence, reason="On holiday", new_baseline=True)
    feed(sqlite, "w-1", events[-5:])
    reasons = {baseline.reason for baseline in stored(sqlite, Baseline)}
    assert "learned from the first panes" in reasons
    assert not any("review" in reason for reason in reasons)


@pytest.mark.parametrize(("new_baseline", "raised_again"), [(True, 0), (False, 1)])
def test_a_lasting_change_alarms_again_unless_it_was_accepted(sqlite, new_baseline, raised_again):
    device = Fleet(1, 75, every=15, faults=(Injection("offset", 30),), late_syncs=False).device(0)
    before = device.rows.time < MONDAY + 42 * DAY
    (alarm,) = [m for m in feed(sqlite, device.id, device.rows[before]) if m.severity != "info"]
    take(sqlite, reviews.resolve, alarm, reason="New strap", new_baseline=new_baseline)
    after = feed(sqlite, device.id, device.rows[~before])
    assert sum(m.state == "raised" and m.severity != "info" for m in after) == raised_again
