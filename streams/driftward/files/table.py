"""A file of any format, seen as rows of cells that are not yet parsed."""

from dataclasses import dataclass, field
from functools import cached_property

from driftward import headers
from driftward.errors import InputError
from driftward.files.tally import Tally, listed
from driftward.files.workspace import Workspace

_HEAD_CELLS = 100_000
_FEWEST_HEAD_ROWS = 200


class UnsettledError(InputError):
    """The rows that were seen do not show how to read a column, though more rows might."""


@dataclass(frozen=True)
class Column:
    name: str
    sql: str
    numeric: bool = False
    """The format stores it as numbers, so there is no spelling to work out."""
    reading: bool = False
    """The format says that it is a feature, even if it holds text."""
    vector: bool = False
    """The format stores it as lists of numbers, which are slow to spell out."""

    @property
    def text(self) -> str:
        return f"{self.sql}::VARCHAR" if self.numeric or self.vector else self.sql


@dataclass
class Table:
    """`rows` is a relation with each column's `sql`, and two more columns:

    `flaw` says why a row cannot be used, and `weight` is how many of the file's rows it stands for.
    A cell that is empty is ''. In a `sparse` table, NULL is a cell that the row does not have.
    """

    workspace: Workspace
    rows: str
    columns: list[Column]
    tally: Tally
    sparse: bool = False
    separator: str | None = None
    _by_key: dict[str, list[Column]] = field(init=False, default_factory=dict)

    def __post_init__(self) -> None:
        self.workspace.make_room(len(self.columns))
        for column in self.columns:
            self._by_key.setdefault(headers.key(column.name), []).append(column)

    @cached_property
    def head(self) -> str:
        """The first rows, from which spellings are guessed."""
        limit = max(_HEAD_CELLS // max(len(self.columns), 1), _FEWEST_HEAD_ROWS)
        return self.workspace.store(f"FROM {self.rows} WHERE flaw IS NULL LIMIT {limit}")

    @property
    def whole(self) -> str:
        return f"(FROM {self.rows} WHERE flaw IS NULL)"

    def find(self, *names: str) -> Column | None:
        """The column with the first of these names that the table has, in any spelling."""
        for name in names:
            if alike := self._by_key.get(headers.key(name)):
                return next((column for column in alike if column.name == name), alike[0])
        return None

    def require(self, name: str, flag: str) -> Column:
        if column := self.find(name):
            return column
        raise InputError(f"{flag} names {name!r}, but {self.describe()}")

    def describe(self) -> str:
        if not self.columns:
            return f"nothing in it can be used ({listed(list(self.tally.skipped))})"
        return f"the columns are {listed([column.name for column in self.columns], most=20)}"
