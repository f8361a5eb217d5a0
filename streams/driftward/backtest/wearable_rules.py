"""The textbook rules that a backtest sets beside the monitor."""

import statistics
from collections.abc import Iterable
from typing import NamedTuple

import msgspec
import numpy as np

from driftward.config.wearable import WearableSettings
from driftward.events.rows import Rows
from driftward.monitors.roles import is_judged
from driftward.stats.contrast import contrast
from driftward.stats.tables import Tables, add, empty_tables, quantiles, subtract, tabulate
from driftward.times import DAY
from driftward.windows.calendar import Calendar, Span

KS, PSI, TWO_NIGHTS = "Daily KS", "Daily PSI, activity gate", "Two nights over the median"
_RULES = (KS, PSI, TWO_NIGHTS)
_REFERENCE_DAYS = 14


class Textbook(msgspec.Struct):
    """The three rules, run day by day on one device. `fired` has each one's alarm times.

    KS (at 0.05, Bonferroni) and PSI (over 0.2, unless the context's is too) set each day against
    the 14 before, and alarm on every day that fails. The third alarms once for each run of two or
    more days on which `feature`'s lowest decile is `margin` past its median so far.
    """

    names: tuple[str, ...]
    vitals: list[int]
    context: list[int]
    feature: int
    margin: float
    window: list[Tables] = []
    reference: Tables = msgspec.field(default_factory=empty_tables)
    lows: list[float] = []
    run: int = 0
    tested: set[str] = set()  # KS and PSI cannot judge a day of one reading
    fired: dict[str, list[int]] = msgspec.field(default_factory=lambda: {r: [] for r in _RULES})

    def branch(self) -> "Textbook":
        """A copy from here on, with no alarms yet."""
        return msgspec.structs.replace(
            self, window=list(self.window), lows=list(self.lows), fired={r: [] for r in _RULES}
        )

    def take(self, days: Iterable["DayRows"]) -> None:
        for span, rows in days:
            today = tabulate(np.ascontiguousarray(rows.aligned(self.names).values))
            if len(self.window) == _REFERENCE_DAYS:
                self._test_distributions(today, span.end)
                self.reference = subtract(self.reference, self.window.pop(0))
            self.window.append(today)
            self.reference = add(self.reference, today)
            if today.n[self.feature]:
                self._test_nights(float(quantiles(today, (0.1,))[self.feature, 0]), span.end)

    def _test_distributions(self, today: Tables, time: int) -> None:
        found = contrast(self.reference, today)
        if not (vitals := [row for row in self.vitals if found.enough[row]]):
            return
        self.tested |= {KS, PSI}
        if (found.p_value[vitals] < 0.05 / len(vitals)).any():
            self.fired[KS].append(time)
        if (found.psi[vitals] > 0.2).any() and not (found.psi[self.context] > 0.2).any():
            self.fired[PSI].append(time)

    def _test_nights(self, low: float, time: int) -> None:
        if len(self.lows) >= _REFERENCE_DAYS:
            self.tested.add(TWO_NIGHTS)
            beyond = (low - statistics.median(self.lows)) / self.margin >= 1
            self.run = self.run + 1 if beyond else 0
            if self.run == 2:
                self.fired[TWO_NIGHTS].append(time)
        self.lows.append(low)

    def judged_days(self, days: int) -> int:
        return max(days - _REFERENCE_DAYS, 0)


class DayRows(NamedTuple):
    span: Span
    rows: Rows


def by_day(rows: Rows, settings: WearableSettings) -> list[DayRows]:
    calendar = Calendar(settings.timezone)
    rows = rows[np.argsort(rows.time, kind="stable")]
    days, start = [], 0
    while start < len(rows):
        span = calendar.pane_of(int(rows.time[start]), DAY)
        end = int(rows.time.searchsorted(span.end))
        days.append(DayRows(span, rows[start:end]))
        start = end
    return days


def textbook(
    names: tuple[str, ...], settings: WearableSettings, feature: str, margin: float
) -> Textbook:
    vitals = [row for row, name in enumerate(names) if is_judged(name, settings)]
    context = [row for row, name in enumerate(names) if name in settings.context]
    return Textbook(names, vitals, context, names.index(feature), margin)
