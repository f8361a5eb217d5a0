"""Reading cohort rates, and the stored verdicts from which they are made."""

from collections import defaultdict
from collections.abc import Iterable
from datetime import date, datetime, timedelta
from functools import cache
from typing import Any

import msgspec
import sqlalchemy as sa

from driftward.monitors.cohorts.rates import DeviceWeek
from driftward.records.cohorts import WeeklyCohort
from driftward.records.drift import CohortChange, SourceStatus, Status, WeeklyDrift
from driftward.records.fleet_jobs import FleetSource
from driftward.store import rows
from driftward.store.schema import table
from driftward.times import to_micros

_JUDGED: tuple[Status, ...] = ("stable", "behavioural", "trending", "data_quality", "drifted")


def cohort_weeks(
    connection: sa.Connection, monitor: str | None = None, field: str | None = None, weeks: int = 8
) -> list[WeeklyCohort]:
    """Each monitor's latest weeks that have cohorts, by field, value and week."""
    cohorts, found = table(WeeklyCohort).c, []
    mondays = sa.select(cohorts.monitor, cohorts.week).distinct().order_by("monitor", "week")
    by_monitor = defaultdict(list)
    for name, week in connection.execute(mondays):
        by_monitor[name].append(week)
    for name in by_monitor.keys() & {monitor} if monitor else by_monitor:
        query = rows.select(WeeklyCohort, monitor=name, **({"field": field} if field else {}))
        query = query.where(cohorts.week >= by_monitor[name][-weeks:][0])
        found += rows.fetch(connection, WeeklyCohort, query.order_by("field", "value", "week"))
    return found


def latest_week(connection: sa.Connection, monitor: str) -> date | None:
    """The last in which a cohort could be judged, so that no stray clock decides it."""
    latest = sa.select(sa.func.max(table(WeeklyCohort).c.week))
    week: date | None = connection.scalar(latest.filter_by(monitor=monitor, suppressed=False))
    return week


def has_cohorts(connection: sa.Connection, monitor: str) -> bool:
    cohort = sa.cast(table(SourceStatus).c.cohort, sa.Text)
    query = rows.select(SourceStatus, monitor=monitor).where(cohort != "{}").limit(1)
    return connection.execute(query).first() is not None


def devices_of(monitor: str) -> sa.Select[Any]:
    """As a filter, it also lets SQLite find one week's rows through a key that starts by source."""
    return sa.select(table(SourceStatus).c.source_id).filter_by(monitor=monitor).correlate(None)


def clocks(connection: sa.Connection, monitor: str) -> dict[str, int]:
    sources = table(SourceStatus).c
    query = sa.select(sources.source_id, sources.latest).filter_by(monitor=monitor)
    return {
        source_id: to_micros(time) for source_id, time in connection.execute(query).all() if time
    }


def device_weeks(connection: sa.Connection, monitor: str, week: date) -> dict[str, DeviceWeek]:
    drift = table(WeeklyDrift).c
    counts = (
        sa.func.count().filter(drift.status.in_(statuses))
        for statuses in (_JUDGED, ["drifted"], ["data_quality"])
    )
    query = (
        sa.select(drift.source_id, sa.func.min(sa.cast(drift.cohort, sa.Text)), *counts)
        .where(drift.monitor == monitor, drift.week == week)
        .where(drift.source_id.in_(devices_of(monitor)))
        .group_by(drift.source_id)
    )
    decode = cache(msgspec.json.decode)
    return {
        source_id: DeviceWeek(decode(cohort), judged > 0, drifted > 0, faulty > 0)
        for source_id, cohort, judged, drifted, faulty in connection.execute(query).all()
    }


def cohort_changes(
    connection: sa.Connection, monitor: str, start: datetime, end: datetime
) -> list[CohortChange]:
    time = table(CohortChange).c.time
    query = rows.select(CohortChange, monitor=monitor).where(time >= start, time < end)
    return rows.fetch(connection, CohortChange, query.order_by(time))


def take_changed_weeks(connection: sa.Connection, monitor: str, lateness: timedelta) -> set[date]:
    """The weeks that events may have changed since the last call, which this one replaces."""
    sources, seen = table(SourceStatus).c, table(FleetSource).c
    same_source = sa.and_(seen.monitor == sources.monitor, seen.source_id == sources.source_id)
    query = (
        sa.select(sources.source_id, sources.events, sources.latest, seen.latest)
        .outerjoin(table(FleetSource), same_source)
        .where(sources.monitor == monitor, sources.latest.is_not(None))
        .where(seen.events.is_distinct_from(sources.events))
    )
    changed = connection.execute(query).all()
    rows.write(connection, (FleetSource(monitor, *now) for *now, _ in changed))
    by_first_day = defaultdict(list)
    for source_id, _, _, last_seen in changed:
        # Its week began up to six days before the oldest event that it could still accept, and
        # the monitor's date may be a day behind UTC's.
        first = (last_seen - lateness).date() - timedelta(days=7) if last_seen else date.min
        by_first_day[first].append((source_id,))
    return {
        week
        for first, source_ids in by_first_day.items()
        for week in _weeks_with_rows(connection, monitor, source_ids, first)
    }


def _weeks_with_rows(
    connection: sa.Connection, monitor: str, source_ids: list[tuple[str]], first: date
) -> Iterable[date]:
    drift = table(WeeklyDrift).c
    wanted = rows.among(connection, [drift.source_id], source_ids)
    weeks = sa.select(drift.week).where(drift.monitor == monitor, wanted, drift.week >= first)
    return connection.scalars(weeks.distinct()).all()
