"""Alarms as CSV, in which no cell can become a formula."""

import csv
import io
from typing import Any

import msgspec
import sqlalchemy as sa

from driftward.records.alarms import Alarm
from driftward.store.schema import table

_COLUMNS = (
    *("alarm_id", "state", "severity", "kind", "monitor", "source_id"),
    *("raised_at", "changed_at", "summary", "cohort"),
)


def alarms_csv(connection: sa.Connection, query: sa.Select[Any]) -> bytes:
    text = io.StringIO()
    # Quoted throughout, for a spreadsheet that splits at semicolons or tabs as well.
    writer = csv.writer(text, quoting=csv.QUOTE_ALL)
    writer.writerow(_COLUMNS)
    for row in connection.execute(query.with_only_columns(*table(Alarm).c[_COLUMNS])):
        writer.writerow(map(_cell, row))
    return text.getvalue().encode("utf-8-sig")  # Excel needs the mark to read UTF-8.


def _cell(value: object) -> str:
    text = msgspec.json.encode(value).decode() if isinstance(value, dict) else str(value)
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text
