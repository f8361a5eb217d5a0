"""When the pipeline works, and how it meets the consumer, the labels and an outage."""

import asyncio
import time
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from driftward.config.deployment import Config
from driftward.errors import FencedError, UnreachableError, UnstorableError
from driftward.worker import metrics, pacing
from driftward.worker.batches import Batch, Partition
from driftward.worker.claims import Claims
from driftward.worker.faust_adapter import Consumer
from driftward.worker.health import Health
from driftward.worker.pipeline import Pipeline
from driftward.worker.scheduling import must_stop_reading
from driftward.worker.shards import EventShard
from driftward.worker.stalling import StallWatch

_SECONDS_BETWEEN_COMMITS = 0.5  # at most
_SECONDS_UNTIL_QUIET = 0.5
_SECONDS_BETWEEN_CHORES = 2
_SECONDS_BETWEEN_SWEEPS = 300
_SECONDS_TO_CHECKPOINT = 3
_IDLE_UNTIL_UNLOADED = timedelta(minutes=15)


class _Barrier(NamedTuple):
    """The label topic's end at some moment, and how far events had been read by then."""

    label_ends: dict[Partition, int]
    positions: dict[EventShard, int]


class Rounds:
    def __init__(
        self, config: Config, pipeline: Pipeline, consumer: Consumer, health: Health
    ) -> None:
        self._config, self._pipeline = config, pipeline
        self._consumer, self._health = consumer, health
        self._turn = asyncio.Lock()
        self._news = asyncio.Event()  # since the last round began
        self._seeks: dict[Partition, int | None] = {}
        self._barrier: _Barrier | None = None
        self._stalls = StallWatch()
        self._is_quiet = False
        self._last_record = self._last_commit = self._last_chores = 0.0
        self._last_sweep = time.monotonic()
        self._stored_offsets: dict[Partition, int] = {}

    def take(self, batch: Batch) -> None:
        if shard := self._pipeline.shards.get(batch.partition):
            if not shard.take(batch, time.time()):
                self._seeks[batch.partition] = shard.position
            elif batch.end > batch.start:
                self._is_quiet, self._last_record = False, time.monotonic()
                self._news.set()
            elif time.monotonic() - self._last_record > _SECONDS_UNTIL_QUIET:
                self._is_quiet = all(s.position >= s.end for s in self._pipeline.event_shards)

    async def assigned(self, partitions: set[Partition]) -> None:
        async with self._turn:
            self._pipeline.drop_all()
            self._pipeline.claims = Claims(partitions)
            self._health.in_group = True
            self._news.set()

    async def checkpoint(self) -> None:
        """Store what a few seconds allow, and let go of every partition."""
        async with self._turn:
            self._health.in_group = False
            if self._pipeline.shards:
                await self._guarded_round(last=True)
            self._pipeline.drop_all()
            self._pipeline.claims = Claims()

    async def forever(self) -> None:
        while True:
            async with self._turn:
                self._news.clear()
                pause = await self._guarded_round(last=False)
            await asyncio.sleep(pause)
            if self._is_quiet and self._pipeline.is_idle:
                await self._rest(_SECONDS_BETWEEN_COMMITS - pause)

    async def _rest(self, seconds: float) -> None:
        """Even an idle worker commits, since others wait to hear how far it has read."""
        with suppress(TimeoutError):
            await asyncio.wait_for(self._news.wait(), seconds)

    async def _guarded_round(self, last: bool) -> float:
        """Gives the seconds until the next round."""
        try:
            pause = await self._round(last)
        except (UnreachableError, UnstorableError, FencedError) as error:
            self._health.failed("pipeline", error)
            self._seeks = dict.fromkeys(self._pipeline.shards)
            self._pipeline.drop_all()
            await self._seek()
            return 1
        self._health.works("pipeline")
        return pause

    async def _round(self, last: bool) -> float:
        pipeline = self._pipeline
        self._seeks |= pipeline.claim()
        await self._seek()
        pipeline.store_labels()
        errands = pipeline.errands(time.time(), everything=last or self._is_quiet)
        if any(each.awaits_labels for each in errands) and not await self._labels_are_stored():
            errands = []
        left, shards = 0, pipeline.event_shards
        if errands or last or time.monotonic() - self._last_commit > _SECONDS_BETWEEN_COMMITS:
            seconds = pacing.seconds_of_work(shards, time.time(), is_quiet=self._is_quiet)
            left = pipeline.run(errands, _SECONDS_TO_CHECKPOINT if last else seconds)
            self._last_commit = time.monotonic()
            self._stalls.engine_has_worked |= left < len(errands)
        for shard in shards:
            shard.take_stock()
        is_full = must_stop_reading(shards)
        self._consumer.pause_topics(shard.partition[0] for shard in shards if is_full)
        if last or time.monotonic() - self._last_chores > _SECONDS_BETWEEN_CHORES:
            await self._chores()
        return pacing.seconds_of_pause(
            shards, time.time(), is_quiet=self._is_quiet, has_more=left > 0
        )

    async def _labels_are_stored(self) -> bool:
        """A week's decision must see the labels that were sent before the event that closes it."""
        pipeline, topic = self._pipeline, self._config.labels_topic
        if self._barrier is None or not self._barrier.positions.keys() & pipeline.event_shards:
            positions = {shard: shard.position for shard in pipeline.event_shards}
            ends = await self._consumer.end_offsets(p for p in pipeline.stored if p[0] == topic)
            pipeline.settle_homes()  # Reading went on meanwhile.
            if ends is None:
                return False
            self._barrier = _Barrier(ends, positions)
        label_ends, positions = self._barrier
        if any(pipeline.stored[each].next_offset < end for each, end in label_ends.items()):
            return False
        for shard, position in positions.items():
            shard.cleared = position
        self._barrier = None
        return True

    async def _seek(self) -> None:
        if self._seeks:
            seeks, self._seeks = self._seeks, {}
            await self._consumer.read_from(seeks)

    async def _chores(self) -> None:
        self._last_chores = time.monotonic()
        pipeline = self._pipeline
        stored = {each: shard.stored.next_offset for each, shard in pipeline.shards.items()}
        previous, self._stored_offsets = self._stored_offsets, stored
        self._health.observe(
            self._stalls.stuck(pipeline.claims.assigned, pipeline.shards, time.time())
        )
        if self._last_chores - self._last_sweep > _SECONDS_BETWEEN_SWEEPS:
            self._last_sweep = self._last_chores
            for station in pipeline.stations.values():
                station.forget_idle(datetime.now(UTC) - _IDLE_UNTIL_UNLOADED)
        metrics.state_bytes.set(sum(s.engine.packed_bytes for s in pipeline.stations.values()))
        if stored != previous and stored:
            await self._consumer.mirror(stored)
