"""A private DuckDB database that spills to a private folder, and leaves nothing behind."""

import itertools
import os
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import duckdb

from driftward.errors import DriftwardError, InputError

_THREADS = min(os.cpu_count() or 1, 4)
_BASE_MEGABYTES = 32 * _THREADS
_MOST_MEGABYTES = 4_096
_MEGABYTES_A_COLUMN = 2 * _THREADS


class Workspace:
    def __init__(self, database: duckdb.DuckDBPyConnection, folder: Path) -> None:
        self.database = database
        self._folder = folder
        self._serial = itertools.count()
        self._megabytes = _BASE_MEGABYTES

    def new_file(self) -> Path:
        return self._folder / f"file{next(self._serial)}"

    def store(self, query: str) -> str:
        """Keep a query's rows, in their order, and return the name of their table."""
        name = f"table{next(self._serial)}"
        self.rows(f"CREATE TABLE {name} AS {query}")
        return name

    def drop(self, name: str) -> None:
        self.database.execute(f"DROP TABLE {name}")

    def rows(self, query: str) -> list[tuple[Any, ...]]:
        """Most work spills within the limit. What cannot is tried again with more memory."""
        while True:
            try:
                return self.database.execute(query).fetchall()
            except duckdb.OutOfMemoryException:
                if self._megabytes >= _MOST_MEGABYTES:
                    raise
                self._allow(2 * self._megabytes)

    def row(self, query: str) -> tuple[Any, ...]:
        return self.rows(query)[0]

    def make_room(self, columns: int) -> None:
        """DuckDB pins a few blocks for each column, so memory follows width and never length."""
        self._allow(_BASE_MEGABYTES + _MEGABYTES_A_COLUMN * columns)

    def _allow(self, megabytes: int) -> None:
        self._megabytes = max(self._megabytes, megabytes)
        self.database.execute(f"SET memory_limit = '{self._megabytes}MB'")


@contextmanager
def open_workspace() -> Iterator[Workspace]:
    with tempfile.TemporaryDirectory(prefix="driftward-") as folder:
        settings: dict[str, Any] = {
            "autoinstall_known_extensions": False,
            "autoload_known_extensions": False,
            # Its time grows with the square of the columns, and the queries repeat no work.
            "disabled_optimizers": "common_subexpressions",
            "python_enable_replacements": False,
            "temp_directory": folder,
            "threads": _THREADS,
        }
        with duckdb.connect(config=settings) as database:
            database.execute("SET enable_progress_bar = false; SET TimeZone = 'UTC'")
            try:
                yield Workspace(database, Path(folder))
            except duckdb.OutOfMemoryException as error:
                raise DriftwardError(
                    f"no room to sort the files; point TMPDIR at a larger disk ({brief(error)})"
                ) from error


@contextmanager
def reading(file: str) -> Iterator[None]:
    """Whatever is wrong with a file comes out as one line that starts with its name."""
    try:
        yield
    except duckdb.OutOfMemoryException:
        raise
    except OSError as error:
        raise InputError(f"{file}: {error.strerror or error}") from error
    except (InputError, duckdb.Error) as error:
        raise InputError(f"{file}: {brief(error)}") from error


def brief(error: Exception) -> str:
    return str(error).partition("\n")[0]


def literal(text: str) -> str:
    """Text as SQL. Nothing else from a file or a flag enters a query: columns go by position."""
    printable = text.encode(errors="replace").decode().replace("\0", "")
    return "'" + printable.replace("'", "''") + "'"


def literals(texts: Iterable[str]) -> str:
    return ", ".join(map(literal, texts))
