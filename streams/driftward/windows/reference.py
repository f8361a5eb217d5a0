"""A source's reference: learned from its panes, fixed by a judge, or shared from a file."""

from collections.abc import Callable
from typing import Literal, NamedTuple

import msgspec

from driftward.stats.tables import Tables, empty_tables
from driftward.windows.panes import Pane, Window, tables_name
from driftward.windows.parts import Parts

_FIXED = "reference/fixed"


class FileTables(NamedTuple):
    """A reference file's tables, which all the sources of a monitor share."""

    tables: Tables
    digest: str


class ReferenceState(msgspec.Struct):
    origin: Literal["learned", "fixed", "file"] = "learned"
    window: Window = msgspec.field(default_factory=lambda: Window("reference"))
    starts: dict[int, int] = {}  # of the panes in the window
    ready: bool = False
    frozen: bool = False
    version: int = 0
    file_digest: str = ""


class ReferenceWindow:
    def __init__(
        self,
        state: ReferenceState,
        parts: Parts,
        file: FileTables | None,
        on_change: Callable[["ReferenceWindow", str], None],
    ) -> None:
        self.state, self._parts, self._file, self._on_change = state, parts, file, on_change

    @property
    def ready(self) -> bool:
        """False while the source warms up."""
        return self.state.ready

    @property
    def version(self) -> int:
        return self.state.version

    @property
    def panes(self) -> list[int]:
        return self.state.window.members

    @property
    def tables(self) -> Tables:
        if self.state.origin == "file":
            return self.file_tables
        if self.state.origin == "fixed":
            return self._parts.get(_FIXED, Tables)
        return self.state.window.total(self._parts)

    def snapshot(self) -> Tables:
        """The same as `tables`, for a reader that comes once a week."""
        if self.state.origin == "learned":
            return self.state.window.total(self._parts, keep_up=False)
        return self.tables

    @property
    def file_tables(self) -> Tables:
        return self._file.tables if self._file else empty_tables()

    def follow_file(self) -> None:
        """Take up the monitor's reference file if it is new to this source."""
        if self._file and self._file.digest != self.state.file_digest:
            self.state.origin, self.state.file_digest = "file", self._file.digest
            self.publish("read from the reference file")

    def fix(self, tables: Tables, reason: str) -> None:
        self._parts.put(_FIXED, tables)
        self.state.origin = "fixed"
        self.publish(reason)

    def learn(self, pane: Pane) -> None:
        self.state.window.enter(self._parts, pane.number)
        self.state.starts[pane.number] = pane.start

    def forget(self, number: int) -> None:
        self.state.window.leave(self._parts, number)
        del self.state.starts[number]

    def trim(self, panes: int, unretired: set[int]) -> None:
        """Forget the oldest panes past this many, and drop the tables that nothing else needs."""
        for number in self.panes[: max(len(self.panes) - panes, 0)]:
            self.forget(number)
            if number not in unretired:
                self._parts.drop(tables_name(number))

    def set_frozen(self, reason: str | None) -> None:
        if self.ready and self.state.origin == "learned" and self.state.frozen != bool(reason):
            self.state.frozen = bool(reason)
            self.publish(f"frozen: {reason}" if reason else "learning again")

    def publish(self, reason: str) -> None:
        self.state.ready = True
        self.state.version += 1
        self._on_change(self, reason)
