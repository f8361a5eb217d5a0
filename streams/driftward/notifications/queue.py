"""The deliveries that wait in the database, so that they outlast a worker and an outage."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime, timedelta

import msgspec
import sqlalchemy as sa

from driftward.config.notifications import Webhook
from driftward.records.alarms import AlarmEvent
from driftward.records.notifications import Delivery
from driftward.records.pipeline import Outgoing
from driftward.store import rows
from driftward.store.alarms import alarm_messages
from driftward.store.database import hold_lock
from driftward.store.schema import table


class Backlog(msgspec.Struct):
    webhook: str
    waiting: int
    given_up: int
    oldest: datetime | None  # of those that wait
    failure: str | None


def enqueue(
    connection: sa.Connection, webhooks: Mapping[str, Webhook], outgoing: Sequence[Outgoing]
) -> None:
    """A webhook that has heard of an alarm hears all that follows, whatever its kind becomes."""
    if not webhooks:
        return
    ids = [(each.alarm_id,) for each in outgoing]
    history: dict[str, list[AlarmEvent]] = defaultdict(list)
    for message in alarm_messages(
        connection, rows.among(connection, [table(AlarmEvent).c.alarm_id], ids)
    ):
        history[message.alarm_id].append(message)
    now = datetime.now(UTC)
    deliveries = [
        Delivery(name, each.alarm_id, each.sequence, each.monitor, each.source_id, now, now)
        for each in outgoing
        for name, webhook in webhooks.items()
        if any(m.sequence <= each.sequence and webhook.wants(m) for m in history[each.alarm_id])
    ]
    rows.write(connection, deliveries, replace=False)


def next_due(connection: sa.Connection, name: str, now: datetime) -> Delivery | None:
    """An alarm's messages keep their order, and no alarm waits for another."""
    own, earlier = table(Delivery).c, table(Delivery).alias().c
    is_behind = sa.exists().where(
        earlier.webhook == own.webhook,
        earlier.alarm_id == own.alarm_id,
        earlier.sequence < own.sequence,
        earlier.due_at.is_not(None),
    )
    due = rows.select(Delivery, webhook=name).where(own.due_at <= now, ~is_behind)
    return next(iter(rows.fetch(connection, Delivery, due.order_by("due_at").limit(1))), None)


def claim(connection: sa.Connection, name: str, now: datetime, lease: timedelta) -> Delivery | None:
    """Keep the next delivery from other workers for a while: this one may die with it."""
    hold_lock(connection, f"webhook {name}")
    if delivery := next_due(connection, name, now):
        delivery.attempts += 1
        _update(connection, delivery, attempts=delivery.attempts, due_at=now + lease)
    return delivery


def postpone(
    connection: sa.Connection, delivery: Delivery, due_at: datetime | None, failure: str
) -> None:
    _update(connection, delivery, due_at=due_at, failure=failure)


def finish(connection: sa.Connection, delivery: Delivery) -> None:
    rows.delete(connection, Delivery, **_key(delivery))


def retry_now(connection: sa.Connection, name: str) -> int:
    """Start afresh on all of a webhook's deliveries, those given up included."""
    now = datetime.now(UTC)
    own = sa.update(table(Delivery)).filter_by(webhook=name)
    return connection.execute(own.values(queued_at=now, due_at=now, attempts=0)).rowcount


def backlog(connection: sa.Connection, name: str) -> Backlog:
    own = table(Delivery).c
    oldest = sa.func.min(own.queued_at).filter(own.due_at.is_not(None))
    figures = sa.select(sa.func.count(), sa.func.count(own.due_at), oldest)
    total, waiting, since = connection.execute(figures.filter_by(webhook=name)).one()
    failures = sa.select(own.failure).filter_by(webhook=name).where(own.failure.is_not(None))
    failure = connection.scalar(failures.order_by(own.queued_at.desc()).limit(1))
    return Backlog(name, waiting, total - waiting, since, failure)


def _update(connection: sa.Connection, delivery: Delivery, **values: object) -> None:
    """Never an upsert, which would bring back a row that an erasure has just removed."""
    connection.execute(sa.update(table(Delivery)).filter_by(**_key(delivery)).values(**values))


def _key(delivery: Delivery) -> dict[str, object]:
    return {name: getattr(delivery, name) for name in Delivery.key}
