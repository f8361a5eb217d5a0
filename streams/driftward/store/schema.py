"""The tables, derived from the types in `records`."""

import importlib
import inspect
import pkgutil
from datetime import UTC, datetime
from typing import Any

import msgspec.inspect as types
import sqlalchemy as sa
from sqlalchemy.dialects.postgresql import JSONB

from driftward import records
from driftward.records.base import Record


class UtcDateTime(sa.TypeDecorator[datetime]):
    """SQLite keeps no offset, so times go in as UTC; both databases give them back as UTC."""

    impl = sa.DateTime(timezone=True)
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: sa.Dialect) -> datetime | None:
        return value and value.astimezone(UTC)

    def process_result_value(self, value: datetime | None, dialect: sa.Dialect) -> datetime | None:
        return value and (value.astimezone(UTC) if value.tzinfo else value.replace(tzinfo=UTC))


Json = sa.JSON(none_as_null=True).with_variant(JSONB(none_as_null=True), "postgresql")
_COLUMN_TYPES: dict[type[types.Type], sa.types.TypeEngine[Any]] = {
    types.StrType: sa.Text(),
    types.LiteralType: sa.Text(),
    types.EnumType: sa.Text(),
    types.IntType: sa.BigInteger(),
    types.FloatType: sa.Double(),
    types.BoolType: sa.Boolean(),
    types.DateType: sa.Date(),
    types.DateTimeType: UtcDateTime(),
    types.BytesType: sa.LargeBinary(),
}


def _column(field: types.Field) -> sa.Column[Any]:
    kind, comment = field.type, None
    if isinstance(kind, types.Metadata):
        comment = (kind.extra_json_schema or {}).get("description")
        kind = kind.type
    nullable = isinstance(kind, types.UnionType) and kind.includes_none
    if isinstance(kind, types.UnionType):
        kind = kind.types[0]
    column_type = _COLUMN_TYPES.get(type(kind), Json)
    return sa.Column(field.name, column_type, nullable=nullable, comment=comment)


def _table(kind: type[Record]) -> sa.Table:
    info = types.type_info(kind)
    assert isinstance(info, types.StructType)
    return sa.Table(
        kind.table,
        metadata,
        *map(_column, info.fields),
        sa.PrimaryKeyConstraint(*kind.key, name=f"{kind.table}_key"),
        *(sa.Index(f"{kind.table}_by_{'_'.join(columns)}", *columns) for columns in kind.indexes),
        comment=inspect.cleandoc(kind.__doc__ or ""),
        implicit_returning=False,
    )


for _module in pkgutil.iter_modules(records.__path__):
    importlib.import_module(f"{records.__name__}.{_module.name}")

metadata = sa.MetaData()
TABLES = {kind: _table(kind) for kind in Record.__subclasses__()}


def table(kind: type[Record]) -> sa.Table:
    return TABLES[kind]
