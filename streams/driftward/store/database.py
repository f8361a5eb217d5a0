"""Connections and transactions."""

import os
import re
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from types import TracebackType
from typing import Any, Self

import msgspec
import sqlalchemy as sa
from xxhash import xxh32_intdigest

from driftward.errors import (
    InputError,
    StateError,
    TooManyLocksError,
    UnreachableError,
    UnstorableError,
)
from driftward.store.migrating import check_version, migrate

_SQLITE_PRAGMAS = ("synchronous = FULL", "secure_delete = ON")
_KEYWORD_FORM = re.compile(r"(?:^|\s)(?:host|dbname|user|password)\s*=")
_PROGRAM_LIMIT_EXCEEDED = "54000"
_UNSTORABLE = "The database cannot store the results"
_NO_LOCKS = "their chunks need more locks than its max_locks_per_transaction leaves"
_WRITERS_LOCK = xxh32_intdigest(b"driftward writers")
# A lost server is noticed within about 20 s, even where no packet says that it has gone.
_POSTGRES_OPTIONS = {
    "connect_timeout": 5,
    "keepalives_idle": 10,
    "keepalives_interval": 3,
    "keepalives_count": 3,
    "tcp_user_timeout": 20_000,
    "application_name": "driftward",
}


class Database:
    def __init__(self, location: str) -> None:
        url = _parse(location)
        self.is_postgres = url.get_backend_name() == "postgresql"
        self.path = None if self.is_postgres else Path(location).expanduser()
        shown = url.set(drivername="postgresql", query={}).render_as_string()
        self.name = shown if self.is_postgres else location  # safe to print
        options = {k: v for k, v in _POSTGRES_OPTIONS.items() if k not in url.query}
        self.engine = sa.create_engine(
            url,
            hide_parameters=True,  # They hold readings, and errors get logged.
            json_serializer=lambda value: msgspec.json.encode(value).decode(),
            json_deserializer=msgspec.json.decode,
            pool_pre_ping=self.is_postgres,
            connect_args=options if self.is_postgres else {"timeout": 120},
        )
        if not self.is_postgres:
            sa.event.listen(self.engine, "connect", _prepare_sqlite)

    @contextmanager
    def read(self) -> Iterator[sa.Connection]:
        try:
            with self.engine.connect() as connection:
                yield connection
        except sa.exc.DBAPIError as error:
            cause = " ".join(str(error.orig).partition("\n")[0].split())
            if type(error.orig) is sqlite3.DatabaseError:
                raise InputError(f"Cannot use {self.name} as a database: {cause}.") from None
            if cause.startswith(("invalid connection option", "bad value for")):
                raise InputError(f"Cannot use the URL of {self.name}: {cause}.") from None
            if getattr(error.orig, "sqlstate", None) == "42501":
                raise StateError(f"The database at {self.name} refuses: {cause}.") from None
            if "max_locks_per_transaction" in str(error.orig):
                raise TooManyLocksError(f"{_UNSTORABLE}: {_NO_LOCKS}") from None
            if _is_fault_of_rows(error):  # The server's own words may quote a reading.
                raise UnstorableError(f"{_UNSTORABLE}: {type(error.orig).__name__}") from None
            if error.connection_invalidated or isinstance(error, sa.exc.OperationalError):
                raise UnreachableError(f"Cannot use the database at {self.name}: {cause}") from None
            raise

    @contextmanager
    def write(self, *, alone: bool = False) -> Iterator[sa.Connection]:
        """One transaction. With `alone`, and always on SQLite, no other writer overlaps it."""
        with self.read() as connection, connection.begin():
            if self.is_postgres:
                take = "pg_advisory_xact_lock" if alone else "pg_advisory_xact_lock_shared"
                connection.exec_driver_sql(f"SELECT {take}({_WRITERS_LOCK})")
            else:
                connection.exec_driver_sql("BEGIN IMMEDIATE")
            yield connection

    def limit_idle_transactions(self, seconds: float) -> None:
        """Have the server end a transaction whose process has frozen, which frees its locks."""

        def limit(connection: Any, _: Any) -> None:
            connection.execute(f"SET idle_in_transaction_session_timeout = {int(seconds * 1000)}")
            connection.commit()

        if self.is_postgres:
            self.engine.dispose()
            sa.event.listen(self.engine, "connect", limit)

    def close(self) -> None:
        self.engine.dispose()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: type[BaseException] | BaseException | TracebackType | None) -> None:
        self.close()


def open_database(location: str, *, create: bool = False) -> Database:
    """With `create`, make or migrate the tables. Without it they must be there, and current."""
    database = Database(location)
    try:
        if database.path and not database.path.exists():
            _create_file(database.path, create)
        with database.read() as connection:
            is_current = check_version(connection, database.name, may_migrate=create)
            if database.path and not is_current:
                connection.exec_driver_sql("PRAGMA journal_mode = WAL")  # The file remembers it.
        if not is_current:
            with database.write() as connection:
                hold_lock(connection, "migration")
                migrate(connection)
    except BaseException:
        database.close()
        raise
    return database


def hold_lock(connection: sa.Connection, name: str, *, wait: bool = True) -> bool:
    """Take a named lock until the transaction ends. SQLite has one writer at a time as it is."""
    if connection.dialect.name != "postgresql":
        return True
    take = sa.func.pg_advisory_xact_lock if wait else sa.func.pg_try_advisory_xact_lock
    number = sa.literal(xxh32_intdigest(f"driftward {name}".encode()), sa.BigInteger)
    return connection.scalar(sa.select(take(number))) is not False


def _is_fault_of_rows(error: sa.exc.DBAPIError) -> bool:
    is_too_large = getattr(error.orig, "sqlstate", None) == _PROGRAM_LIMIT_EXCEEDED
    return is_too_large or isinstance(error, sa.exc.DataError | sa.exc.IntegrityError)


def _parse(location: str) -> sa.URL:
    scheme, separator, _ = location.partition("://")
    # "host=... password=..." must not be printed, nor become a file's name.
    if not separator and not _KEYWORD_FORM.search(location):
        return sa.URL.create("sqlite", database=str(Path(location).expanduser()))
    if scheme in ("postgresql", "postgres"):
        try:
            url = sa.make_url(location).set(drivername="postgresql+psycopg")
        except (sa.exc.ArgumentError, ValueError):
            pass
        else:
            if "@" in (url.host or ""):  # The rest of the password would be shown as the host.
                raise InputError("In the database's URL, write the password's @ as %40.")
            return url
    raise InputError("The database must be a postgresql:// URL or the path of a SQLite file.")


def _create_file(path: Path, create: bool) -> None:
    if not create:
        raise InputError(
            f"There is no database at {path}. Name one with --db, or make one with "
            "`driftward demo`, `replay` or `init`."
        )
    try:
        os.close(os.open(path, os.O_CREAT | os.O_WRONLY, 0o600))  # It will hold patient data.
    except OSError as error:
        raise InputError(f"Cannot create the database {path}: {error.strerror}.") from None


def _prepare_sqlite(connection: sqlite3.Connection, _: Any) -> None:
    connection.isolation_level = None  # `write` begins its transactions itself.
    for pragma in _SQLITE_PRAGMAS:
        connection.execute(f"PRAGMA {pragma}")
