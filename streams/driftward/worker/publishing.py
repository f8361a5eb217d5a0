"""What the worker sends: alarms from the outbox, and rejects. Each goes at least once."""

import logging
from collections.abc import Iterable, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

import msgspec
import sqlalchemy as sa
from kafka import KafkaProducer
from kafka.errors import KafkaError, MessageSizeTooLargeError

from driftward.config.deployment import Config
from driftward.errors import UnreachableError
from driftward.events.messages import RejectMessage
from driftward.events.refusals import FIXES, Reason
from driftward.kafka.connection import connect
from driftward.kafka.topics import LARGEST_REJECT
from driftward.notifications.queue import enqueue
from driftward.records.pipeline import Outgoing, Reject
from driftward.store import rows
from driftward.store.database import Database, hold_lock
from driftward.store.schema import table
from driftward.worker import metrics
from driftward.worker.shards import Rejected

log = logging.getLogger(__name__)

_SECONDS_TO_ACKNOWLEDGE = 5
_ALARMS_AT_ONCE = 1_000


class Publisher:
    def __init__(self, config: Config) -> None:
        self._config = config
        self._producer = connect(
            KafkaProducer,
            config,
            acks="all",
            max_block_ms=_SECONDS_TO_ACKNOWLEDGE * 1_000,
            max_request_size=LARGEST_REJECT,
        )
        self._reasons_logged: set[Reason] = set()

    def publish_alarms(self, database: Database) -> None:
        """One worker at a time empties the outbox, so that an alarm's messages keep their order."""
        while self._has_outgoing(database):
            with database.write() as connection:
                if not hold_lock(connection, "outbox", wait=False):
                    return
                oldest = rows.select(Outgoing).order_by("time", "sequence").limit(_ALARMS_AT_ONCE)
                outgoing = rows.fetch(connection, Outgoing, oldest)
                messages = [(each.source_id.encode(), each.message.encode()) for each in outgoing]
                self._send(self._config.alarms_topic, messages)
                enqueue(connection, self._config.webhooks, outgoing)
                rows.delete_keys(connection, Outgoing, [(o.alarm_id, o.sequence) for o in outgoing])

    def publish_rejects(self, rejected: Sequence[Rejected]) -> list[Reject]:
        """Call before the commit that moves past them. Gives the rows for that commit."""
        now = datetime.now(UTC)
        messages = [(each.key, msgspec.json.encode(_message(each, now))) for each in rejected]
        for position in self._send(self._config.rejects_topic, messages):
            each = rejected[position]
            detail = f"{each.detail} (too large for this topic: read it at its offset)"
            short = _message(each._replace(payload=None, detail=detail), now)
            self._send(self._config.rejects_topic, [(each.key, msgspec.json.encode(short))])
        for each in rejected:
            metrics.rejects.labels(each.reason).inc()
            if each.reason not in self._reasons_logged:
                self._reasons_logged.add(each.reason)
                log.warning(
                    "Rejected %s[%d] offset %d as %s: %s. %s More of this kind go to %s unlogged.",
                    *(*each.partition, each.offset, each.reason, each.detail),
                    *(FIXES[each.reason], self._config.rejects_topic),
                )
        return [Reject(*r.partition, r.offset, r.reason, r.detail, now) for r in rejected]

    def _send(self, topic: str, messages: Iterable[tuple[bytes | None, bytes]]) -> list[int]:
        """Waits until each is acknowledged. Gives the positions of those that were too large."""
        too_large: list[int] = []
        try:
            futures: dict[int, Any] = {}
            for position, (key, value) in enumerate(messages):
                try:
                    futures[position] = self._producer.send(topic, key=key, value=value)
                except MessageSizeTooLargeError:  # for the client; below, for the broker
                    too_large.append(position)
            for position, future in futures.items():
                try:
                    future.get(_SECONDS_TO_ACKNOWLEDGE)
                except MessageSizeTooLargeError:
                    too_large.append(position)
        except KafkaError as error:
            raise UnreachableError(f"Cannot send to {topic}: {error}") from None
        return too_large

    @staticmethod
    def _has_outgoing(database: Database) -> bool:
        with database.read() as connection:
            oldest = connection.scalar(sa.select(sa.func.min(table(Outgoing).c.queued_at)))
        metrics.outbox_age.set((datetime.now(UTC) - oldest).total_seconds() if oldest else 0)
        return oldest is not None


def _message(rejected: Rejected, now: datetime) -> RejectMessage:
    key = None if rejected.key is None else rejected.key.decode(errors="backslashreplace")
    origin = *rejected.partition, rejected.offset
    message = RejectMessage(rejected.reason, rejected.detail, *origin, now, key, None)
    if rejected.payload is not None:
        message.payload_base64 = rejected.payload
        with suppress(UnicodeDecodeError):
            message.payload, message.payload_base64 = rejected.payload.decode(), None
    return message
