"""Drift as a change of distribution: the current window against the reference, by PSI and KS.

It serves panes by count, reference files and categorical features. Readings in a stream follow
one another closely, so each test counts only as many as the autocorrelation leaves independent.
"""

from itertools import compress

import msgspec
import numpy as np

from driftward.alarms.book import Finding
from driftward.arrays import Floats
from driftward.config.wearable import WearableSettings
from driftward.monitors.judge import Judge, Source, Warmup
from driftward.monitors.roles import SHARED_FEATURES, is_judged
from driftward.monitors.window_check import WindowCheck
from driftward.records.drift import Status
from driftward.stats.autocorrelation import independent_share
from driftward.stats.tables import Tables, add, tabulate
from driftward.windows.panes import Pane

_PANES_TO_RAISE, _PANES_TO_RESOLVE = 2, 3
_PANES_REMEMBERED = 15
# Days differ by more than their readings' autocorrelation tells.
_MOST_INDEPENDENT_IN_A_DURATION = 30
_UNMATCHED = "unmatched_reference"  # the rule
_MATCHED = "The readings can be set against the reference again."
_ALIKE = "The readings are like their reference again."


class DistributionState(msgspec.Struct):
    shares: dict[str, list[float]] = {}  # of independent readings, in each recent pane
    streaks: dict[str, int] = {}  # by rule: panes in a row with (+) or without (-) a finding


class DistributionJudge(Judge[DistributionState]):
    name = "distribution"
    state_type = DistributionState

    def __init__(self, source: Source, settings: WearableSettings, numbers_too: bool) -> None:
        super().__init__(source)
        self._settings, self._numbers_too = settings, numbers_too

    @property
    def freeze_reason(self) -> str | None:
        changed = self.state.streaks.get("distribution", 0) > 0
        if changed or "distribution" in self.source.alarms.open:
            return "a distribution has changed"
        return None

    @property
    def warmup(self) -> Warmup | None:
        pane = self.source.windows.state.open
        if self._is_unmatched(self.source.windows.current) and (
            pane is None or self._is_unmatched(self._tables_of(pane))
        ):
            return Warmup(0, 1, SHARED_FEATURES)
        return None

    def close(self, pane: Pane) -> None:
        windows, judged = self.source.windows, self._judged()
        if not judged:
            return
        rows = windows.rows(pane)
        for name in judged:
            shares = self.state.shares.setdefault(name, [])
            shares.append(self._independent_share(rows.feature(name)))
            del shares[:-_PANES_REMEMBERED]
        if not windows.reference.ready or pane.number in windows.reference.panes:
            for name in judged:
                windows.mark(pane, name, "warming_up")
            return
        check = WindowCheck(windows, windows.current, judged, self.state.shares)
        self._follow(_UNMATCHED, pane, self._unmatched_finding(), True)
        raised = {
            "drifted": self._follow("distribution", pane, check.drift(), any(check.testable)),
            "data_quality": self._follow("missing_values", pane, check.missingness(), True),
        }
        for name, status in check.verdicts().items():
            windows.mark(pane, name, status if raised.get(status, True) else "trending")

    def preview(self, pane: Pane) -> dict[str, Status]:
        windows, judged = self.source.windows, self._judged()
        if not windows.reference.ready or not judged:
            return {}
        so_far = add(windows.current, self._tables_of(pane))
        verdicts = WindowCheck(windows, so_far, judged, self.state.shares).verdicts()
        alarming = "distribution" in self.source.alarms.open
        return {
            name: "trending" if status == "drifted" and not alarming else status
            for name, status in verdicts.items()
        }

    def reviewed(self, rule: str, new_normal: bool) -> None:
        self.state.streaks.pop(rule, None)

    def _judged(self) -> list[str]:
        windows = self.source.windows
        names = windows.names if self._numbers_too else windows.categories
        return [name for name in names if is_judged(name, self._settings)]

    def _tables_of(self, pane: Pane) -> Tables:
        return tabulate(self.source.windows.rows(pane).values)

    def _filed(self) -> list[str]:
        """The judged features that the reference file has values of."""
        windows = self.source.windows
        counts = zip(windows.names, windows.reference.file_tables.n, strict=False)
        return [name for name, n in counts if n and is_judged(name, self._settings)]

    def _is_unmatched(self, sent: Tables) -> bool:
        """Whether a reference file is in force, and these events have none of its features."""
        windows = self.source.windows
        if windows.reference.state.origin != "file" or not self._judged():
            return False
        names = compress(windows.names, sent.n + sent.missing)
        return set(self._filed()).isdisjoint(names)

    def _unmatched_finding(self) -> Finding | None:
        if not self._is_unmatched(self.source.windows.current):
            return None
        filed = self._filed()
        summary = (
            "This device sends none of the reference file's features "
            f"({', '.join(filed[:6]) or 'it has none to judge'}), so it is not being watched. "
            "Match the names, or resolve this with a new baseline so that it learns its own."
        )
        return Finding("data_quality", "warning", summary, {"missing": filed})

    def _independent_share(self, cells: Floats) -> float:
        values = cells[np.isfinite(cells)]
        share = independent_share(values)
        if isinstance(self._settings.windows.pane, int) or not len(values):
            return share
        return min(share, _MOST_INDEPENDENT_IN_A_DURATION / len(values))

    def _follow(self, rule: str, pane: Pane, finding: Finding | None, testable: bool) -> bool:
        """Raise and resolve only on persistence. Says whether the rule's alarm is open."""
        alarms, streak = self.source.alarms, self.state.streaks.get(rule, 0)
        if finding:
            streak = max(streak, 0) + 1
            if streak >= _PANES_TO_RAISE:
                alarms.report(rule, pane.end, finding)
        elif testable:
            streak = max(min(streak, 0) - 1, -_PANES_TO_RESOLVE)
            if streak == -_PANES_TO_RESOLVE:
                alarms.resolve(rule, pane.end, _MATCHED if rule == _UNMATCHED else _ALIKE)
        self.state.streaks[rule] = streak
        return rule in alarms.open
