"""JSON and JSON Lines: flat records, topic messages, FHIR and Open mHealth, flattened to rows."""

import csv
import itertools
import json
from collections.abc import Iterator
from typing import Any, TextIO

import msgspec

from driftward.errors import InputError
from driftward.events import standards
from driftward.files.formats.delimited import NO_CELL, scan
from driftward.files.table import Column, Table
from driftward.files.tally import Tally
from driftward.files.workspace import Workspace

_READING = "values."
_MOST_COLUMNS = 20_000
_PROBED_LINES = 5
_NUMBERS = (int, float)
_NOT_JSON, _NOT_AN_OBJECT = "not valid JSON", "not a JSON object"

Record = dict[str, Any]


def open_documents(workspace: Workspace, text: TextIO, tally: Tally) -> Table:
    names: dict[str, None] = {}
    copy = workspace.new_file()
    with copy.open("w", encoding="utf-8", errors="replace", newline="") as out:
        writer = csv.writer(out, lineterminator="\n")
        for record in _records(text, tally):
            if not record.keys() <= names.keys():
                names.update(dict.fromkeys(record))
                if len(names) > _MOST_COLUMNS:
                    raise InputError(f"the records have more than {_MOST_COLUMNS:,} different keys")
            writer.writerow([record.get(name, NO_CELL) for name in names])
    if not names and set(tally.skipped) <= {_NOT_JSON, _NOT_AN_OBJECT}:
        raise InputError("there is no JSON object in it")
    columns = [
        Column(name.removeprefix(_READING), f"c{at}", reading=name.startswith(_READING))
        for at, name in enumerate(names)
    ]
    rows = scan(copy, max(len(names), 1), ",", flaw="NULL::VARCHAR")
    return Table(workspace, *_one_column_a_name(rows, columns), tally, sparse=True)


def _one_column_a_name(rows: str, columns: list[Column]) -> tuple[str, list[Column]]:
    """A reading may stand under `values` in one record and at the top of the next."""
    first: dict[str, Column] = {}
    merged = []
    for column in columns:
        kept = first.setdefault(column.name, column)
        if kept is not column:
            merged.append(f"coalesce({kept.sql}, {column.sql}) AS {kept.sql}")
    if merged:
        rows = f"(SELECT * REPLACE ({', '.join(merged)}) FROM {rows})"
    return rows, list(first.values())


def _records(text: TextIO, tally: Tally) -> Iterator[Record]:
    for document in _documents(text, tally):
        for item in document if isinstance(document, list) else [document]:
            for event in _events(item):
                try:
                    if isinstance(event, InputError):
                        raise event
                    yield from _flat_rows(event)
                except InputError as error:
                    tally.skipped[str(error)] += 1
                except RecursionError:
                    tally.skipped["nested too deeply"] += 1


def _documents(text: TextIO, tally: Tally) -> Iterator[object]:
    start = list(itertools.islice((line for line in text if line.strip()), _PROBED_LINES))
    if not _one_a_line(start):
        try:
            yield _decode("".join(start) + text.read())
        except (ValueError, RecursionError) as error:
            raise InputError(f"this is neither JSON nor JSON Lines ({error})") from error
        return
    for line in itertools.chain(start, text):
        try:
            yield _decode(line)
        except (ValueError, RecursionError):
            if line.strip():
                tally.skipped[_NOT_JSON] += 1


def _decode(text: str) -> object:
    try:
        return msgspec.json.decode(text)
    except msgspec.DecodeError:
        return json.loads(text)  # slower, but takes the NaN that Python programs write


def _one_a_line(start: list[str]) -> bool:
    """Whether most lines are whole documents. The first alone might be a damaged one."""
    whole = sum(line[0] in "{[" and line.rstrip()[-1] in "}]" for line in start)
    return len(start) > 1 and start[0].strip() not in "{[" and 2 * whole >= len(start)


def _events(item: object) -> list[Record | InputError]:
    if not isinstance(item, dict):
        return [InputError(_NOT_AN_OBJECT)]
    return standards.translate(item) if standards.recognises(item) else [item]


def _flat_rows(event: Record) -> list[Record]:
    """One row, or one for each reading of an event in column form."""
    cells: Record = {}
    lists: dict[str, list[Any]] = {}
    _flatten(event, "", cells, lists)
    if not lists:
        return [cells]
    if "time" not in lists:
        return [cells | {name: _spelled(items) for name, items in lists.items()}]
    if any(len(items) != len(lists["time"]) for items in lists.values()):
        raise InputError("its lists differ in length")
    return [
        cells | dict(zip(lists, map(_spelled, row), strict=True))
        for row in zip(*lists.values(), strict=True)
    ]


def _flatten(node: Record, prefix: str, cells: Record, lists: dict[str, list[Any]]) -> None:
    for name, value in node.items():
        if type(value) in _NUMBERS:
            cells[prefix + name] = value
        elif isinstance(value, dict):
            _flatten(value, f"{prefix}{name}.", cells, lists)
        elif isinstance(value, list):
            lists[prefix + name] = value
        else:
            cells[prefix + name] = _spelled(value)


def _spelled(value: object) -> str:
    if value is None:
        return ""
    if isinstance(value, str):
        return value.replace("\n", " ").replace("\r", "")
    return json.dumps(value) if isinstance(value, bool | list | dict) else repr(value)
