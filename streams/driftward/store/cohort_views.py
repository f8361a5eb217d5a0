"""One cohort field's values side by side, however many it has."""

from datetime import date

import msgspec
import sqlalchemy as sa

from driftward.errors import NotFoundError
from driftward.records.alarms import Alarm
from driftward.records.cohorts import CohortIncident, WeeklyCohort
from driftward.store import rows
from driftward.store.cohorts import latest_week
from driftward.store.histories import weeks_before
from driftward.store.listings import AlarmFilter, Page, Paging, alarms_query, list_records
from driftward.store.schema import table

_TREND_WEEKS = 26


class Cohorts(msgspec.Struct):
    monitor: str
    fields: list[str]
    field: str | None
    week: date | None  # the latest in which a cohort was large enough to show
    cohorts: Page[WeeklyCohort]  # in that week, the most drifted first
    trend: list[WeeklyCohort]  # their last 26 weeks
    incidents: Page[Alarm]


def read_cohorts(
    connection: sa.Connection, monitor: str, field: str | None, paging: Paging
) -> Cohorts:
    columns, own = table(WeeklyCohort).c, rows.select(WeeklyCohort, monitor=monitor)
    newest = own.with_only_columns(sa.func.max(columns.week))
    week = latest_week(connection, monitor) or connection.scalar(newest)
    names = own.with_only_columns(columns.field).where(columns.week == week).distinct()
    fields = sorted(connection.scalars(names))
    if field is not None and field not in fields:
        raise NotFoundError(f"Monitor {monitor!r} has no figures for the cohort field {field!r}.")
    field = field or next(iter(fields), None)
    own = own.where(columns.field == field)
    worst_first = columns.drift_rate.desc().nulls_last(), columns.value
    latest = own.where(columns.week == week).order_by(*worst_first)
    cohorts = list_records(connection, WeeklyCohort, latest, paging)
    shown = columns.value.in_([each.value for each in cohorts.items if not each.suppressed])
    trend = own.where(shown, columns.week >= weeks_before(week, _TREND_WEEKS - 1))
    is_incident = table(Alarm).c.alarm_id.in_(sa.select(table(CohortIncident).c.alarm_id))
    incidents = alarms_query(AlarmFilter("all", monitor=monitor)).where(is_incident)
    return Cohorts(
        monitor=monitor,
        fields=fields,
        field=field,
        week=week,
        cohorts=cohorts,
        trend=rows.fetch(connection, WeeklyCohort, trend.order_by(columns.week, columns.value)),
        incidents=list_records(connection, Alarm, incidents, Paging(per_page=5)),
    )
