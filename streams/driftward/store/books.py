"""Changing the alarms of stored sources from outside the engine, with or without a worker."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager

import sqlalchemy as sa

from driftward.alarms.book import AlarmBook
from driftward.engine.changes import Changes
from driftward.engine.head import STATE_FORMAT, Head, read_head
from driftward.records.pipeline import Offset, StatePart
from driftward.store import rows, state
from driftward.store.schema import table
from driftward.times import NEVER
from driftward.windows.catalog import Catalog
from driftward.windows.parts import Parts
from driftward.windows.source_windows import WindowsState


class StoredBook(AlarmBook):
    """`cohort` goes on the alarms that it raises. It starts as the source's own."""

    def __init__(self, monitor: str, source_id: str, parts: Parts, changes: Changes) -> None:
        self._parts = parts
        self._head = head = read_head(parts) or Head(STATE_FORMAT, WindowsState(Catalog()))
        self.cohort = head.windows.cohort.fields
        emit = changes.records.append
        super().__init__(monitor, source_id, head.alarms, emit, lambda: self.cohort)

    @property
    def clock(self) -> int:
        """The source's event time; 1970 for one that has no events."""
        return max(self._head.gate.clock, 0)

    def tell_judges(self, rule: str, new_normal: bool) -> None:
        """They hear of the review before the source's next event."""
        if self._head.gate.clock != NEVER:
            self._head.reviews.append((rule, new_normal))

    def flush(self) -> dict[str, bytes | None]:
        self._parts.put("head", self._head)
        return self._parts.flush()


@contextmanager
def stored_books(
    connection: sa.Connection, monitor: str, source_ids: Collection[str]
) -> Iterator[dict[str, StoredBook]]:
    """Lock these sources in the caller's transaction, and save those whose alarms then change."""
    owners = state.adopt(connection, monitor, dict.fromkeys(source_ids))
    heads, changes = _heads(connection, monitor, owners), Changes()
    books = {each: StoredBook(monitor, each, Parts(heads.get(each)), changes) for each in owners}
    yield books
    changed = {each: books[each].flush() for each in {m.source_id for m in changes.alarms}}
    state.save(connection, map(owners.pop, changed), changed, changes, publish=is_live(connection))


@contextmanager
def stored_book(connection: sa.Connection, monitor: str, source_id: str) -> Iterator[StoredBook]:
    with stored_books(connection, monitor, [source_id]) as books:
        yield books[source_id]


def is_live(connection: sa.Connection) -> bool:
    """Whether a worker serves this database. It then publishes for replayed sources too."""
    return connection.execute(rows.select(Offset).limit(1)).first() is not None


def _heads(
    connection: sa.Connection, monitor: str, source_ids: Collection[str]
) -> dict[str, dict[str, bytes]]:
    wanted = rows.among(connection, [table(StatePart).c.source_id], [(s,) for s in source_ids])
    query = rows.select(StatePart, monitor=monitor, part="head").where(wanted)
    return {row.source_id: {row.part: row.data} for row in rows.fetch(connection, StatePart, query)}
