"""The worker's round: claim partitions, give due sources to the engine, and commit.

One transaction writes state, results, the outbox and the offsets, and only under the partition's
epoch. If it fails, or its fate is unknown, all that is in memory is dropped and read again.
"""

import logging
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from datetime import UTC, datetime
from itertools import chain, islice

import sqlalchemy as sa

from driftward.config.deployment import Config
from driftward.drivers.embedded import refresh
from driftward.errors import (
    FencedError,
    StateError,
    TooManyLocksError,
    UnreachableError,
    UnstorableError,
)
from driftward.monitors.judge import Monitor
from driftward.records.pipeline import Offset
from driftward.store import offsets, rows
from driftward.store.barring import Bar
from driftward.store.database import Database
from driftward.worker import metrics, parking
from driftward.worker.batches import Partition
from driftward.worker.claims import Claims, progress_of
from driftward.worker.delivery import Errand
from driftward.worker.erased import censored
from driftward.worker.homes import settle_homes
from driftward.worker.logs import log_fault
from driftward.worker.ordering import find_parked, with_releases, without_overtaking
from driftward.worker.pacing import LONG_TURN
from driftward.worker.publishing import Publisher
from driftward.worker.scheduling import due_inboxes
from driftward.worker.shards import EventShard, LabelShard, Shard
from driftward.worker.station import StaleStateError, Station, Work

log = logging.getLogger(__name__)

_MOST_ERRANDS = 1_000  # more than a round has time for
_SOURCES_PER_LOAD = 100
_FEWEST_WEEKS_TO_FILL_LOCKS = 100


