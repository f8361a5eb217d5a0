"""Parquet, with the members of a struct as columns named `struct.member`."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from driftward.files.table import Column, Table
from driftward.files.tally import Tally
from driftward.files.workspace import Workspace, literal

# FLOAT is read through its shortest text, so that 36.6 stays the 36.6 that a CSV file would hold.
_NUMERIC = ("tinyint", "smallint", "integer", "bigint", "double", "decimal")


def open_parquet(workspace: Workspace, path: Path, tally: Tally) -> Table:
    file = f"read_parquet({literal(str(workspace.link(path)))})"
    schema = workspace.database.sql(f"FROM {file}")
    leaves = [
        leaf
        for at, (name, kind) in enumerate(zip(schema.columns, schema.types, strict=True))
        for leaf in _leaves(name.strip(), f"#{at + 1}", kind)
    ]
    columns = [_column(name, f"c{at}", kind) for at, (name, _, kind) in enumerate(leaves)]
    cells = ", ".join(
        f"{sql}{'' if column.numeric or column.vector else '::VARCHAR'} AS {column.sql}"
        for column, (_, sql, _) in zip(columns, leaves, strict=True)
    )
    rows = f"(SELECT {cells}, 1 AS weight, NULL::VARCHAR AS flaw FROM {file})"
    return Table(workspace, rows, columns, tally)


def _leaves(name: str, sql: str, kind: Any) -> Iterator[tuple[str, str, Any]]:
    if kind.id == "struct":
        for member, inner in kind.children:
            yield from _leaves(f"{name}.{member}", f"({sql})[{literal(member)}]", inner)
    else:
        yield name, sql, kind


def _column(name: str, sql: str, kind: Any) -> Column:
    return Column(
        name.removeprefix("values."),
        sql,
        numeric=kind.id.removeprefix("u") in _NUMERIC,
        reading=name.startswith("values."),
        vector=str(kind) in ("FLOAT[]", "DOUBLE[]"),
    )
