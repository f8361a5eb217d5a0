"""Writing and reading records."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cache
from itertools import starmap
from operator import attrgetter
from typing import Any, TypeVar

import msgspec
import sqlalchemy as sa
from sqlalchemy.dialects import postgresql, sqlite

from driftward.records.base import Record
from driftward.store.schema import table

R = TypeVar("R", bound=Record)

_ROWS_PER_STATEMENT = 2_000
_encoder = msgspec.json.Encoder(enc_hook=lambda number: number.item())


def write(connection: sa.Connection, records: Iterable[Record], *, replace: bool = True) -> None:
    """Store records of any kinds. Each replaces the row with its key, unless told to yield."""
    by_kind: dict[type[Record], list[Record]] = defaultdict(list)
    for record in records:
        by_kind[type(record)].append(record)
    for kind, own in by_kind.items():
        latest = list(dict(zip(map(attrgetter(*kind.key), own), own, strict=True)).values())
        statement = _upsert(kind, connection.dialect.name, replace)
        for start in range(0, len(latest), _ROWS_PER_STATEMENT):
            some = latest[start : start + _ROWS_PER_STATEMENT]
            if connection.dialect.name == "postgresql":
                connection.execute(statement, {"rows": _encoder.encode(some).decode()})
            else:
                connection.exec_driver_sql(_sqlite_text(statement), _bound(connection, kind, some))


def select(kind: type[Record], /, **equal: object) -> sa.Select[Any]:
    return sa.select(table(kind)).filter_by(**equal)


def fetch(connection: sa.Connection, kind: type[R], query: sa.Select[Any] | None = None) -> list[R]:
    """The records that `query`, a refinement of `select(kind)`, finds; by default all."""
    return list(starmap(kind, connection.execute(select(kind) if query is None else query).all()))


def delete(connection: sa.Connection, kind: type[Record], /, **equal: object) -> int:
    return connection.execute(sa.delete(table(kind)).filter_by(**equal)).rowcount


def delete_keys(
    connection: sa.Connection, kind: type[Record], keys: Sequence[tuple[Any, ...]]
) -> None:
    """Delete by key. Its columns must be texts or numbers."""
    if keys:
        columns = [table(kind).c[name] for name in kind.key]
        connection.execute(sa.delete(table(kind)).where(among(connection, columns, keys)))


def among(
    connection: sa.Connection, columns: Sequence[sa.ColumnElement[Any]], values: Sequence[Any]
) -> sa.ColumnElement[bool]:
    """`columns IN values`, for any number of tuples of texts and numbers, as one parameter."""
    document = sa.literal(_encoder.encode(values).decode(), sa.Text)
    if connection.dialect.name == "postgresql":
        each = sa.func.json_array_elements(sa.cast(document, sa.JSON)).table_valued("value")
    else:
        each = sa.func.json_each(document).table_valued("value")
    value = sa.type_coerce(each.c.value, sa.JSON)
    cells = [sa.cast(value[at].as_string(), column.type) for at, column in enumerate(columns)]
    return sa.tuple_(*columns).in_(sa.select(*cells))


@cache
def _upsert(kind: type[Record], dialect: str, replace: bool) -> sa.Insert:
    target = table(kind)
    insert: postgresql.Insert | sqlite.Insert = sqlite.insert(target)
    if dialect == "postgresql":
        insert = postgresql.insert(target).from_select(target.c.keys(), _rows_from_json(target))
    changing = {name: insert.excluded[name] for name in target.c.keys() if name not in kind.key}  # noqa: SIM118
    if replace and changing:
        return insert.on_conflict_do_update(index_elements=kind.key, set_=changing)
    return insert.on_conflict_do_nothing(index_elements=kind.key)


@cache
def _sqlite_text(statement: sa.Insert) -> str:
    return str(statement.compile(dialect=sqlite.dialect()))


def _bound(
    connection: sa.Connection, kind: type[Record], records: list[Record]
) -> list[tuple[Any, ...]]:
    """Cells as the driver takes them. SQLAlchemy would convert them by row, which is slower."""
    dialect, columns = connection.dialect, zip(*map(msgspec.structs.astuple, records), strict=True)
    binders = (each.type.dialect_impl(dialect).bind_processor(dialect) for each in table(kind).c)
    bound = (
        map(bind, cells) if bind else cells for bind, cells in zip(binders, columns, strict=True)
    )
    return list(zip(*bound, strict=True))


def _rows_from_json(target: sa.Table) -> sa.Select[Any]:
    """All the rows go as one JSON document, which costs the worker far less than COPY's cells."""
    binary = {column.name for column in target.c if isinstance(column.type, sa.LargeBinary)}
    columns = [sa.column(c.name, sa.Text if c.name in binary else c.type) for c in target.c]
    document = sa.cast(sa.bindparam("rows", type_=sa.Text), sa.JSON)
    rows = (
        sa.func.json_to_recordset(document).table_valued(*columns).render_derived(with_types=True)
    )
    return sa.select(*(sa.func.decode(c, "base64") if c.name in binary else c for c in rows.c))
