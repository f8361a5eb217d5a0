"""The reference that one model's scans at one clinic are set against, and the window to set."""

import sys
from itertools import compress

import msgspec

from driftward.arrays import Bools, Ints
from driftward.config.scan import ScanSettings
from driftward.events.rows import Rows, concatenate, no_rows
from driftward.monitors.scan.reference import DriftReference, build_reference
from driftward.monitors.scan.units import count_units, first_units, last_units
from driftward.windows.panes import Pane
from driftward.windows.parts import Parts

_MOST_ROWS_A_UNIT = 50  # bounds what is kept when a few subjects have very many rows
_WEEKS_REMEMBERED = 8
WHOLE_WEEK = sys.maxsize


class BaselineState(msgspec.Struct):
    """Weeks are named by the day number of their Monday."""

    rebased: bool = False  # a review has put a learned reference in the golden set's place
    learned_units: int = 0
    complete: bool = False
    sent: list[str] = []  # the columns that the clinic has sent
    judged_from: dict[int, int] = {}  # by week: the rows before this one are not to be judged
    drifted_in: int | None = None  # the latest week that showed drift
    reviewed_in: int | None = None  # the week that was running at the latest review
    untrusted_since: int | None = None  # the start of the present run of untrusted weeks


class Baseline:
    """The golden set, or else a reference learned from the first scans.

    That is fixed within the week if the clinic is busy. Otherwise it is used from the end of the
    week that completes the warm-up, and grows by clean weeks to its full size.
    """

    def __init__(
        self,
        name: str,
        golden: DriftReference | None,
        state: BaselineState,
        parts: Parts,
        settings: ScanSettings,
    ) -> None:
        self.state, self._golden = state, golden
        self._name, self._parts, self._settings = name, parts, settings
        self._watch = settings.drift
        self._thin_window = settings.drift.least_window * 3 // 2

    @property
    def is_learned(self) -> bool:
        return self._golden is None or self.state.rebased

    @property
    def reference(self) -> DriftReference | None:
        if self.is_learned:
            return self._parts.find(f"{self._name}/reference", DriftReference)
        return self._golden

    def learn(self, rows: Rows, *, week_ended: bool) -> Rows | None:
        """Add these rows. If that gives a new reference, return all the rows behind it."""
        state, watch = self.state, self._watch
        if not self.is_learned or state.complete:
            return None
        rows = first_units(concatenate([self._rows("learning"), rows]), watch.reference_size)
        most_rows = _MOST_ROWS_A_UNIT * watch.reference_size
        rows = rows[:most_rows]
        state.learned_units = count_units(rows)
        state.complete = state.learned_units == watch.reference_size or len(rows) == most_rows
        if state.complete:
            self._parts.drop(f"{self._name}/learning")
        else:
            self._parts.put(f"{self._name}/learning", rows)
        if not (state.complete or (week_ended and state.learned_units >= watch.warmup)):
            return None
        learned = build_reference(rows, self._settings.covariates, watch.reference_size)
        self._parts.put(f"{self._name}/reference", learned)
        state.sent = list(compress(learned.columns, learned.presence > 0))
        return rows

    def gathered(self, running: Pane | None) -> int:
        """About how far learning has come: the running week's latest rows wait for a look."""
        waiting = len(running.log) - self.state.judged_from.get(running.number, 0) if running else 0
        return self.state.learned_units + waiting

    def unlearned(self, monday: int, positions: Ints) -> Bools:
        """Which of these positions among the week's rows are to be judged."""
        return positions >= self.state.judged_from.get(monday, 0)

    def skip(self, monday: int, rows: int) -> None:
        """Leave the week's first rows unjudged."""
        oldest = monday - 7 * _WEEKS_REMEMBERED
        kept = {day: start for day, start in self.state.judged_from.items() if day > oldest}
        self.state.judged_from = kept | {monday: rows}

    def window(self, week: Rows, start: int) -> Rows:
        """The week's rows, topped up from before its start if they are too few to judge."""
        if count_units(week) >= self._watch.least_window:
            return week
        return self.topped_up(week, start, self._thin_window)

    def topped_up(self, week: Rows, start: int, units: int) -> Rows:
        """The latest units of the week and of the weeks before its start."""
        earlier = self._rows("latest")
        return _latest(units, earlier[earlier.time < start], week)

    def keep_latest(self, week: Rows) -> None:
        units = max(self._thin_window, self._watch.lasting_window)
        self._parts.put(f"{self._name}/latest", _latest(units, self._rows("latest"), week))

    def reviewed(self, new_normal: bool) -> None:
        """A new normal is learned from the scans to come."""
        self._parts.drop(f"{self._name}/latest")
        if new_normal:
            self.forget(rebased=True)

    def forget(self, *, rebased: bool) -> None:
        self._parts.drop(f"{self._name}/reference")
        self._parts.drop(f"{self._name}/learning")
        self.state.rebased, self.state.learned_units, self.state.complete = rebased, 0, False

    def _rows(self, part: str) -> Rows:
        return self._parts.find(f"{self._name}/{part}", Rows) or no_rows()


def _latest(units: int, *pieces: Rows) -> Rows:
    most_rows = _MOST_ROWS_A_UNIT * units
    return last_units(concatenate([piece[-most_rows:] for piece in pieces])[-most_rows:], units)
