"""Sending one webhook's deliveries. A courier has its own thread, and waits with no lock held."""

import asyncio
import logging
import time
from collections.abc import Callable
from datetime import UTC, datetime, timedelta

import httpx
import msgspec
from prometheus_client import Gauge

from driftward.config.common import micros
from driftward.config.notifications import Webhook
from driftward.notifications import queue
from driftward.notifications.signing import secret_of, signed_headers
from driftward.records.alarms import AlarmEvent
from driftward.records.notifications import Delivery
from driftward.store.alarms import find_message
from driftward.store.database import Database

log = logging.getLogger(__name__)
logging.getLogger("httpx").setLevel(logging.WARNING)  # It logs addresses, which may hold tokens.

_undelivered = Gauge(
    "driftward_webhook_undelivered", "Messages waiting for a webhook, or given up", ["webhook"]
)
_LONGEST_PAUSE = 600  # seconds
_LEASE_MARGIN = timedelta(seconds=15)


class Courier:
    def __init__(
        self,
        database: Database,
        name: str,
        webhook: Webhook,
        clock: Callable[[], datetime] = lambda: datetime.now(UTC),
    ) -> None:
        self._database, self._name, self._webhook, self._clock = database, name, webhook, clock
        self._secret = secret_of(name, webhook)
        self._is_failing = False

    def deliver_due(self) -> None:
        """Stops at the first failure, so that a struggling receiver is not pressed."""
        with self._database.read() as connection:
            backlog = queue.backlog(connection, self._name)
            has_work = backlog.waiting and queue.next_due(connection, self._name, self._clock())
        _undelivered.labels(self._name).set(backlog.waiting + backlog.given_up)
        if has_work:
            asyncio.run(self._deliver_all())

    async def _deliver_all(self) -> None:
        async with httpx.AsyncClient(timeout=None) as client:
            while claimed := self._claim():
                delivery, message = claimed
                failure = await self._post(client, message)
                self._record(delivery, failure)
                if failure:
                    return

    def _claim(self) -> tuple[Delivery, AlarmEvent] | None:
        lease = timedelta(seconds=self._webhook.timeout) + _LEASE_MARGIN
        with self._database.write() as connection:
            if delivery := queue.claim(connection, self._name, self._clock(), lease):
                if message := find_message(connection, delivery.alarm_id, delivery.sequence):
                    return delivery, message
                queue.finish(connection, delivery)  # A reset has taken its message.
        return None

    async def _post(self, client: httpx.AsyncClient, message: AlarmEvent) -> str | None:
        """Why it failed, in words that quote neither the address nor the receiver."""
        body, message_id = msgspec.json.encode(message), f"{message.alarm_id}-{message.sequence}"
        headers = signed_headers(self._secret, message_id, int(time.time()), body)
        try:
            # One deadline for it all: httpx's own apply to each read, so a trickle never ends.
            async with (
                asyncio.timeout(self._webhook.timeout),
                client.stream("POST", self._webhook.url, content=body, headers=headers) as response,
            ):
                return None if response.is_success else f"status {response.status_code}"
        except TimeoutError:
            return f"no answer within {self._webhook.timeout:g} s"
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            return type(error).__name__

    def _record(self, delivery: Delivery, failure: str | None) -> None:
        with self._database.write() as connection:
            if failure is None:
                queue.finish(connection, delivery)
            else:
                queue.postpone(connection, delivery, self._next_try(delivery), failure)
        if failure and not self._is_failing:
            log.warning("Webhook %s failed: %s. Retrying.", self._name, failure)
        elif self._is_failing and not failure:
            log.info("Webhook %s works again.", self._name)
        self._is_failing = failure is not None

    def _next_try(self, delivery: Delivery) -> datetime | None:
        now = self._clock()
        if now - delivery.queued_at < timedelta(microseconds=micros(self._webhook.retry_for)):
            return now + timedelta(seconds=min(2**delivery.attempts, _LONGEST_PAUSE))
        log.error("Gave up a message for webhook %s. See `driftward webhooks`.", self._name)
        return None
