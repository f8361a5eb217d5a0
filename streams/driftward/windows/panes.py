"""Panes, and the windows that add and subtract their tables."""

from bisect import insort

import msgspec

from driftward.stats.tables import Tables, add, empty_tables, subtract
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
    """A set of closed panes, whose summed tables are kept up as panes enter and leave."""

    name: str
    members: list[int] = []

    def total(self, parts: Parts) -> Tables:
        return parts.get(self.name, Tables) if self.members else empty_tables()

    def enter(self, parts: Parts, number: int) -> None:
        parts.put(self.name, add(self.total(parts), parts.get(tables_name(number), Tables)))
        insort(self.members, number)

    def leave(self, parts: Parts, number: int) -> None:
        parts.put(self.name, subtract(self.total(parts), parts.get(tables_name(number), Tables)))
        self.members.remove(number)
