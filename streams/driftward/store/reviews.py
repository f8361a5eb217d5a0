"""Acknowledging, snoozing and resolving alarms, each in the caller's write transaction."""

from datetime import UTC, datetime, timedelta

import msgspec
import sqlalchemy as sa

from driftward.alarms import reviewing
from driftward.errors import NotFoundError
from driftward.monitors.cohorts.silence import SILENCE
from driftward.records.alarms import Alarm, AlarmEvent, AlarmKind
from driftward.records.reviews import Action, Review, Verdict
from driftward.stats.intervals import wilson
from driftward.store import rows, state
from driftward.store.alarms import messages_of
from driftward.store.books import stored_book
from driftward.store.database import Database
from driftward.store.incidents import linked_alarms
from driftward.store.schema import table


class PredictiveValue(msgspec.Struct):
    """Of the alarms that reviewers called right or wrong, the share that was right."""

    monitor: str
    kind: AlarmKind
    alarms: int  # reviewed or not
    right: int
    wrong: int
    unsure: int
    value: float | None  # None until there is a verdict
    low: float | None  # the 95% Wilson interval
    high: float | None


def find_alarm(connection: sa.Connection, alarm_id: str) -> Alarm:
    if reviewing.is_storable(alarm_id):
        for alarm in rows.fetch(connection, Alarm, rows.select(Alarm, alarm_id=alarm_id)):
            return alarm
    raise NotFoundError(
        f"There is no alarm {alarm_id!r}. `driftward alarms` lists them, with each id in brackets."
    )


def acknowledge(connection: sa.Connection, alarm_id: str, *, by: str, note: str = "") -> AlarmEvent:
    """Say that someone is on it. The alarm stays open, and any snooze ends."""
    return _review(connection, alarm_id, "ack", by, note)


def snooze(
    connection: sa.Connection, alarm_id: str, length: timedelta, *, by: str, note: str = ""
) -> AlarmEvent:
    """Set the alarm aside until that much clock time has passed, or until it grows worse."""
    reviewing.check_snooze(length)
    return _review(connection, alarm_id, "snooze", by, note, snooze=length)


def resolve(
    connection: sa.Connection,
    alarm_id: str,
    *,
    by: str,
    reason: str,
    verdict: Verdict = "unsure",
    new_baseline: bool = False,
) -> AlarmEvent:
    """Close the alarm. With the baseline kept, a change that goes on raises a new one.

    An incident has no baseline of its own, so its new normal is accepted for its devices.
    """
    message = _review(connection, alarm_id, "resolve", by, reason, verdict, new_baseline)
    if new_baseline:
        _accept_for_devices(connection, message, by)
    return message


def wake_snoozed(database: Database, now: datetime | None = None) -> list[AlarmEvent]:
    """Escalate each alarm whose snooze has run out. Any number of processes may do so at once."""
    now, woken = now or datetime.now(UTC), []
    alarms = table(Alarm).c
    due = rows.select(Alarm, state="acknowledged").where(alarms.snoozed_until <= now)
    with database.read() as connection:
        sleepers = rows.fetch(connection, Alarm, due)
    for seen in sleepers:
        with database.write() as connection:
            with stored_book(connection, seen.monitor, seen.source_id) as book:
                if book.open.get(seen.rule) != seen:  # Someone got there first.
                    continue
                reviewing.wake(book, seen, book.clock)
            woken.append(messages_of(connection, seen.alarm_id)[-1])
    return woken


def predictive_values(connection: sa.Connection) -> list[PredictiveValue]:
    """The observed positive predictive value of each monitor's kinds of alarm."""
    alarms, reviews = table(Alarm).c, table(Review).c
    judged = sa.and_(reviews.alarm_id == alarms.alarm_id, reviews.action == "resolve")
    verdicts = (sa.func.count().filter(reviews.verdict == v) for v in ("right", "wrong", "unsure"))
    query = (
        sa.select(alarms.monitor, alarms.kind, sa.func.count(), *verdicts)
        .outerjoin(table(Review), judged)
        .group_by(alarms.monitor, alarms.kind)
        .order_by(alarms.monitor, alarms.kind)
    )
    return [
        PredictiveValue(monitor, kind, count, right, wrong, unsure, *_share(right, right + wrong))
        for monitor, kind, count, right, wrong, unsure in connection.execute(query)
    ]


def _accept_for_devices(connection: sa.Connection, incident: AlarmEvent, by: str) -> None:
    """A critical alarm may be a wearer who is ill as well, and stays for someone to look at."""
    devices = {alarm.source_id for alarm in linked_alarms(connection, incident.alarm_id)}
    state.find_owners(connection, incident.monitor, devices, lock=True)
    reason = f"Accepted with incident {incident.alarm_id}."
    for alarm in linked_alarms(connection, incident.alarm_id):
        if alarm.state != "resolved" and alarm.severity != "critical":
            # One judgement counts once towards the predictive value: on the incident.
            _review(connection, alarm.alarm_id, "resolve", by, reason, "unsure", True)


def _share(right: int, judged: int) -> tuple[float | None, float | None, float | None]:
    return wilson(right / judged, judged, 0.95) if judged else (None, None, None)


def _review(
    connection: sa.Connection,
    alarm_id: str,
    action: Action,
    by: str,
    note: str,
    verdict: Verdict | None = None,
    new_baseline: bool = False,
    snooze: timedelta | None = None,
) -> AlarmEvent:
    alarm, now = find_alarm(connection, alarm_id), datetime.now(UTC)
    with stored_book(connection, alarm.monitor, alarm.source_id) as book:
        alarm = find_alarm(connection, alarm_id)  # It may have moved on before we had the lock.
        review = Review(
            alarm_id=alarm_id,
            sequence=alarm.sequence + 1,
            monitor=alarm.monitor,
            source_id=alarm.source_id,
            action=action,
            reviewer=by.strip(),
            note=note.strip(),
            reviewed_at=now,
            verdict=verdict,
            new_baseline=new_baseline,
            snoozed_until=now + snooze if snooze else None,
        )
        reviewing.check(review)
        if alarm.state == "resolved":
            verdicts = rows.select(Review, alarm_id=alarm_id, action="resolve")
            reviewing.check_late(review, bool(rows.fetch(connection, Review, verdicts)))
        elif action == "resolve" and alarm.rule != SILENCE:  # Silence is no reason to relearn.
            book.tell_judges(alarm.rule, new_baseline)
        reviewing.apply(book, alarm, review, book.clock)
    rows.write(connection, [review])
    return messages_of(connection, alarm_id)[-1]
