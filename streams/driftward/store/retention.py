"""Dropping old results. State, open alarms, baselines, decisions and erasures always stay."""

from datetime import UTC, date, datetime, timedelta

import sqlalchemy as sa

from driftward.records.alarms import Alarm, AlarmEvent
from driftward.records.base import Record
from driftward.records.cases import Label
from driftward.records.clinic import WeeklyEvidence
from driftward.records.notifications import Delivery
from driftward.records.pipeline import Outgoing, Reject
from driftward.store import rows
from driftward.store.database import Database, hold_lock
from driftward.store.schema import TABLES, table

# A chunk of `alarm_events` may hold an open alarm's messages, so those go by alarm instead.
_AGES: dict[type[Record], str] = {
    **{
        kind: kind.hypertable_on for kind in TABLES if kind.hypertable_on and kind is not AlarmEvent
    },
    Label: "time",
    WeeklyEvidence: "week",
    Reject: "rejected_at",
}
_LOCK_NOT_AVAILABLE = "55P03"


def apply_retention(database: Database, keep: timedelta, now: datetime | None = None) -> list[str]:
    """A table at a time. Gives the names of those that were too busy, and wait for next time."""
    horizon, busy = (now or datetime.now(UTC)) - keep, []
    for kind, column in _AGES.items():
        try:
            with database.write() as connection:
                hold_lock(connection, "retention")
                _drop_rows(connection, table(kind).c[column], horizon)
        except _BusyError:
            busy.append(kind.table)
    with database.write() as connection:
        hold_lock(connection, "retention")
        _drop_ended_alarms(connection, horizon)
    return busy


class _BusyError(Exception):
    """A long query holds the table."""


def _drop_rows(connection: sa.Connection, age: sa.Column[date], horizon: datetime) -> None:
    # A week is kept until its last day is old enough.
    limit = (horizon - timedelta(days=6)).date() if isinstance(age.type, sa.Date) else horizon
    if _is_hypertable(connection, age.table):
        _drop_chunks(connection, age.table, limit)
    connection.execute(sa.delete(age.table).where(age < limit))


def _drop_chunks(connection: sa.Connection, hypertable: sa.Table, limit: date) -> None:
    # Dropping needs the table to itself, and the workers would queue behind a long wait for it.
    connection.exec_driver_sql("SET LOCAL lock_timeout = '500ms'")
    drop = sa.text("SELECT drop_chunks(CAST(:name AS regclass), older_than => :limit)")
    try:
        connection.execute(drop.bindparams(name=hypertable.name, limit=limit))
    except sa.exc.DBAPIError as error:
        if getattr(error.orig, "sqlstate", None) == _LOCK_NOT_AVAILABLE:
            raise _BusyError from None
        raise


def _is_hypertable(connection: sa.Connection, stored: sa.Table) -> bool:
    if connection.dialect.name != "postgresql":
        return False
    catalog = "timescaledb_information.hypertables"
    if connection.scalar(sa.text(f"SELECT to_regclass('{catalog}')")) is None:
        return False
    listed = f"SELECT 1 FROM {catalog} WHERE hypertable_name = :name"
    own = sa.text(f"{listed} AND hypertable_schema = current_schema()")
    return connection.scalar(own, {"name": stored.name}) is not None


def _drop_ended_alarms(connection: sa.Connection, horizon: datetime) -> None:
    """With every row that refers to one. An alarm with a message still to be sent stays."""
    alarms, deliveries = table(Alarm).c, table(Delivery).c
    ended = sa.select(alarms.alarm_id).where(
        alarms.state == "resolved",
        alarms.changed_at < horizon,
        alarms.alarm_id.not_in(sa.select(table(Outgoing).c.alarm_id)),
        alarms.alarm_id.not_in(
            sa.select(deliveries.alarm_id).where(deliveries.queued_at > horizon)
        ),
    )
    doomed = [(alarm_id,) for alarm_id in connection.scalars(ended)]
    for stored in TABLES.values():
        for column in {"alarm_id", "incident_id"}.intersection(stored.c.keys()) if doomed else ():
            theirs = rows.among(connection, [stored.c[column]], doomed)
            connection.execute(sa.delete(stored).where(theirs))
