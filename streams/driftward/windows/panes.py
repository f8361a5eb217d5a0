"""Panes, and the windows that add and subtract their tables."""

from bisect import insort
from collections.abc import Callable

import msgspec

from driftward.stats.tables import Tables, add, empty_tables, subtract, sum_of
from driftward.windows.parts import Parts
from driftward.windows.rowlog import RowLog


class Pane(msgspec.Struct, array_like=True):
    """A local day or week, another duration, or a fixed count of one source's events."""

    number: int  # rises with time; for a day or a week, the day number on which it starts
    start: int
    end: int  # not included; for a pane by count, the source's time at its last event
    log: RowLog
    weeks: list[int] = []  # the Mondays of the weeks that its rows fall in
    amended: bool = False  # it has late rows that its tables and the judges have not seen
    sealed: bool = False
    learnable: bool = True


def tables_name(pane_number: int) -> str:
    return f"tables/{pane_number}"


class Window(msgspec.Struct, array_like=True):
    """A set of closed panes. Once read, their summed tables are kept up as panes come and go."""

    name: str
    members: list[int] = []

    def total(self, parts: Parts, *, keep_up: bool = True) -> Tables:
        """A reader that comes seldom is cheaper served without `keep_up`."""
        if not self.members:
            return empty_tables()
        total = parts.find(self.name, Tables)
        if total is None:
            total = sum_of([parts.get(tables_name(number), Tables) for number in self.members])
            if keep_up:
                parts.put(self.name, total)
        return total

    def enter(self, parts: Parts, number: int) -> None:
        self._update(parts, add, number)
        insort(self.members, number)

    def leave(self, parts: Parts, number: int) -> None:
        self._update(parts, subtract, number)
        self.members.remove(number)

    def _update(
        self, parts: Parts, combine: Callable[[Tables, Tables], Tables], number: int
    ) -> None:
        if not self.members:
            parts.drop(self.name)
        elif (total := parts.find(self.name, Tables)) is not None:
            parts.put(self.name, combine(total, parts.get(tables_name(number), Tables)))
