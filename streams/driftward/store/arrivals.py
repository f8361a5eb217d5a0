"""When sources were last heard, and whether the pipeline was listening."""

from collections.abc import Collection
from datetime import datetime, timedelta

import sqlalchemy as sa

from driftward.records.drift import SourceStatus
from driftward.records.fleet_jobs import ArrivalHabit
from driftward.records.pipeline import Offset, Owner
from driftward.store import rows
from driftward.store.schema import table

FRESH = timedelta(seconds=60)


def is_caught_up(connection: sa.Connection, topic: str, now: datetime) -> bool:
    """Every partition has a live worker, which has read all but the last minute of it."""
    offsets = rows.fetch(connection, Offset, rows.select(Offset, topic=topic))
    recently = now - FRESH
    return bool(offsets) and all(
        each.updated_at > recently
        and (each.read_offset >= each.end_offset or each.frontier > recently.timestamp() * 1_000)
        for each in offsets
    )


def new_arrivals(
    connection: sa.Connection, monitor: str, noted_before: float
) -> list[ArrivalHabit]:
    """The habits of sources heard since they were last noted, with `arrived_at` brought up to date.

    One that was noted lately is left for later, so a busy fleet costs few writes.
    """
    owners, habits = table(Owner).c, table(ArrivalHabit).c
    same_source = sa.and_(habits.monitor == owners.monitor, habits.source_id == owners.source_id)
    is_due = habits.heard.is_(None) | (habits.heard <= noted_before) | habits.reported
    query = (
        sa.select(owners.source_id, owners.arrived_at)
        .outerjoin(table(ArrivalHabit), same_source)
        .where(owners.monitor == monitor, owners.arrived_at.is_not(None), is_due)
        .where(habits.arrived_at.is_distinct_from(owners.arrived_at))
    )
    arrivals = dict(connection.execute(query).all())
    wanted = rows.among(connection, [habits.source_id], list(zip(arrivals)))
    known = {habit.source_id: habit for habit in find_habits(connection, monitor, wanted)}
    for source_id, time in arrivals.items():
        unknown = ArrivalHabit(monitor, source_id, time, noted_before, noted_before, [])
        known.setdefault(source_id, unknown).arrived_at = time
    return list(known.values())


def find_habits(
    connection: sa.Connection, monitor: str, *where: sa.ColumnElement[bool]
) -> list[ArrivalHabit]:
    query = rows.select(ArrivalHabit, monitor=monitor).where(*where)
    return rows.fetch(connection, ArrivalHabit, query)


def count_habits(connection: sa.Connection, monitor: str, **equal: object) -> int:
    count = sa.select(sa.func.count()).select_from(table(ArrivalHabit))
    return connection.scalar(count.filter_by(monitor=monitor, **equal)) or 0


def cohorts_of(
    connection: sa.Connection, monitor: str, source_ids: Collection[str]
) -> list[dict[str, str]]:
    sources = table(SourceStatus).c
    wanted = rows.among(connection, [sources.source_id], list(zip(source_ids)))
    query = sa.select(sources.source_id, sources.cohort).where(sources.monitor == monitor, wanted)
    known = dict(connection.execute(query).all())
    return [known.get(source_id, {}) for source_id in source_ids]
