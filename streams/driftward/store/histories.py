"""What is known of one source, and of one device in particular."""

from datetime import date, timedelta
from typing import TypeVar

import msgspec
import sqlalchemy as sa

from driftward.engine.head import read_head
from driftward.errors import NotFoundError
from driftward.records.alarms import Alarm
from driftward.records.base import Record
from driftward.records.drift import SourceStatus, WeeklyDrift
from driftward.records.wearable import DailyLevel
from driftward.stats.tables import Tables
from driftward.store import rows
from driftward.store.listings import AlarmFilter, Page, Paging, is_silent, list_alarms
from driftward.store.schema import table
from driftward.store.state import load_parts
from driftward.windows.parts import Parts
from driftward.windows.reference import ReferenceWindow

R = TypeVar("R", bound=Record)


class History(msgspec.Struct):
    source: SourceStatus
    silent: bool
    since: date  # the first week that was asked for
    has_earlier: bool
    alarms: Page[Alarm]
    drift: list[WeeklyDrift]


class Counts(msgspec.Struct):
    values: list[float]
    counts: list[int]
    categories: list[str] | None = None  # the text of each value, for a categorical feature


class Distributions(msgspec.Struct):
    """The two windows as they stand now. A reference file's readings are not stored."""

    reference: Counts
    current: Counts
    reference_is_file: bool


class DeviceHistory(msgspec.Struct):
    """`days` and `distributions` are those of `feature`."""

    history: History
    features: list[str]  # those that are judged come first
    feature: str | None
    days: list[DailyLevel]
    distributions: Distributions | None


def read_history(connection: sa.Connection, monitor: str, source_id: str, weeks: int) -> History:
    own = {"monitor": monitor, "source_id": source_id}
    found = rows.fetch(connection, SourceStatus, rows.select(SourceStatus, **own))
    if not found:
        raise NotFoundError(f"Monitor {monitor!r} has no source {source_id!r}.")
    source = found[0]
    since = weeks_before(source.week, weeks - 1)
    earlier = rows.select(WeeklyDrift, **own).where(table(WeeklyDrift).c.week < since)
    alarms = AlarmFilter("all", monitor=monitor, source_id=source_id)
    return History(
        source=source,
        silent=bool(connection.scalar(sa.select(is_silent(monitor, source_id)))),
        since=since,
        has_earlier=bool(connection.scalar(sa.select(earlier.exists()))),
        alarms=list_alarms(connection, alarms, Paging(per_page=5)),
        drift=rows_since(connection, WeeklyDrift, source, since),
    )


def weeks_before(week: date | None, weeks: int) -> date:
    latest = week or date.min
    return latest - min(timedelta(weeks=weeks), latest - date.min)


def rows_since(
    connection: sa.Connection,
    kind: type[R],
    source: SourceStatus,
    since: date,
    column: str = "week",
    **equal: object,
) -> list[R]:
    own = rows.select(kind, monitor=source.monitor, source_id=source.source_id, **equal)
    time = table(kind).c[column]
    return rows.fetch(connection, kind, own.where(time >= since).order_by(time))


def read_device(connection: sa.Connection, history: History, feature: str | None) -> DeviceHistory:
    is_context = {week.feature: week.status == "context" for week in history.drift}
    source, features = history.source, sorted(is_context, key=lambda name: (is_context[name], name))
    if feature is not None and feature not in features:
        raise NotFoundError(f"{source.source_id!r} has sent no {feature!r} in these weeks.")
    if not features:
        return DeviceHistory(history, [], None, [], None)
    feature = feature or _most_telling(history, features)
    days = rows_since(connection, DailyLevel, source, history.since, "day", feature=feature)
    distributions = _distributions(connection, source, feature)
    return DeviceHistory(history, features, feature, days, distributions)


def _most_telling(history: History, features: list[str]) -> str:
    """That of the first alarm, or else the first."""
    alarmed = [alarm.evidence.get("feature") for alarm in history.alarms.items]
    return next(str(name) for name in [*alarmed, *features] if name in features)


def _distributions(
    connection: sa.Connection, source: SourceStatus, feature: str
) -> Distributions | None:
    parts = Parts(load_parts(connection, source.monitor, [source.source_id])[source.source_id])
    head = read_head(parts)
    if head is None or feature not in head.windows.catalog.names:
        return None
    windows = head.windows
    position, texts = windows.catalog.names.index(feature), windows.catalog.categories.get(feature)

    def counts(tables: Tables) -> Counts:
        values, seen = (column.tolist() for column in tables.table(position))
        return Counts(values, seen, [texts[value] for value in values] if texts else None)

    reference = ReferenceWindow(windows.reference, parts, None, lambda *_: None)
    is_file = windows.reference.origin == "file"
    return Distributions(counts(reference.tables), counts(windows.current.total(parts)), is_file)
