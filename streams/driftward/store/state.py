"""Sources' stored state, and the guard that keeps two writers from crossing.

Whoever changes a source first locks its row in `owners`, and draws a new `revision` there. So a
review or a reset applies at once, with or without a worker, and a worker that holds an older
revision in memory finds out before it commits.
"""

import secrets
from collections.abc import Collection, Iterable, Mapping
from datetime import UTC, datetime

import msgspec
import sqlalchemy as sa

from driftward.engine.changes import Changes
from driftward.records.alarms import AlarmEvent
from driftward.records.pipeline import Outgoing, Owner, StatePart
from driftward.store import rows
from driftward.store.schema import table


def new_revision() -> int:
    return secrets.randbits(62)


def find_owners(
    connection: sa.Connection, monitor: str, source_ids: Collection[str], *, lock: bool = False
) -> dict[str, Owner]:
    query = _of_sources(connection, Owner, monitor, source_ids)
    if lock:
        query = query.order_by(table(Owner).c.source_id).with_for_update()
    return {owner.source_id: owner for owner in rows.fetch(connection, Owner, query)}


def adopt(
    connection: sa.Connection, monitor: str, partitions: Mapping[str, int | None]
) -> dict[str, Owner]:
    """Lock these sources. One that has no partition yet gets the one proposed for it."""
    proposed = [
        Owner(monitor, source_id, partition, 0, new_revision(), None)
        for source_id, partition in sorted(partitions.items())
    ]
    rows.write(connection, proposed, replace=False)
    owners = find_owners(connection, monitor, partitions, lock=True)
    homeless = [owner for owner in owners.values() if owner.partition is None]
    for owner in homeless:
        owner.partition = partitions[owner.source_id]
    rows.write(connection, (owner for owner in homeless if owner.partition is not None))
    return owners


def load_parts(
    connection: sa.Connection, monitor: str, source_ids: Collection[str]
) -> dict[str, dict[str, bytes]]:
    parts: dict[str, dict[str, bytes]] = {source_id: {} for source_id in source_ids}
    query = _of_sources(connection, StatePart, monitor, source_ids)
    for part in rows.fetch(connection, StatePart, query) if parts else ():
        parts[part.source_id][part.part] = part.data
    return parts


def save(
    connection: sa.Connection,
    owners: Iterable[Owner],
    state: Mapping[str, Mapping[str, bytes | None]],
    changes: Changes,
    *,
    publish: bool,
) -> None:
    """Write what the engine made of these locked sources, and give each a new revision."""
    kept, dropped = [], []
    owners = list(owners)
    for owner in owners:
        owner.revision = new_revision()
        for name, data in state.get(owner.source_id, {}).items():
            if data is None:
                dropped.append((owner.monitor, owner.source_id, name))
            else:
                kept.append(StatePart(owner.monitor, owner.source_id, name, data))
    for kind, where in changes.retractions:
        rows.delete(connection, kind, **where)
    rows.delete_keys(connection, StatePart, dropped)
    outgoing = map(_outgoing, changes.alarms) if publish else ()
    rows.write(connection, [*owners, *kept, *changes.records, *outgoing])


def _outgoing(event: AlarmEvent) -> Outgoing:
    identity = event.alarm_id, event.sequence, event.monitor, event.source_id, event.time
    return Outgoing(*identity, datetime.now(UTC), msgspec.json.encode(event).decode())


def _of_sources(
    connection: sa.Connection, kind: type[Owner | StatePart], monitor: str, ids: Collection[str]
) -> sa.Select[tuple[object, ...]]:
    wanted = rows.among(connection, [table(kind).c.source_id], [(each,) for each in ids])
    return rows.select(kind, monitor=monitor).where(wanted)
