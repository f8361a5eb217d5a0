"""Reading an alarm's dossier from the database."""

from datetime import UTC, datetime, time
from typing import TypeVar
from zoneinfo import ZoneInfo

import sqlalchemy as sa

from driftward.records.alarms import Alarm
from driftward.records.base import Record
from driftward.records.cases import Scan
from driftward.records.clinic import WeeklyPerformance
from driftward.records.drift import CohortChange, SourceStatus, WeeklyDrift
from driftward.records.model import ScoreLevel, WeeklyCalibration
from driftward.records.wearable import DailyLevel
from driftward.reports.dossier import WEEK, Dossier, ScanGroup
from driftward.store import rows
from driftward.store.alarms import messages_of
from driftward.store.incidents import incident_of, linked_alarms
from driftward.store.monitors import stored_settings
from driftward.store.reviews import find_alarm
from driftward.store.schema import table

R = TypeVar("R", bound=Record)

_BEFORE, _AFTER = 12 * WEEK, 12 * WEEK  # the history shown, around the onset and the last message
_SCANS_BEFORE = 8 * WEEK


def read_dossier(connection: sa.Connection, alarm: Alarm) -> Dossier:
    settings = stored_settings(connection).get(alarm.monitor)
    dossier = Dossier(
        alarm,
        settings.kind if settings else None,
        settings.timezone if settings else "UTC",
        messages_of(connection, alarm.alarm_id),
    )
    own = {"monitor": alarm.monitor, "source_id": alarm.source_id}
    # A clinic's onset is found by going back through its weeks, however far that is.
    every_week = rows.select(WeeklyPerformance, **own).order_by("week")
    dossier.performance = rows.fetch(connection, WeeklyPerformance, every_week)
    days = dossier.start - _BEFORE, dossier.day_of(alarm.changed_at) + _AFTER

    def history(kind: type[R], column: str, *where: sa.ColumnElement[bool]) -> list[R]:
        span = [datetime.combine(day, time(), UTC) for day in days] if column == "time" else days
        query = rows.select(kind, **own).where(table(kind).c[column].between(*span), *where)
        return rows.fetch(connection, kind, query.order_by(column))

    dossier.weeks = history(WeeklyDrift, "week")
    dossier.performance = [row for row in dossier.performance if days[0] <= row.week <= days[1]]
    dossier.days = history(DailyLevel, "day", table(DailyLevel).c.feature.in_(dossier.features))
    if alarm.kind == "prediction_drift":
        dossier.scores = history(ScoreLevel, "time")
    if alarm.kind == "calibration_drift":
        dossier.calibration = history(WeeklyCalibration, "week")
    if dossier.kind == "scan":
        dossier.scan_groups = _scan_groups(connection, dossier)
    else:
        changes = rows.select(CohortChange, **own).order_by("time")
        dossier.cohorts = rows.fetch(connection, CohortChange, changes)
    dossier.sources, dossier.sources_alike = _company(connection, alarm)
    dossier.members = [each.raised_at for each in linked_alarms(connection, alarm.alarm_id)]
    if incident_id := incident_of(connection, alarm.alarm_id):
        dossier.part_of = find_alarm(connection, incident_id)
    return dossier


def _scan_groups(connection: sa.Connection, dossier: Dossier) -> list[ScanGroup]:
    """A clinic's cohort fields belong to each scan, so it is their mix that can change."""
    alarm, scans = dossier.alarm, table(Scan).c
    onset = datetime.combine(dossier.start, time(), ZoneInfo(dossier.timezone))
    since_onset = (scans.time >= onset).label("since_onset")
    query = (
        sa.select(scans.cohort, scans.model_version, since_onset, sa.func.count())
        .filter_by(monitor=alarm.monitor, source_id=alarm.source_id)
        .where(scans.time.between(onset - _SCANS_BEFORE, alarm.raised_at + WEEK))
        .group_by(scans.cohort, scans.model_version, since_onset)
    )
    return [
        ScanGroup(cohort | ({"model_version": version} if version else {}), is_since, count)
        for cohort, version, is_since, count in connection.execute(query)
    ]


def _company(connection: sa.Connection, alarm: Alarm) -> tuple[int, int]:
    alarms = table(Alarm).c
    watched = sa.select(sa.func.count()).where(table(SourceStatus).c.monitor == alarm.monitor)
    alike = sa.select(sa.func.count(alarms.source_id.distinct())).where(
        alarms.monitor == alarm.monitor,
        alarms.rule == alarm.rule,
        alarms.source_id != alarm.source_id,
        alarms.raised_at.between(alarm.raised_at - WEEK, alarm.raised_at + WEEK),
    )
    return connection.scalar(watched) or 0, connection.scalar(alike) or 0
