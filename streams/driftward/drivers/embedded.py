"""The driver for `replay` and the demo: rows through the engine, straight into the database."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import nullcontext
from functools import cache
from itertools import filterfalse

import sqlalchemy as sa

from driftward.config.common import Kind
from driftward.engine import Engine, Outcome
from driftward.events.refusals import WRONG_CLOCK_DETAIL, Reason
from driftward.events.rows import Rows
from driftward.monitors.judge import Monitor
from driftward.records.alarms import AlarmEvent
from driftward.records.cases import Label
from driftward.records.pipeline import MonitorRow
from driftward.store import rows, state
from driftward.store.barring import DETAIL, Bar
from driftward.store.database import Database
from driftward.store.ledger import StoreLedger

_CELLS_PER_COMMIT = 4_000_000
_SOURCES_PER_COMMIT = 200

Chunk = tuple[str, str, Rows]  # monitor, source, events


class EmbeddedRun:
    """Keeps nothing between commits, so its memory does not grow with the input."""

    def __init__(self, database: Database, monitor_named: Callable[[str], Monitor]) -> None:
        self._database, self._monitor_named = database, cache(monitor_named)
        self._labelled: dict[str, set[str]] = defaultdict(set)
        self._bar = Bar()
        self.skipped: Counter[tuple[Reason, str]] = Counter()  # by reason and detail
        self.repeats = 0

    def add_labels(self, labels: Sequence[Label]) -> None:
        """Give all the labels before the events, so that each week's decision can use them."""
        with self._database.write() as connection:
            labels = list(filterfalse(self._bar.refresh(connection).has_label, labels))
            rows.write(connection, labels)
        for label in labels:
            self._labelled[label.kind].add(label.source_id)

    def feed(self, chunks: Iterable[Chunk]) -> Iterator[AlarmEvent]:
        """Yields each alarm message once it is committed. Run it to its end."""
        for name, batch in _batches(chunks):
            monitor = self._monitor_named(name)
            self._labelled[monitor.settings.kind] -= batch.keys()
            with self._database.write() as connection:
                self._bar.refresh(connection)
                admitted = dict(self._without_erased(monitor.settings.kind, batch))
                alarms = apply(connection, monitor, admitted, self._count)
            yield from alarms

    def refresh_labelled(self, monitor_names: Iterable[str]) -> None:
        """Bring up to date the sources that got labels and no events."""
        with self._database.read() as connection:
            kinds = {row.monitor: row.kind for row in rows.fetch(connection, MonitorRow)}
        for name in monitor_names:
            if source_ids := self._labelled.get(kinds.get(name, "")):
                monitor = self._monitor_named(name)
                with self._database.write() as connection:
                    refresh(connection, monitor, source_ids)

    def _without_erased(
        self, kind: Kind, batch: Mapping[str, Sequence[Rows]]
    ) -> Iterator[tuple[str, list[Rows]]]:
        for source_id, pieces in batch.items():
            kept = []
            for piece in () if self._bar.has_source(kind, source_id) else pieces:
                erased = self._bar.subjects_among(kind, source_id, piece)
                kept.append(piece[~erased] if erased.any() else piece)
            if left_out := sum(map(len, pieces)) - sum(map(len, kept)):
                self.skipped[Reason.ERASED, DETAIL] += left_out
            if kept:
                yield source_id, kept

    def _count(self, outcome: Outcome) -> None:
        self.repeats += outcome.repeats
        by_event = {refusal.position: refusal for refusal in outcome.refusals}
        self.skipped.update((refusal.reason, refusal.detail) for refusal in by_event.values())
        if outcome.wrong_clock:
            self.skipped[Reason.WRONG_CLOCK, WRONG_CLOCK_DETAIL] += len(outcome.wrong_clock)


def apply(
    connection: sa.Connection,
    monitor: Monitor,
    batch: Mapping[str, Sequence[Rows]],
    on_outcome: Callable[[Outcome], None] = lambda _: None,
) -> list[AlarmEvent]:
    """Load these sources, give them their rows, and save them, in the caller's transaction."""
    ledger = StoreLedger(lambda: nullcontext(connection))
    engine = Engine(monitor, ledger)
    owners = state.adopt(connection, monitor.name, dict.fromkeys(batch))
    for source_id, parts in state.load_parts(connection, monitor.name, owners).items():
        if parts or batch[source_id]:
            engine.restore(source_id, parts)
            engine.touch(source_id)
            for piece in batch[source_id]:
                on_outcome(engine.absorb(source_id, piece))
    changes = engine.settle()
    changes.records += ledger.take_unsaved()
    state.save(connection, owners.values(), engine.flush(), changes, publish=False)
    return changes.alarms


def refresh(connection: sa.Connection, monitor: Monitor, source_ids: Iterable[str]) -> None:
    """Write the partial rows of these sources again, where they are known, for new labels."""
    known = state.find_owners(connection, monitor.name, list(source_ids))
    apply(connection, monitor, dict.fromkeys(known, ()))


def _batches(chunks: Iterable[Chunk]) -> Iterator[tuple[str, dict[str, list[Rows]]]]:
    current, cells = "", 0
    batch: dict[str, list[Rows]] = defaultdict(list)
    for monitor, source_id, events in chunks:
        is_full = cells >= _CELLS_PER_COMMIT or len(batch) >= _SOURCES_PER_COMMIT
        if batch and (is_full or monitor != current):
            yield current, batch
            batch, cells = defaultdict(list), 0
        current = monitor
        batch[source_id].append(events)
        cells += len(events) + events.values.size + sum(f.size for f in events.fields.values())
    if batch:
        yield current, batch
