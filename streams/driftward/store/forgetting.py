"""Removing a source's state and results."""

import sqlalchemy as sa

from driftward.records.cases import Label
from driftward.records.drift import SourceStatus
from driftward.records.pipeline import MonitorRow, Owner, Reject
from driftward.store import rows
from driftward.store.schema import TABLES, table
from driftward.store.state import new_revision


def reset(connection: sa.Connection, monitor: str | None, source_id: str | None) -> int:
    """Forget one source, one monitor or everything, and say how many sources that was.

    Offsets stay, so the messages already read are not read again: send them anew.
    """
    scope = {"monitor": monitor, "source_id": source_id}
    scope = {column: value for column, value in scope.items() if value is not None}
    # First, since it locks the sources and tells each worker that its copy is stale.
    connection.execute(
        sa.update(table(Owner)).filter_by(**scope).values(revision=new_revision(), arrived_at=None)
    )
    _forget_labels(connection, monitor, source_id)
    sources = rows.delete(connection, SourceStatus, **scope)
    for kind, stored in TABLES.items():
        if kind not in (Owner, Label) and {"monitor", "source_id"} <= set(stored.c.keys()):
            connection.execute(
                sa.delete(stored).filter_by(**scope).where(stored.c.source_id.is_not(None))
            )
    if not scope:
        rows.delete(connection, Reject)
    return sources


def _forget_labels(connection: sa.Connection, monitor: str | None, source_id: str | None) -> None:
    """A label that names no monitor stays while another monitor of its kind could use it."""
    labels = table(Label).c
    doomed = sa.delete(table(Label))
    if source_id is not None:
        doomed = doomed.where(labels.source_id == source_id)
    if monitor is not None:
        kinds = {row.monitor: row.kind for row in rows.fetch(connection, MonitorRow)}
        kind = kinds.pop(monitor, None)
        named = (monitor,) if kind in kinds.values() else (monitor, "")
        doomed = doomed.where(labels.kind == kind, labels.monitor.in_(named))
    connection.execute(doomed)
