"""Erasing a device, a clinic or a patient. Each takes a transaction that has the database alone."""

import re
from typing import get_args

import msgspec
import sqlalchemy as sa

from driftward.config.common import Kind
from driftward.engine.changes import Changes
from driftward.engine.subjects import forget_subject
from driftward.errors import StateError
from driftward.records.cases import Label, Scan
from driftward.records.pipeline import MonitorRow, Outgoing, Owner
from driftward.records.reviews import Review
from driftward.store import forgetting, rows, state
from driftward.store.alarms import find_message
from driftward.store.barring import Bar, Name
from driftward.store.database import Database
from driftward.store.schema import table


def kinds_of(connection: sa.Connection, source_id: str) -> set[Kind]:
    """The kinds of source that have this id, an erased one included: erasing can be repeated."""
    owners, monitors, labels = (table(kind).c for kind in (Owner, MonitorRow, Label))
    watched = sa.select(monitors.kind).where(
        monitors.monitor == owners.monitor, owners.source_id == source_id
    )
    labelled = sa.select(labels.kind).where(
        labels.kind.in_(get_args(Kind)), labels.source_id == source_id
    )
    bar = Bar().refresh(connection)
    erased = {kind for kind in get_args(Kind) if bar.has_source(kind, source_id)}
    return set(connection.scalars(sa.union(watched, labelled))) or erased


def knows_subject(connection: sa.Connection, subject_id: str, clinic: str | None) -> bool:
    scan = connection.execute(rows.select(Scan).where(_of(subject_id, clinic)).limit(1)).first()
    return scan is not None or Name("subject", subject_id, clinic) in Bar().refresh(connection)


def erase_source(connection: sa.Connection, kind: Kind, source_id: str) -> None:
    Bar().add(connection, [Name(kind, source_id)])
    for monitor in _monitors(connection, kind):
        forgetting.reset(connection, monitor, source_id)
        rows.delete(connection, Owner, monitor=monitor, source_id=source_id)
    rows.delete(connection, Label, kind=kind, source_id=source_id)
    _redact_notes(connection, source_id)


def erase_subject(connection: sa.Connection, subject_id: str, clinic: str | None) -> int:
    """At one clinic or at all. Says how many scans went."""
    scans = rows.fetch(connection, Scan, rows.select(Scan).where(_of(subject_id, clinic)))
    cases = [Name("case", scan.scan_id, scan.source_id) for scan in scans]
    Bar().add(connection, [Name("subject", subject_id, clinic), *cases])
    labels = table(Label).c
    of_cases = [(scan.source_id, scan.scan_id) for scan in scans]
    theirs = rows.among(connection, [labels.source_id, labels.case_id], of_cases)
    connection.execute(sa.delete(table(Label)).where(labels.kind == "scan", theirs))
    connection.execute(sa.delete(table(Scan)).where(_of(subject_id, clinic)))
    # Not only the clinics of those scans: retention may have dropped a scan that state still
    # holds, and a worker may have one in hand, which a new revision makes it look at again.
    for monitor in _monitors(connection, "scan"):
        scope = {} if clinic is None else {"source_id": clinic}
        for owner in rows.fetch(connection, Owner, rows.select(Owner, monitor=monitor, **scope)):
            stored = state.load_parts(connection, monitor, [owner.source_id])
            changed = {each: forget_subject(parts, subject_id) for each, parts in stored.items()}
            state.save(connection, [owner], changed, Changes(), publish=False)
    _redact_notes(connection, subject_id)
    return len(scans)


def scrub(database: Database) -> None:
    """Rewrite a SQLite file and empty its log, since both keep copies of deleted rows."""
    if database.is_postgres:
        return
    with database.read() as connection:
        connection.exec_driver_sql("VACUUM")
        is_busy = connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").scalar()
    if is_busy:
        raise StateError(
            f"The rows are erased, but another program is reading {database.name}, so old copies "
            "remain in the file. Close that program, and run this command again."
        )


def _of(subject_id: str, clinic: str | None) -> sa.ColumnElement[bool]:
    scans = table(Scan).c
    theirs = scans.subject_id == subject_id
    if clinic is None:
        return theirs
    # Naming the monitors lets the table's key find the clinic.
    monitors = sa.select(table(MonitorRow).c.monitor)
    return theirs & scans.monitor.in_(monitors) & (scans.source_id == clinic)


def _monitors(connection: sa.Connection, kind: Kind) -> list[str]:
    own = rows.fetch(connection, MonitorRow, rows.select(MonitorRow, kind=kind))
    return [row.monitor for row in own]


def _redact_notes(connection: sa.Connection, erased_id: str) -> None:
    """Reviewers name people in their notes on other sources' alarms too."""
    # As a whole word, so that `p-1` leaves `p-12` and `p-1-b` alone.
    mention = re.compile(rf"(?<![\w-]){re.escape(erased_id)}(?![\w-])")
    possible = rows.select(Review).where(table(Review).c.note.contains(erased_id, autoescape=True))
    for review in rows.fetch(connection, Review, possible):
        written, review.note = review.note, mention.sub("[erased]", review.note)
        if message := find_message(connection, review.alarm_id, review.sequence):
            message.summary = message.summary.removesuffix(written) + review.note
            message.evidence["review"]["note"] = review.note
            rows.write(connection, [review, message])
            key = {"alarm_id": review.alarm_id, "sequence": review.sequence}
            unsent = sa.update(table(Outgoing)).filter_by(**key)
            connection.execute(unsent.values(message=msgspec.json.encode(message).decode()))
