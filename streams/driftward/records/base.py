"""What every table row has in common."""

from datetime import date
from typing import Annotated, ClassVar, Literal

import msgspec


def doc(text: str) -> msgspec.Meta:
    """A column's comment in the database, and its description in a JSON Schema."""
    return msgspec.Meta(description=text)


Kind = Literal["wearable", "scan"]
MonitorName = Annotated[str, doc("The monitor's name in the configuration")]
SourceId = Annotated[str, doc("The device or clinic")]
Monday = Annotated[date, doc("The week's Monday, in the monitor's time zone")]
Cohort = Annotated[dict[str, str], doc("The source's cohort fields, as last sent")]


class Record(msgspec.Struct):
    """One row. Writing it replaces the row with the same `key`; NaN is stored as NULL.

    A field is a str, int, float, bool, date, aware datetime, bytes, or a dict or list (as JSON),
    annotated with its `doc`. The class's docstring becomes the table's comment. Tables with a
    `monitor` and a `source_id` take part in `reset` and `erase`.
    """

    table: ClassVar[str]
    key: ClassVar[tuple[str, ...]]
    hypertable_on: ClassVar[str | None] = None  # the time column, which must be in the key
    indexes: ClassVar[tuple[tuple[str, ...], ...]] = ()
