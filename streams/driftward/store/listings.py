"""Searchable pages of alarms and of sources, with what needs attention first."""

from typing import Any, Generic, Literal, NamedTuple, TypeVar

import msgspec
import sqlalchemy as sa

from driftward.alarms.book import SEVERITIES
from driftward.config.common import Kind
from driftward.records.alarms import Alarm, AlarmKind, Severity
from driftward.records.base import Record
from driftward.records.cohorts import FLEET, IncidentAlarm
from driftward.records.drift import SourceStatus
from driftward.records.fleet_jobs import ArrivalHabit
from driftward.records.pipeline import MonitorRow
from driftward.store import rows
from driftward.store.schema import table

T = TypeVar("T")
R = TypeVar("R", bound=Record)
Query = TypeVar("Query", bound=sa.GenerativeSelect)
Standing = Literal["open", "resolved", "all"]


class Paging(NamedTuple):
    page: int = 1
    per_page: int = 25


class Page(msgspec.Struct, Generic[T]):
    items: list[T]
    total: int
    page: int  # from 1; a page past the end becomes the last
    per_page: int


class AlarmFilter(NamedTuple):
    state: Standing = "open"
    search: str = ""
    monitor: str | None = None
    source_id: str | None = None
    kind: AlarmKind | None = None
    severity: Severity | None = None
    incident: str | None = None  # only the device alarms that it links


class ListedSource(msgspec.Struct):
    source: SourceStatus
    open_alarms: int
    severity: Severity | None  # of the gravest of them
    silent: bool  # It has stopped sending, so it is not being watched.


def alarms_query(wanted: AlarmFilter) -> sa.Select[Any]:
    """Open, then snoozed, then resolved. Among the open: fleet incidents, the gravest, the newest.

    The many alarms of one incident follow the others of their severity, so as not to bury them.
    """
    alarms, linked = table(Alarm).c, sa.select(table(IncidentAlarm).c.alarm_id)
    equal = {name: getattr(wanted, name) for name in ("monitor", "source_id", "kind", "severity")}
    query = rows.select(Alarm, **{name: value for name, value in equal.items() if value})
    if wanted.incident:
        query = query.where(alarms.alarm_id.in_(linked.filter_by(incident_id=wanted.incident)))
    is_resolved = alarms.state == "resolved"
    if wanted.state != "all":
        query = query.where(is_resolved if wanted.state == "resolved" else ~is_resolved)
    searched = alarms.source_id, alarms.summary, alarms.kind, alarms.alarm_id, alarms.cohort
    return query.where(*_matching(wanted.search, *searched)).order_by(
        is_resolved,
        alarms.snoozed_until.is_not(None),
        ~is_resolved & (alarms.kind != "cohort_drift") & (alarms.source_id != FLEET),
        sa.case((is_resolved, 0), else_=_gravity()).desc(),
        ~is_resolved & alarms.alarm_id.in_(linked),
        alarms.raised_at.desc(),
        alarms.alarm_id,
    )


def list_alarms(connection: sa.Connection, wanted: AlarmFilter, paging: Paging) -> Page[Alarm]:
    query, alarm_id = alarms_query(wanted), table(Alarm).c.alarm_id
    total, paging = _measure(connection, query, paging)
    # The ids first, or a late page would sort every alarm's evidence along with it.
    ids = connection.scalars(_cut(query.with_only_columns(alarm_id), paging)).all()
    return Page(rows.fetch(connection, Alarm, query.where(alarm_id.in_(ids))), total, *paging)


def list_records(
    connection: sa.Connection, kind: type[R], query: sa.Select[Any], paging: Paging
) -> Page[R]:
    total, paging = _measure(connection, query, paging)
    return Page(rows.fetch(connection, kind, _cut(query, paging)), total, *paging)


def list_sources(
    connection: sa.Connection, kind: Kind | None, monitor: str | None, search: str, paging: Paging
) -> Page[ListedSource]:
    sources, alarms = table(SourceStatus).c, table(Alarm).c
    query = rows.select(SourceStatus).where(*_matching(search, sources.source_id, sources.cohort))
    if monitor:
        query = query.where(sources.monitor == monitor)
    if kind:
        query = query.where(sources.monitor.in_(monitors_in_use(connection, kind)))
    total, paging = _measure(connection, query, paging)
    figures = sa.func.count().label("alarms"), sa.func.max(_gravity()).label("gravity")
    alarming = (
        sa.select(alarms.monitor, alarms.source_id, *figures)
        .where(alarms.state != "resolved")
        .group_by(alarms.monitor, alarms.source_id)
        .subquery()
    )
    same = (alarming.c.monitor == sources.monitor) & (alarming.c.source_id == sources.source_id)
    listing: sa.Select[*tuple[Any, ...]] = (
        query.add_columns(
            alarming.c.alarms, alarming.c.gravity, is_silent(sources.monitor, sources.source_id)
        )
        .outerjoin(alarming, same)
        .order_by(alarming.c.gravity.desc().nulls_last(), sources.source_id, sources.monitor)
    )
    items = [
        ListedSource(SourceStatus(*source), n or 0, SEVERITIES[gravity] if n else None, silent)
        for *source, n, gravity, silent in connection.execute(_cut(listing, paging))
    ]
    return Page(items, total, *paging)


def is_silent(monitor: object, source_id: object) -> sa.Exists:
    """Where many fall silent at once they share one alarm, so a source may have none of its own."""
    habits = table(ArrivalHabit).c
    own = habits.monitor == monitor, habits.source_id == source_id
    return sa.exists().where(*own, habits.reported)


def monitors_in_use(connection: sa.Connection, kind: Kind) -> list[str]:
    monitors = table(MonitorRow).c
    has_sources = sa.exists().where(table(SourceStatus).c.monitor == monitors.monitor)
    query = sa.select(monitors.monitor).where(monitors.kind == kind, has_sources)
    return list(connection.scalars(query.order_by(monitors.monitor)))


def _gravity() -> sa.ColumnElement[int]:
    ranks = {severity: rank for rank, severity in enumerate(SEVERITIES)}
    return sa.case(ranks, value=table(Alarm).c.severity)


def _matching(search: str, *columns: sa.ColumnElement[Any]) -> list[sa.ColumnElement[bool]]:
    """Each word must stand in one of the columns."""
    texts = [sa.cast(column, sa.Text) for column in columns]
    return [
        sa.or_(*(text.icontains(word, autoescape=True) for text in texts))
        for word in search.split()
    ]


def _measure(
    connection: sa.Connection, query: sa.Select[Any], paging: Paging
) -> tuple[int, Paging]:
    counting = sa.select(sa.func.count()).select_from(query.order_by(None).subquery())
    total = connection.scalar(counting) or 0
    last = max(-(-total // paging.per_page), 1)
    return total, paging._replace(page=min(paging.page, last))


def _cut(query: Query, paging: Paging) -> Query:
    return query.limit(paging.per_page).offset((paging.page - 1) * paging.per_page)
