"""Where days, weeks and panes begin and end, in a monitor's time zone."""

from collections.abc import Callable, Iterator
from datetime import datetime
from functools import lru_cache
from typing import NamedTuple
from zoneinfo import ZoneInfo

import numpy as np

from driftward.arrays import Ints
from driftward.events.rows import Rows
from driftward.times import DAY, WEEK, monday_of, to_date, to_micros


class Span(NamedTuple):
    number: int  # of a local day or week: the day number on which it starts
    start: int
    end: int


class Calendar:
    def __init__(self, timezone: str) -> None:
        self.zone = ZoneInfo(timezone)
        self.midnight: Callable[[int], int] = lru_cache(4_096)(self._midnight)

    def _midnight(self, day: int) -> int:
        return to_micros(datetime.combine(to_date(day), datetime.min.time(), self.zone))

    def day_of(self, time: int) -> int:
        day = time // DAY + 1
        while self.midnight(day) > time:
            day -= 1
        return day

    def week_of(self, time: int) -> Span:
        monday = monday_of(self.day_of(time))
        return Span(monday, self.midnight(monday), self.midnight(monday + 7))

    def mondays_of(self, times: Ints) -> Ints:
        """The number of each time's week."""
        if not len(times):
            return np.empty(0, np.int64)
        first, last = (self.week_of(int(time)).number for time in (times.min(), times.max()))
        starts = [self.midnight(monday) for monday in range(first + 7, last + 1, 7)]
        return first + 7 * np.searchsorted(starts, times, side="right")

    def pane_of(self, time: int, length: int) -> Span:
        """Days and weeks follow the local clock, so a day may have 23 or 25 hours."""
        if length == WEEK:
            return self.week_of(time)
        if length == DAY:
            day = self.day_of(time)
            return Span(day, self.midnight(day), self.midnight(day + 1))
        number = time // length
        return Span(number, number * length, (number + 1) * length)


def split_by(rows: Rows, span_of: Callable[[int], Span]) -> Iterator[tuple[Span, Rows]]:
    """The rows of each span that has any, oldest span first, in their order of arrival."""
    while len(rows):
        span = span_of(int(rows.time.min()))
        if rows.time.max() < span.end:
            yield span, rows
            return
        inside = rows.time < span.end
        yield span, rows[inside]
        rows = rows[~inside]
