"""The ledger on the database. It only reads: cases wait here for their driver's commit."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from datetime import datetime
from typing import Any

import sqlalchemy as sa

from driftward.config.common import Kind
from driftward.monitors.ledger import Case, Ledger
from driftward.records.cases import Label, Prediction, Scan
from driftward.store import rows
from driftward.store.schema import table


class StoreLedger(Ledger):
    def __init__(self, connect: Callable[[], AbstractContextManager[sa.Connection]]) -> None:
        self._connect = connect
        self._unsaved: dict[tuple[str, str], list[Case]] = defaultdict(list)

    def record(self, cases: Sequence[Case]) -> None:
        if cases:
            self._unsaved[cases[0].monitor, cases[0].source_id] += cases

    def take_unsaved(self) -> list[Case]:
        unsaved, self._unsaved = self._unsaved, defaultdict(list)
        return [case for cases in unsaved.values() for case in cases]

    def labels(self, kind: Kind, source_id: str) -> Sequence[Label]:
        with self._connect() as connection:
            return rows.fetch(connection, Label, rows.select(Label, kind=kind, source_id=source_id))

    def cases(self, monitor: str, kind: Kind, source_id: str, since: datetime) -> Sequence[Case]:
        record: type[Case] = Scan if kind == "scan" else Prediction
        query = labelled_cases(record, monitor, source_id, since)
        with self._connect() as connection:
            stored = rows.fetch(connection, record, query)
        return [*stored, *self._unsaved.get((monitor, source_id), ())]


def labelled_cases(
    record: type[Case], monitor: str, source_id: str, since: datetime
) -> sa.Select[Any]:
    # Not EXISTS: for a source too new to have statistics, PostgreSQL would try every pair of rows.
    labels = sa.select(sa.func.count()).select_from(table(Label)).where(label_matches(record))
    own = rows.select(record, monitor=monitor, source_id=source_id)
    return own.where(table(record).c.time >= since, labels.scalar_subquery() > 0)


def label_matches(record: type[Case]) -> sa.ColumnElement[bool]:
    labels, cases = table(Label).c, table(record).c
    kind, case_id = ("scan", cases.scan_id) if record is Scan else ("wearable", cases.event_id)
    return sa.and_(
        labels.kind == kind,
        labels.source_id == cases.source_id,
        labels.case_id == case_id,
        sa.or_(labels.monitor == "", labels.monitor == cases.monitor),
    )
