"""What is watched, warming up, rejected or behind."""

from datetime import UTC, datetime

import msgspec
import sqlalchemy as sa

from driftward.events.refusals import FIXES, Reason
from driftward.records.alarms import Alarm
from driftward.records.cases import Label, Prediction, Scan
from driftward.records.drift import SourceStatus
from driftward.records.pipeline import MonitorRow, Offset, Outgoing, Parked, Reject
from driftward.store import rows
from driftward.store.ledger import label_matches
from driftward.store.schema import table

_EXAMPLES = 5
_SECONDS_UNTIL_UNATTENDED = 30


class MonitorStatus(msgspec.Struct):
    monitor: str
    kind: str
    sources: int
    events: int
    repeats: int
    latest: datetime | None
    warming_up: int
    nearest_to_ready: list[SourceStatus]
    unconfirmed: int
    open_alarms: dict[str, int]  # by severity
    learns_by_time: bool  # so `--preset quick` would shorten its warm-up


class RejectCount(msgspec.Struct):
    reason: Reason
    count: int
    latest: Reject
    fix: str


class TopicStatus(msgspec.Struct):
    topic: str
    behind: int  # as of `seconds_since_heard` ago
    seconds_since_heard: float  # from the worker of its most neglected partition

    @property
    def is_unattended(self) -> bool:
        return self.seconds_since_heard > _SECONDS_UNTIL_UNATTENDED


class Status(msgspec.Struct):
    monitors: list[MonitorStatus]
    topics: list[TopicStatus]
    rejects: list[RejectCount]
    labels: int | None
    unmatched_labels: int | None
    unsent_alarms: int
    parked_batches: int


def read_status(connection: sa.Connection, *, count_labels: bool = True) -> Status:
    """Counting the labels takes longer as they grow."""
    labels, unmatched = _label_counts(connection) if count_labels else (None, None)
    return Status(
        monitors=monitor_statuses(connection),
        topics=topic_statuses(connection),
        rejects=_rejects(connection),
        labels=labels,
        unmatched_labels=unmatched,
        unsent_alarms=_count(connection, table(Outgoing)),
        parked_batches=_count(connection, table(Parked)),
    )


def monitor_statuses(connection: sa.Connection) -> list[MonitorStatus]:
    monitors = rows.fetch(connection, MonitorRow, rows.select(MonitorRow).order_by("monitor"))
    return [_monitor(connection, row) for row in monitors]


def _monitor(connection: sa.Connection, row: MonitorRow) -> MonitorStatus:
    sources, alarms = table(SourceStatus).c, table(Alarm).c
    is_warming = sources.warmup_done < sources.warmup_needed
    count, events, repeats, latest, warming, unconfirmed = connection.execute(
        sa.select(
            sa.func.count(),
            sa.func.sum(sources.events),
            sa.func.sum(sources.repeats),
            sa.func.max(sources.latest),
            sa.func.count().filter(is_warming),
            sa.func.count(sources.unconfirmed),
        ).where(sources.monitor == row.monitor)
    ).one()
    nearest = rows.select(SourceStatus, monitor=row.monitor).where(is_warming)
    nearest = nearest.order_by(sources.warmup_done.desc(), sources.source_id).limit(_EXAMPLES)
    by_severity = (
        sa.select(alarms.severity, sa.func.count())
        .where(alarms.monitor == row.monitor, alarms.state != "resolved")
        .group_by(alarms.severity)
    )
    return MonitorStatus(
        monitor=row.monitor,
        kind=row.kind,
        sources=count,
        events=int(events or 0),
        repeats=int(repeats or 0),
        latest=latest,
        warming_up=warming,
        nearest_to_ready=rows.fetch(connection, SourceStatus, nearest),
        unconfirmed=unconfirmed,
        open_alarms=dict(connection.execute(by_severity).all()),
        learns_by_time=_learns_by_time(row),
    )


def _learns_by_time(row: MonitorRow) -> bool:
    if row.kind == "scan" or row.settings["reference"]:
        return False
    return not isinstance(row.settings["windows"]["pane"], int)


def topic_statuses(connection: sa.Connection) -> list[TopicStatus]:
    offsets, now = table(Offset).c, datetime.now(UTC)
    behind = sa.func.sum(offsets.end_offset - offsets.next_offset)
    query = sa.select(offsets.topic, behind, sa.func.min(offsets.updated_at))
    return [
        TopicStatus(topic, max(int(lag), 0), round((now - heard).total_seconds(), 1))
        for topic, lag, heard in connection.execute(query.group_by("topic").order_by("topic"))
    ]


def _label_counts(connection: sa.Connection) -> tuple[int, int]:
    labels, monitors = table(Label).c, sa.select(table(MonitorRow).c.monitor)
    cases = unmatched = sa.select(labels.kind, labels.source_id, labels.case_id).distinct()
    for record in Scan, Prediction:
        by_key = table(record).c.monitor.in_(monitors)  # Always true, but lets SQLite use the key.
        unmatched = unmatched.where(~sa.exists().where(by_key, label_matches(record)))
    return _count(connection, cases.subquery()), _count(connection, unmatched.subquery())


def _rejects(connection: sa.Connection) -> list[RejectCount]:
    rejects = table(Reject).c
    counts = sa.select(rejects.reason, sa.func.count()).group_by("reason").order_by("reason")
    found = []
    for reason, count in connection.execute(counts).all():
        newest = rows.select(Reject, reason=reason).order_by(rejects.rejected_at.desc()).limit(1)
        (latest,) = rows.fetch(connection, Reject, newest)
        found.append(RejectCount(Reason(reason), count, latest, FIXES[Reason(reason)]))
    return found


def _count(connection: sa.Connection, source: sa.FromClause) -> int:
    return connection.scalar(sa.select(sa.func.count()).select_from(source)) or 0
