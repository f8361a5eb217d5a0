"""One monitor in a worker: its engine, and the sources whose state it holds in memory."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import TypeVar

import sqlalchemy as sa
from msgspec.structs import replace

from driftward.engine import Changes, Engine
from driftward.errors import DriftwardError
from driftward.events.decoding import Decoder
from driftward.monitors.judge import Monitor
from driftward.records.drift import WeeklyDrift
from driftward.records.pipeline import Owner
from driftward.store import state
from driftward.store.barring import Bar
from driftward.store.database import Database
from driftward.store.ledger import StoreLedger
from driftward.worker.delivery import Errand, Mail, deliver
from driftward.worker.logs import log_fault
from driftward.worker.parking import store_releases
from driftward.worker.shards import Rejected

T = TypeVar("T")


class StaleStateError(Exception):
    """A review, a reset, an erasure or a label changed a source while the engine worked on it."""


@dataclass
class Work:
    """What the engine made of some errands, to be stored in one transaction."""

    errands: list[Errand] = field(default_factory=list)
    owners: dict[str, Owner] = field(default_factory=dict)
    parts: dict[str, dict[str, bytes | None]] = field(default_factory=dict)
    changes: Changes = field(default_factory=Changes)
    rejected: list[Rejected] = field(default_factory=list)
    events: int = 0

    @property
    def weeks(self) -> int:
        return len({row.week for row in self.changes.records if isinstance(row, WeeklyDrift)})


class Station:
    def __init__(self, monitor: Monitor, database: Database, bar: Bar) -> None:
        self.monitor, self._database, self._bar = monitor, database, bar
        self._last_erasure = bar.number
        self.decoder = Decoder(monitor.settings)
        self._ledger = StoreLedger(database.read)
        self.engine = Engine(monitor, self._ledger)
        self.homes: dict[str, int | None] = {}
        self._loaded: dict[str, Owner] = {}  # as each was when its state in memory was stored
        self._unopened: dict[str, dict[str, bytes]] = {}  # until its turn, so that it fails alone

    def is_erased(self, source_id: str) -> bool:
        return self._bar.has_source(self.monitor.settings.kind, source_id)

    def forget_erased(self) -> None:
        """They lose their homes here, so that sources with a home need no check."""
        if self._last_erasure != self._bar.number:
            self._last_erasure = self._bar.number
            self.forget(list(filter(self.is_erased, self._loaded)))
            self.homes = self._without_erased(self.homes)

    def settle_homes(self, proposals: Mapping[str, int]) -> None:
        """Learn these sources' partitions. A new one takes that proposed; an erased one, none."""
        unknown = {each: home for each, home in proposals.items() if each not in self.homes}
        if self._without_erased(unknown):
            with self._database.write() as connection:
                self._bar.refresh(connection)
                owners = state.adopt(connection, self.monitor.name, self._without_erased(unknown))
            self.homes |= {source_id: owner.partition for source_id, owner in owners.items()}

    def load(self, errands: Sequence[Errand]) -> None:
        """Make sure that the state in memory is the stored one."""
        name, homes = self.monitor.name, {e.source_id: e.shard.partition[1] for e in errands}
        with self._database.write() as connection:
            self._bar.refresh(connection)
            self.forget_erased()
            homes = self._without_erased(homes)
            owners = state.find_owners(connection, name, homes, lock=True)
            homed = {each for each, owner in owners.items() if owner.partition is not None}
            if homeless := {each: home for each, home in homes.items() if each not in homed}:
                owners |= state.adopt(connection, name, homeless)
            stale = [each for each, owner in owners.items() if owner != self._loaded.get(each)]
            self._unopened |= state.load_parts(connection, name, stale)
        self._loaded |= owners

    def run(self, errand: Errand, work: Work) -> None:
        source_id = errand.source_id
        if not (owner := self._loaded.get(source_id)):  # It has just been erased.
            return
        mail = Mail.of(errand, owner.next_offset)
        rejected = mail.reject_all(errand.fault) if errand.fault else self._deliver(mail, work)
        next_offset = max(owner.next_offset, errand.shard.cleared if errand.inbox else 0)
        arrived_at = datetime.now(UTC) if mail else owner.arrived_at
        work.owners[source_id] = replace(owner, next_offset=next_offset, arrived_at=arrived_at)
        work.errands.append(errand)
        work.rejected += rejected

    def _deliver(self, mail: Mail, work: Work) -> list[Rejected]:
        source_id = mail.errand.source_id
        try:
            if source_id in self._unopened:
                self.engine.restore(source_id, self._unopened.pop(source_id))
            rejected, events = deliver(mail, self.decoder, self.engine, self._bar)
            changes = self.engine.settle()
            work.parts |= self.engine.flush()
            work.changes.records += changes.records
            work.changes.records += self._ledger.take_unsaved()
            work.changes.retractions += changes.retractions
            work.events += events
        except DriftwardError:
            raise
        except Exception as error:
            log_fault("The engine failed on one source", error)  # That must not stop the fleet.
            self.forget([source_id])
            return mail.reject_all(type(error).__name__)
        return rejected

    def store(self, connection: sa.Connection, work: Work) -> None:
        stored = state.find_owners(connection, self.monitor.name, work.owners, lock=True)
        for source_id, owner in work.owners.items():
            if source_id not in stored or stored[source_id].revision != owner.revision:
                raise StaleStateError
        state.save(connection, work.owners.values(), work.parts, work.changes, publish=True)
        store_releases(connection, [each.release for each in work.errands if each.release])

    def stored(self, work: Work) -> None:
        """The transaction has committed."""
        self._loaded |= {each: owner for each, owner in work.owners.items() if each in self.engine}
        for errand in work.errands:
            if errand.inbox:
                errand.shard.finish(errand.inbox, errand.shard.cleared)

    def forget(self, source_ids: Collection[str]) -> None:
        """Drop these from memory, with anything that the engine has made and not handed over."""
        self.engine.forget(source_ids)
        self.engine.settle()
        self._ledger.take_unsaved()
        for source_id in source_ids:
            self._loaded.pop(source_id, None)
            self._unopened.pop(source_id, None)

    def forget_idle(self, since: datetime) -> None:
        loaded = self._loaded.items()
        self.forget([each for each, owner in loaded if (owner.arrived_at or since) <= since])
        self.homes.clear()

    def _without_erased(self, by_source: Mapping[str, T]) -> dict[str, T]:
        return {each: value for each, value in by_source.items() if not self.is_erased(each)}
