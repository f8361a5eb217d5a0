"""One monitor's engine, over whichever sources its driver gives it."""

from collections.abc import Iterable

from driftward.engine.blueprint import blueprint_of
from driftward.engine.changes import Changes
from driftward.engine.watch import Outcome, Watch
from driftward.events.rows import Rows
from driftward.monitors.judge import Monitor
from driftward.monitors.ledger import Ledger, MemoryLedger
from driftward.windows.parts import Parts


class Engine:
    """Results depend on each source's events and their order, never on how they are batched.

    >>> from driftward.config.wearable import WearableSettings
    >>> import numpy as np
    >>> engine = Engine(Monitor("wearable", WearableSettings()))
    >>> minutes = np.arange(3) * 60_000_000
    >>> engine.absorb("w-1", Rows(minutes, ("heart_rate",), np.array([[60.0, 62, 64]]))).refusals
    []
    >>> week = engine.settle().records[0]
    >>> week.n, week.mean, week.status
    (3, 62.0, 'warming_up')
    """

    def __init__(self, monitor: Monitor, ledger: Ledger | None = None) -> None:
        self.monitor = monitor
        self.ledger = ledger or MemoryLedger()
        self._blueprint = blueprint_of(monitor)
        self._changes = Changes()
        self._watches: dict[str, Watch] = {}
        self._unreported: dict[str, Watch] = {}
        self._unflushed: dict[str, Watch] = {}

    def __contains__(self, source_id: str) -> bool:
        return source_id in self._watches

    @property
    def packed_bytes(self) -> int:
        return sum(watch.source.parts.packed_bytes for watch in self._watches.values())

    def restore(self, source_id: str, parts: dict[str, bytes]) -> None:
        """Take up a source from its stored state. Without this, a source starts afresh."""
        self._watches[source_id] = Watch(
            self._blueprint, source_id, Parts(parts), self._changes, self.ledger
        )

    def forget(self, source_ids: Iterable[str]) -> None:
        for source_id in source_ids:
            for watches in self._watches, self._unreported, self._unflushed:
                watches.pop(source_id, None)

    def peek(self, source_id: str) -> Watch:
        return self._watches[source_id]

    def touch(self, source_id: str) -> Watch:
        """The source's watch, which the next `settle` and `flush` will take as changed."""
        if source_id not in self._watches:
            self.restore(source_id, {})
        watch = self._watches[source_id]
        self._unreported[source_id] = self._unflushed[source_id] = watch
        return watch

    def absorb(self, source_id: str, rows: Rows) -> Outcome:
        return self.touch(source_id).absorb(rows)

    def settle(self) -> Changes:
        """All that changed since the last call, with partial rows for the running weeks."""
        while self._unreported:
            self._unreported.popitem()[1].report()
        pending = self._changes
        changes = Changes(pending.records.copy(), pending.retractions.copy())
        pending.records.clear()
        pending.retractions.clear()
        return changes

    def flush(self) -> dict[str, dict[str, bytes | None]]:
        """The parts of state to write (None: to delete), by source. Call it after `settle`."""
        unflushed, self._unflushed = self._unflushed, {}
        return {source_id: watch.flush() for source_id, watch in unflushed.items()}
