"""A private DuckDB database that spills to a private folder, and leaves nothing behind."""

import errno
import itertools
import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

import duckdb

from driftward.errors import DriftwardError, InputError
from driftward.files.arrow import write_parquet
from driftward.files.scratch import private_folder

T = TypeVar("T")

EMBEDDING_CELLS = 500  # what an embedding adds to a row's width, before its own is known

_THREADS = min(os.cpu_count() or 1, 4)
_BASE_MEGABYTES = 32 * _THREADS
_MOST_MEGABYTES = 4_096
_MEGABYTES_A_COLUMN = 2 * _THREADS
_ROWS_A_BATCH = 2**16
_CELLS_A_BATCH = 1_000_000


class Workspace:
    def __init__(self, database: duckdb.DuckDBPyConnection, folder: Path, helper: Executor) -> None:
        self.database = database
        self._folder, self._helper = folder, helper
        self._serial = itertools.count()
        self._megabytes = _BASE_MEGABYTES

    def new_file(self) -> Path:
        return self._folder / f"file{next(self._serial)}"

    def link(self, path: Path) -> Path:
        """DuckDB would take brackets in a user's path for a pattern, and act on its extension."""
        link = self.new_file()
        link.symlink_to(path.resolve())
        return link

    def store(self, query: str, *parameters: object) -> str:
        """Keep a query's rows, in their order, and return the name of their table."""
        name = f"table{next(self._serial)}"
        self.rows(f"CREATE TABLE {name} AS {query}", *parameters)
        return name

    def spool(self, query: str, width: int) -> str:
        """Keep a query's rows in a file, and return them as a relation with each one's `position`.

        For a long result this is quicker than a table that spills.
        """
        path = self.new_file()

        def write() -> None:
            with self.stream(query, width) as batches:
                write_parquet(batches, path)

        self._with_enough_memory(write)
        return f"(SELECT *, file_row_number AS position FROM read_parquet({literal(str(path))}))"

    @contextmanager
    def stream(self, query: str, width: int) -> Iterator[Any]:
        """Arrow batches of a query with about `width` cells a row. No other may run meanwhile."""
        rows = min(_ROWS_A_BATCH, _CELLS_A_BATCH // (width + 1))
        try:
            yield self.database.sql(query).to_arrow_reader(rows)
        except OSError as error:  # Arrow hands on only the text of DuckDB's errors.
            if str(error).startswith("Out of Memory"):
                raise duckdb.OutOfMemoryException(str(error)) from error
            raise

    def ahead(self, items: Iterator[T]) -> Iterator[T]:
        """The same items, none of them None. Another thread makes each while the last is in use."""
        coming = self._helper.submit(next, items, None)
        while (item := coming.result()) is not None:
            coming = self._helper.submit(next, items, None)
            yield item

    def drop(self, name: str) -> None:
        self.database.execute(f"DROP TABLE {name}")

    def rows(self, query: str, *parameters: object) -> list[tuple[Any, ...]]:
        return self._with_enough_memory(lambda: self.database.execute(query, parameters).fetchall())

    def row(self, query: str) -> tuple[Any, ...]:
        return self.rows(query)[0]

    def make_room(self, columns: int) -> None:
        """DuckDB pins a few blocks for each column, so memory follows width and never length."""
        self._allow(_BASE_MEGABYTES + _MEGABYTES_A_COLUMN * columns)

    def _with_enough_memory(self, work: Callable[[], T]) -> T:
        """Most work spills within the limit. What cannot is tried again with more memory."""
        while True:
            try:
                return work()
            except duckdb.OutOfMemoryException:
                if self._megabytes >= _MOST_MEGABYTES:
                    raise
                self._allow(2 * self._megabytes)

    def _allow(self, megabytes: int) -> None:
        self._megabytes = max(self._megabytes, megabytes)
        self.database.execute(f"SET memory_limit = '{self._megabytes}MB'")


@contextmanager
def open_workspace() -> Iterator[Workspace]:
    with private_folder() as folder:
        settings: dict[str, Any] = {
            "autoinstall_known_extensions": False,
            "autoload_known_extensions": False,
            "enable_external_file_cache": False,
            # Its time grows with the square of the columns, and the queries repeat no work.
            "disabled_optimizers": "common_subexpressions",
            "python_enable_replacements": False,
            "temp_directory": str(folder),
            "threads": _THREADS,
        }
        with duckdb.connect(config=settings) as database, ThreadPoolExecutor(1) as helper:
            database.execute("SET enable_progress_bar = false; SET TimeZone = 'UTC'")
            try:
                yield Workspace(database, folder, helper)
            except (duckdb.OutOfMemoryException, OSError) as error:
                if not _is_out_of_room(error):
                    raise
                raise DriftwardError(
                    f"no room to sort the files; point TMPDIR at a larger disk ({_brief(error)})"
                ) from error


@contextmanager
def reading(file: str) -> Iterator[None]:
    """Whatever is wrong with a file comes out as one line that starts with its name."""
    try:
        yield
    except (InputError, OSError, duckdb.Error) as error:
        if _is_out_of_room(error):
            raise
        raise InputError(f"{file}: {_brief(error)}") from error


def _is_out_of_room(error: Exception) -> bool:
    is_disk_full = isinstance(error, OSError) and error.errno == errno.ENOSPC
    return is_disk_full or isinstance(error, duckdb.OutOfMemoryException)


def _brief(error: Exception) -> str:
    return str(getattr(error, "strerror", None) or error).partition("\n")[0]


def literal(text: str) -> str:
    """Text as SQL. Nothing else from a file or a flag enters a query: columns go by position."""
    printable = text.encode(errors="replace").decode().replace("\0", "")
    return "'" + printable.replace("'", "''") + "'"


def literals(texts: Iterable[str]) -> str:
    return ", ".join(map(literal, texts))
