"""Rows as messages, which decode to the same rows."""

from collections.abc import Iterator
from typing import Any

import msgspec
import numpy as np

from driftward.arrays import Floats, Ints
from driftward.cells import ABSENT
from driftward.config.common import Kind
from driftward.events.rows import Rows
from driftward.events.timestamps import FIRST_MILLISECONDS

# A broker takes 1 MB by default, and a cell may be a text of 256 characters.
_CELLS_PER_MESSAGE = 20_000
_LARGEST_PAYLOAD = 900_000


def encode_rows(
    kind: Kind, source_id: str, rows: Rows, per_message: int = 1_000
) -> Iterator[bytes]:
    """Single events if `per_message` is 1; else column form where it can hold them, or arrays."""
    width = rows.fields["embedding"].shape[1] if "embedding" in rows.fields else 0
    step = max(1, min(per_message, _CELLS_PER_MESSAGE // (len(rows.names) + width + 1)))
    if per_message == 1:
        yield from map(msgspec.json.encode, _events(kind, source_id, rows))
        return
    for start in range(0, len(rows), step):
        run = rows[start : start + step]
        payload = msgspec.json.encode(
            _events(kind, source_id, run) if _is_ragged(run) else _columns(kind, source_id, run)
        )
        if len(payload) > _LARGEST_PAYLOAD and len(run) > 1:
            yield from encode_rows(kind, source_id, run, len(run) // 2)
        else:
            yield payload


def _is_ragged(rows: Rows) -> bool:
    """Column form has one cohort and one model, no embeddings, and no gaps in a feature."""
    absent = rows.values == ABSENT
    return (
        "embedding" in rows.fields
        or any(len(set(rows.fields.get(name, ()))) > 1 for name in ("cohort", "model_version"))
        or bool((absent.any(axis=1) != absent.all(axis=1)).any())
    )


def _columns(kind: Kind, source_id: str, rows: Rows) -> dict[str, Any]:
    message = _source(kind, source_id) | _fields(kind, rows)
    for shared in message.keys() & {"cohort", "model_version"}:
        message[shared] = message[shared][0]
    values = {name: cells for name, cells in _values(rows).items() if cells[0] != ABSENT}
    return message | {"values": values}


def _events(kind: Kind, source_id: str, rows: Rows) -> list[dict[str, Any]]:
    source, fields, values = _source(kind, source_id), _fields(kind, rows), _values(rows)
    return [
        source
        | {name: column[row] for name, column in fields.items() if column[row] is not None}
        | {"values": {name: cells[row] for name, cells in values.items() if cells[row] != ABSENT}}
        for row in range(len(rows))
    ]


def _source(kind: Kind, source_id: str) -> dict[str, Any]:
    return {"clinic_id" if kind == "scan" else "device_id": source_id}


def _values(rows: Rows) -> dict[str, list[Any]]:
    return {
        name: _cells(cells, rows.texts) for name, cells in zip(rows.names, rows.values, strict=True)
    }


def _cells(cells: Floats, texts: dict[float, str]) -> list[Any]:
    if np.abs(cells).max(initial=0) < 2**53 and (cells == np.floor(cells)).all():
        return cells.astype(np.int64).tolist()  # type: ignore[no-any-return]
    items = cells.tolist()
    return list(map(texts.get, items, items)) if texts else items


def _fields(kind: Kind, rows: Rows) -> dict[str, list[Any]]:
    fields: dict[str, list[Any]] = {"time": _times(rows.time)}
    for name, column in rows.fields.items():
        items = column.tolist()
        if name == "embedding":
            items = [None if np.isnan(item[0]) else item for item in items]
        elif name == "cohort":
            items = [text and msgspec.Raw(text) for text in items]
        elif column.dtype != object:
            convert = float if name == "score" else bool
            items = [convert(item) if item == item else None for item in items]
        fields["scan_id" if (kind, name) == ("scan", "id") else name] = items
    return fields


def _times(time: Ints) -> list[Any]:
    milliseconds, rest = np.divmod(time, 1_000)
    if rest.any() or milliseconds.min() < FIRST_MILLISECONDS:
        return np.datetime_as_string(time.astype("M8[us]"), timezone="UTC").tolist()  # type: ignore[no-any-return]
    return milliseconds.tolist()  # type: ignore[no-any-return]
