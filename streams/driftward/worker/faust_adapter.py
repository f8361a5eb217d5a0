"""With `fetching`, every use of Faust's and aiokafka's private names. Both are pinned.

Faust spends about 100 µs on each event, so each whole fetch of a partition is one event. And since
offsets live in the database, Faust neither seeks nor commits: a partition is read only once the
pipeline has said from where.
"""

import asyncio
import itertools
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from typing import Any

import faust
from aiokafka import TopicPartition
from aiokafka.consumer.fetcher import READ_COMMITTED
from aiokafka.errors import KafkaError, OffsetOutOfRangeError
from faust.transport.drivers import aiokafka as driver
from faust.types import TP
from faust.types.tuples import ConsumerMessage

from driftward.worker.batches import Batch, Partition
from driftward.worker.fetching import fetch_whole_batches

_SECONDS_BETWEEN_EMPTY_BATCHES = 0.25
# A record ends a fetch's wait at once, but every other request to that broker waits with it.
_BUSY_FETCH_MS, _IDLE_FETCH_MS = 25, 100


class BatchSchema(faust.Schema[None, Batch]):
    def loads_key(self, app: Any, message: Any, **_: Any) -> None:
        return None

    def loads_value(self, app: Any, message: Any, **_: Any) -> Any:
        return message.value


class _Thread(driver.AIOKafkaConsumerThread):
    """Runs aiokafka, heartbeats included, apart from the loop that the engine keeps busy."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.positions: dict[Partition, int] = {}  # where each partition's next batch starts
        self.paused: frozenset[str] = frozenset()  # topics
        self.on_out_of_range: Callable[[], None] = lambda: None
        self._last_empty_batches = 0.0

    def _create_worker_consumer(self, transport: Any) -> Any:
        consumer = super()._create_worker_consumer(transport)
        consumer._isolation_level = "read_committed"
        consumer._fetch_max_wait_ms = _BUSY_FETCH_MS
        return consumer

    async def on_start(self) -> None:
        await super().on_start()
        assert self._ensure_consumer()._fetcher._isolation_level == READ_COMMITTED

    async def on_partitions_revoked(self, revoked: set[TP]) -> None:
        self.positions.clear()
        await super().on_partitions_revoked(revoked)

    async def read_from(self, offsets: Mapping[Partition, int | None]) -> None:
        consumer = self._ensure_consumer()
        for partition, offset in offsets.items():
            self.positions.pop(partition, None)
            if offset is not None and partition in consumer.assignment():
                consumer.seek(TopicPartition(*partition), offset)
                self.positions[partition] = offset

    async def _fetch_records(
        self, consumer: Any, active_partitions: Any, timeout: Any = None, max_records: Any = None
    ) -> Any:
        wanted = {TP(*each) for each in self.positions if each[0] not in self.paused}
        wanted &= active_partitions
        fetched: Any = {}
        if not wanted or not self.consumer.flow_active:
            with consumer._subscription.fetch_context():  # Waiting is not stalling.
                await asyncio.sleep(0.05)
            return {}
        try:
            fetched = await super()._fetch_records(
                consumer, wanted, _SECONDS_BETWEEN_EMPTY_BATCHES, max_records=None
            )
        except OffsetOutOfRangeError:
            self.on_out_of_range()
            await asyncio.sleep(1)
        consumer._fetcher._fetch_max_wait_ms = _BUSY_FETCH_MS if fetched else _IDLE_FETCH_MS
        if time.monotonic() - self._last_empty_batches >= _SECONDS_BETWEEN_EMPTY_BATCHES:
            self._last_empty_batches = time.monotonic()
            fetched = dict.fromkeys(wanted, ()) | fetched
        return {TP(*batch.partition): [batch] for batch in self._batches(consumer, fetched)}

    def _batches(self, consumer: Any, fetched: Mapping[Partition, Any]) -> Iterator[Batch]:
        for partition, whole_batches in fetched.items():
            if partition in self.positions and partition in consumer.assignment():
                state = consumer._subscription.subscription.assignment.state_value(partition)
                start, self.positions[partition] = self.positions[partition], state.position
                records = itertools.chain.from_iterable(whole_batches)
                yield Batch(partition, start, state.position, records, state.lso)

    def verify_event_path(self, now: float, tp: TP) -> None:
        """Faust would warn that nothing is acknowledged. `health` watches progress instead."""


class Consumer(driver.Consumer):
    _thread: _Thread
    _batch_numbers = itertools.count()

    def _new_consumer_thread(self) -> _Thread:
        return _Thread(self, loop=self.loop, beacon=self.beacon)

    def _to_message(self, tp: TP, record: Any) -> ConsumerMessage:
        # Faust drops a message whose offset is below the last, as after a seek ours would be.
        number, generation = next(self._batch_numbers), self.app.consumer_generation_id
        return ConsumerMessage(
            *tp, number, 0.0, 0, None, None, record, None, 0, 0, tp, generation_id=generation
        )

    async def perform_seek(self) -> None:
        """See `read_from`."""

    async def read_from(self, offsets: Mapping[Partition, int | None]) -> None:
        """Start or restart reading these partitions; None stops one."""
        await self._thread.call_thread(self._thread.read_from, offsets)

    def pause_topics(self, topics: Iterable[str]) -> None:
        """These, and no others."""
        self._thread.paused = frozenset(topics)

    def on_out_of_range(self, callback: Callable[[], None]) -> None:
        self._thread.on_out_of_range = callback

    async def end_offsets(self, partitions: Iterable[Partition]) -> dict[Partition, int] | None:
        """None while the broker does not answer."""
        wanted = [TopicPartition(*partition) for partition in partitions]
        ends: dict[Partition, int] | None = await self._ask(lambda c: c.end_offsets(wanted))
        return ends

    async def mirror(self, offsets: Mapping[Partition, int]) -> None:
        """Commit to Kafka too, for lag tools. Nothing of ours reads these."""
        commits = {TopicPartition(*partition): offset for partition, offset in offsets.items()}
        await self._ask(lambda consumer: consumer.commit(commits))

    async def _ask(self, request: Callable[[Any], Any]) -> Any:
        async def attempt() -> Any:
            with suppress(KafkaError, TimeoutError):
                return await asyncio.wait_for(request(self._thread._ensure_consumer()), 2)

        return await self._thread.call_thread(attempt)


class _Transport(driver.Transport):
    Consumer = Consumer


class App(faust.App):
    consumer: Consumer

    class BootStrategy(faust.App.BootStrategy):  # type: ignore[valid-type,misc]
        enable_kafka_producer = False

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        fetch_whole_batches()

    def _new_transport(self) -> Any:
        return _Transport(self.conf.broker_consumer, self)

    def _create_directories(self) -> None:
        """We keep nothing on disk."""