class Pipeline:
    def __init__(
        self,
        config: Config,
        database: Database,
        monitors: Iterable[Monitor],
        publisher: Publisher,
        on_alarm: Callable[[], None],
    ) -> None:
        self._config, self._database = config, database
        self._publisher, self._on_alarm = publisher, on_alarm
        self._bar = Bar()
        self.stations = {
            monitor.name: Station(monitor, database, self._bar) for monitor in monitors
        }
        self.claims = Claims()
        self.shards: dict[Partition, Shard] = {}
        self.stored: dict[Partition, Offset] = {}  # of every partition, as of this round
        self._has_parked = False

    @property
    def event_shards(self) -> list[EventShard]:
        return [shard for shard in self.shards.values() if isinstance(shard, EventShard)]

    @property
    def is_idle(self) -> bool:
        """No message waits for the engine."""
        return not (self._has_parked or any(shard.inboxes for shard in self.event_shards))

    def drop_all(self) -> None:
        self.shards.clear()
        metrics.lag.clear()
        for station in self.stations.values():
            station.forget_idle(datetime.now(UTC))

    def claim(self) -> dict[Partition, int]:
        """Take up the assigned partitions that have no shard. Gives where to read each from."""
        unclaimed = self.claims.assigned - self.shards.keys()
        claimed = self.claims.claim(self._database, unclaimed) if unclaimed else []
        monitors = {self._config.topic_of(name): name for name in self.stations}
        for offset in claimed:
            shard: Shard = LabelShard(offset)
            if name := monitors.get(offset.topic):
                shard = EventShard(offset, name, self.stations[name].decoder)
            self.shards[shard.partition] = shard
        return {(offset.topic, offset.partition): offset.next_offset for offset in claimed}

    def store_labels(self) -> None:
        shards = [shard for shard in self.shards.values() if isinstance(shard, LabelShard)]
        if not any(shard.position > shard.stored.next_offset for shard in shards):
            return
        labels = [label for shard in shards for label in shard.labels]

        def write(connection: sa.Connection) -> None:
            rows.write(connection, (each for each in labels if not self._bar.has_label(each)))

        def write_and_refresh(connection: sa.Connection) -> None:
            write(connection)
            for _, station in sorted(self.stations.items()):
                kind = station.monitor.settings.kind
                if sources := {label.source_id for label in labels if label.kind == kind}:
                    refresh(connection, station.monitor, sources)

        try:
            self._commit(shards, {}, write_and_refresh)
        except (UnreachableError, FencedError, StateError):
            raise
        except Exception as error:  # All events wait for the labels, and these rows need not.
            log_fault("Refreshing the running weeks of labelled sources failed", error)
            self._commit(shards, {}, write)
        for shard in shards:
            shard.labels.clear()

    def errands(self, now: float, *, everything: bool) -> list[Errand]:
        """What is due, the most urgent first."""
        with self._database.read() as connection:
            self._bar.refresh(connection)
            self.stored = offsets.by_partition(rows.fetch(connection, Offset))
            parked = find_parked(connection, self.event_shards)
        self._has_parked = bool(parked)
        self.settle_homes()
        engines = {name: station.engine for name, station in self.stations.items()}
        due = due_inboxes(self.event_shards, engines, now, everything=everything)
        errands = with_releases(due, parked)
        ready = without_overtaking(errands, parked, self.event_shards, self.stored, engines, now)
        return list(islice(ready, _MOST_ERRANDS))

    def run(self, errands: list[Errand], seconds: float) -> int:
        """Work on these for about so long, and commit. Says how many were left."""
        works, done = self._work_on(errands, seconds)
        try:
            self._store_together_or_apart(works)
        except StaleStateError:
            return len(errands)
        return len(errands) - done

    def _work_on(self, errands: list[Errand], seconds: float) -> tuple[dict[str, Work], int]:
        began, works, done = time.monotonic(), defaultdict[str, Work](Work), 0
        for errand in errands:
            # Alarms that share one commit are all out sooner.
            allowed = max(seconds, LONG_TURN) if errand.is_likely_to_alarm else seconds
            if done and time.monotonic() - began >= allowed:
                break
            if done % _SOURCES_PER_LOAD == 0:
                self._load(errands[done : done + _SOURCES_PER_LOAD])
            self.stations[errand.shard.monitor].run(errand, works[errand.shard.monitor])
            done += 1
        return dict(sorted(works.items())), done

    def _store_together_or_apart(self, works: Mapping[str, Work]) -> None:
        """The database does not say whose rows it refuses, so then each source tries alone."""
        try:
            self._store(works)
        except UnstorableError:
            self._store({})  # If even this fails, no source is to blame.
            for errand in chain.from_iterable(work.errands for work in works.values()):
                self._run_alone(errand)

    def _run_alone(self, errand: Errand) -> None:
        works, _ = self._work_on([errand], 0)
        try:
            self._store(works)
        except UnstorableError as error:
            weeks = works[errand.shard.monitor].weeks
            if isinstance(error, TooManyLocksError) and weeks < _FEWEST_WEEKS_TO_FILL_LOCKS:
                raise  # Others hold them, which passes like an outage.
            log.error("%s. That source's messages are rejected.", error)
            self._store(self._work_on([replace(errand, fault=str(error))], 0)[0])

    def _load(self, errands: list[Errand]) -> None:
        for name in {errand.shard.monitor for errand in errands}:
            self.stations[name].load([each for each in errands if each.shard.monitor == name])

    def _store(self, works: Mapping[str, Work]) -> None:
        parked = [
            parking.park(shard, source_id, self.stations[shard.monitor].homes.get(source_id) or 0)
            for shard in self.event_shards
            for source_id in shard.strays
        ]

        def write(connection: sa.Connection) -> None:
            for name, work in works.items():
                self.stations[name].store(connection, work)
            kept = (
                row for row in parked if not self.stations[row.monitor].is_erased(row.source_id)
            )
            rows.write(connection, kept)

        labelless = [s for s in self.shards.values() if not getattr(s, "labels", None)]
        try:
            self._commit(labelless, works, write)
        except (StaleStateError, UnstorableError):
            for name, work in works.items():
                self.stations[name].forget(work.owners)
            raise
        for shard in self.event_shards:
            shard.strays.clear()
        for name, work in works.items():
            self.stations[name].stored(work)
            metrics.events.labels(name).inc(work.events)
            if work.changes.alarms:
                self._on_alarm()

    def _commit(
        self,
        shards: Iterable[Shard],
        works: Mapping[str, Work],
        write: Callable[[sa.Connection], None],
    ) -> None:
        done = {errand.inbox for work in works.values() for errand in work.errands}
        progress = {shard: progress_of(shard, shard.next_offset(done)) for shard in shards}
        holders: list[Shard | Work] = [*progress, *works.values()]
        rejected = [each for holder in holders for each in holder.rejected]
        rejects = self._publisher.publish_rejects([censored(r, self._bar) for r in rejected])
        with metrics.commit_seconds.time(), self._database.write() as connection:
            offsets.advance(connection, {s.partition: offset for s, offset in progress.items()})
            self._bar.refresh(connection)
            write(connection)
            rows.write(connection, rejects)
        for shard, offset in progress.items():
            shard.stored, shard.rejected = offset, []
            metrics.lag.labels(*shard.partition).set(offset.end_offset - offset.next_offset)

    def settle_homes(self) -> None:
        """No commit may move past a message that was read since the last call."""
        for shard in self.event_shards:
            partitions = sum(topic == shard.partition[0] for topic, _ in self.stored)
            settle_homes(shard, self.stations[shard.monitor], partitions)
