"""The events that a label may later refer to, as rows for the ledger."""

from itertools import repeat
from typing import Any

import msgspec

from driftward.events.rows import Rows
from driftward.monitors.judge import Source
from driftward.records.cases import Prediction, Scan
from driftward.times import to_datetime


def cases_of(source: Source, rows: Rows) -> list[Scan] | list[Prediction]:
    if "id" not in rows.fields:
        return []
    if source.monitor.settings.kind == "scan":
        return _scans(source, rows)
    return _predictions(source, rows) if rows.fields.keys() & {"score", "flagged"} else []


def _scans(source: Source, rows: Rows) -> list[Scan]:
    texts = _column(rows, "cohort")
    cohorts = {text: msgspec.json.decode(text or "{}") for text in set(texts)}
    columns = (
        map(to_datetime, rows.time.tolist()),
        repeat(source.monitor.name),
        repeat(source.id),
        _column(rows, "id"),
        _column(rows, "score"),
        _flags(rows, "referred"),
        _column(rows, "subject_id"),
        _column(rows, "model_version"),
        map(cohorts.get, texts),
    )
    return list(map(Scan, *columns))


def _predictions(source: Source, rows: Rows) -> list[Prediction]:
    columns = _column(rows, "id"), _column(rows, "score"), _flags(rows, "flagged")
    return [
        Prediction(to_datetime(time), source.monitor.name, source.id, event_id, score, flagged)
        for time, event_id, score, flagged in zip(rows.time.tolist(), *columns, strict=True)
        if event_id is not None and (score is not None or flagged is not None)
    ]


def _column(rows: Rows, name: str) -> list[Any]:
    if name not in rows.fields:
        return [None] * len(rows)
    return [cell if cell == cell else None for cell in rows.fields[name].tolist()]


def _flags(rows: Rows, name: str) -> list[bool | None]:
    return [None if cell is None else bool(cell) for cell in _column(rows, name)]
