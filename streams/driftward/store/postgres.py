"""What migrations do on PostgreSQL alone: hypertables, and a role for analysts."""

from collections.abc import Iterable
from contextlib import suppress

import sqlalchemy as sa

READER_ROLE = "driftward_reader"
# A commit takes a dozen locks for each chunk that it touches, and de-identified dates may be
# strewn over a century.
_USUAL_CHUNK_DAYS = 364
_CHUNK_DAYS = {"scans": 91, "predictions": 91}


def make_hypertables(connection: sa.Connection, time_columns: dict[str, str]) -> None:
    """Without TimescaleDB, or the right to add it, the tables stay plain and work as well."""
    # Only the extension's loader defines this setting. Without the loader, CREATE EXTENSION
    # would end the connection.
    is_loaded = sa.select(sa.func.current_setting("timescaledb.disable_load", True))
    if connection.scalar(is_loaded) is None:
        return
    if not _attempt(connection, "CREATE EXTENSION IF NOT EXISTS timescaledb"):
        return
    create = sa.text(
        "SELECT create_hypertable(CAST(:name AS regclass), CAST(:column AS name),"
        " chunk_time_interval => make_interval(days => :days))"
    )
    for name, column in time_columns.items():
        days = _CHUNK_DAYS.get(name, _USUAL_CHUNK_DAYS)
        connection.execute(create, {"name": name, "column": column, "days": days})


def grant_reading(connection: sa.Connection, names: Iterable[str]) -> None:
    """The role cannot log in: an administrator grants it to people. It needs CREATEROLE to make."""
    _attempt(connection, f"CREATE ROLE {READER_ROLE} NOLOGIN")
    _attempt(connection, f"GRANT SELECT ON {', '.join(names)} TO {READER_ROLE}")


def _attempt(connection: sa.Connection, statement: str) -> bool:
    with suppress(sa.exc.DBAPIError), connection.begin_nested():
        connection.exec_driver_sql(statement)
        return True
    return False
