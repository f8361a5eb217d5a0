"""The worker's round: claim partitions, give due sources to the engine, and commit.

One transaction writes state, results, the outbox and the offsets, and only under the partition's
epoch. If it fails, or its fate is unknown, all that is in memory is dropped and read again.
"""

import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from datetime import UTC, datetime
from itertools import chain, filterfalse, islice, zip_longest

import sqlalchemy as sa
from aiokafka.partitioner import murmur2

from driftward.config.deployment import Config
from driftward.drivers.embedded import refresh
from driftward.monitors.judge import Monitor
from driftward.records.pipeline import Offset
from driftward.store import offsets, rows
from driftward.store.barring import Bar
from driftward.store.database import Database
from driftward.worker import metrics, parking
from driftward.worker.batches import Partition
from driftward.worker.claims import Claims, progress_of
from driftward.worker.delivery import Errand
from driftward.worker.erased import censored, turn_away
from driftward.worker.publishing import Publisher
from driftward.worker.scheduling import due_inboxes
from driftward.worker.shards import EventShard, LabelShard, Shard
from driftward.worker.station import StaleStateError, Station, Work

_MOST_ERRANDS = 1_000  # more than a round has time for
_SOURCES_PER_LOAD = 100
_SECONDS_TO_WAIT_FOR_STRAYS = 15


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

    @property
    def event_shards(self) -> list[EventShard]:
        return [shard for shard in self.shards.values() if isinstance(shard, EventShard)]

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
        if any(shard.position > shard.stored.next_offset for shard in shards):
            labels = [label for shard in shards for label in shard.labels]

            def write(connection: sa.Connection) -> None:
                rows.write(connection, (each for each in labels if not self._bar.has_label(each)))
                for _, station in sorted(self.stations.items()):
                    kind = station.monitor.settings.kind
                    if sources := {label.source_id for label in labels if label.kind == kind}:
                        refresh(connection, station.monitor, sources)

            self._commit(shards, {}, write)
            for shard in shards:
                shard.labels.clear()

    def errands(self, now: float, *, everything: bool) -> list[Errand]:
        """What is due, the most urgent first."""
        with self._database.read() as connection:
            self._bar.refresh(connection)
            self.stored = offsets.by_partition(rows.fetch(connection, Offset))
            homes = parking.homes_with_parked(connection)
            releases = {
                shard: parking.releasable(connection, shard)
                for shard in self.event_shards
                if (shard.monitor, shard.partition[1]) in homes
            }
            unreleased = {
                shard: parking.unreleased(connection, shard, by_source)
                for shard, by_source in releases.items()
                if shard.inboxes
            }
        for shard in self.event_shards:
            self._settle_homes(shard)
        # A source's keyed messages go with its parked ones, so that neither makes the other late.
        released = [
            Errand(shard, source_id, shard.inboxes.get(source_id.encode()), release)
            for shard, by_source in releases.items()
            for source_id, release in by_source.items()
        ]
        engines = {name: station.engine for name, station in self.stations.items()}
        due = (
            Errand(shard, inbox.source_id, inbox)
            for shard, inbox in due_inboxes(self.event_shards, engines, now, everything=everything)
            if inbox.source_id not in releases.get(shard, ())
        )
        in_turn = filter(None, chain.from_iterable(zip_longest(due, released)))
        return list(islice(self._without_overtaking(in_turn, unreleased, now), _MOST_ERRANDS))

    def _without_overtaking(
        self, errands: Iterable[Errand], unreleased: Mapping[EventShard, set[str]], now: float
    ) -> Iterator[Errand]:
        """An inbox waits a while for the messages that its source sent to other partitions."""
        frontiers: dict[str, int] = {}
        for (topic, _), offset in self.stored.items():
            frontiers[topic] = min(offset.frontier, frontiers.get(topic, offset.frontier))
        astray = {(each.monitor, source) for each in self.event_shards for source in each.strays}
        for errand in errands:
            shard, source_id, inbox = errand.shard, errand.source_id, errand.inbox
            if inbox and now - inbox.since < _SECONDS_TO_WAIT_FOR_STRAYS:
                if source_id in unreleased.get(shard, ()) or (shard.monitor, source_id) in astray:
                    continue
                is_new = source_id not in self.stations[shard.monitor].engine
                if is_new and frontiers[shard.partition[0]] < inbox.sent:
                    continue
            yield errand

    def run(self, errands: list[Errand], seconds: float) -> int:
        """Work on these for about so long, and commit. Says how many were left."""
        deadline, works = time.monotonic() + seconds, defaultdict[str, Work](Work)
        done = 0
        while done < len(errands) and time.monotonic() < deadline:
            some = errands[done : done + _SOURCES_PER_LOAD]
            for name in {errand.shard.monitor for errand in some}:
                self.stations[name].load([each for each in some if each.shard.monitor == name])
            for errand in some:
                self.stations[errand.shard.monitor].run(errand, works[errand.shard.monitor])
                done += 1
                if time.monotonic() >= deadline:
                    break
        try:
            self._store(dict(sorted(works.items())))
        except StaleStateError:
            for name, work in works.items():
                self.stations[name].forget(work.owners)
            return len(errands)
        return len(errands) - done

    def _store(self, works: Mapping[str, Work]) -> None:
        for shard in self.event_shards:
            self._settle_homes(shard)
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
        self._commit(labelless, works, write)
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

    def _settle_homes(self, shard: EventShard) -> None:
        """A source belongs where its first keyed message came, or else where Kafka would put it."""
        station, (topic, here) = self.stations[shard.monitor], shard.partition
        count = sum(each[0] == topic for each in self.stored)
        station.forget_erased()
        unknown = (each for each in shard.strays if each not in station.homes)
        proposals = {each: (murmur2(each.encode()) & 0x7FFFFFFF) % count for each in unknown}
        home_of = station.homes.get
        unsettled = [each for each in shard.inboxes.values() if home_of(each.source_id) != here]
        proposals |= {each.source_id: here for each in unsettled}
        station.settle_homes(proposals)
        for source_id in filterfalse(station.homes.__contains__, proposals):
            turn_away(shard, source_id)
        for inbox in unsettled:
            if station.homes.get(inbox.source_id, here) != here:
                shard.send_away(inbox)
