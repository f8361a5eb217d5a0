"""Drift as a change of distribution: the current window against the reference, by PSI and KS.

It serves panes by count, reference files and categorical features. Readings in a stream follow
one another closely, so each test counts only as many as the autocorrelation leaves independent.
"""

import msgspec
import numpy as np

from driftward.alarms.book import Finding
from driftward.arrays import Bools, Floats, Ints
from driftward.config.wearable import WearableSettings
from driftward.monitors.judge import Judge, Source
from driftward.records.drift import Status
from driftward.stats.autocorrelation import independent_share
from driftward.stats.contrast import Contrast, aligned_counts, contrast
from driftward.stats.ks import ks_p_value
from driftward.stats.tables import Tables, add, quantiles, tabulate
from driftward.windows.panes import Pane

_SIGNIFICANCE = 1e-4  # for each look, shared among the features
_SMALLEST_DISTANCE = 0.1
_SMALLEST_PSI = 0.2
_SMALLEST_RISE_IN_MISSING = 0.25
_PANES_TO_RAISE, _PANES_TO_RESOLVE = 2, 3
_PANES_REMEMBERED = 15
# Days differ by more than their readings' autocorrelation tells.
_MOST_INDEPENDENT_IN_A_DURATION = 30


class DistributionState(msgspec.Struct):
    shares: dict[str, list[float]] = {}  # of independent readings, in each recent pane
    streaks: dict[str, int] = {}  # by rule: panes in a row with (+) or without (-) a finding


class DistributionJudge(Judge[DistributionState]):
    name = "distribution"
    state_type = DistributionState

    def __init__(self, source: Source, settings: WearableSettings, numbers_too: bool) -> None:
        super().__init__(source)
        self._explaining = {*settings.context, *settings.covariates}
        self._by_count, self._numbers_too = isinstance(settings.windows.pane, int), numbers_too

    @property
    def freeze_reason(self) -> str | None:
        changed = self.state.streaks.get("distribution", 0) > 0
        if changed or "distribution" in self.source.alarms.open:
            return "a distribution has changed"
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
        test = _Test(self, windows.current)
        raised = {
            "drifted": self._follow("distribution", pane, test.drift(), any(test.testable)),
            "data_quality": self._follow("missing_values", pane, test.missingness(), True),
        }
        for name, status in test.verdicts().items():
            windows.mark(pane, name, status if raised.get(status, True) else "trending")

    def preview(self, pane: Pane) -> dict[str, Status]:
        windows = self.source.windows
        if not windows.reference.ready or not self._judged():
            return {}
        verdicts = _Test(self, add(windows.current, tabulate(windows.rows(pane).values))).verdicts()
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
        return [name for name in names if name not in self._explaining]

    def _independent_share(self, cells: Floats) -> float:
        values = cells[np.isfinite(cells)]
        share = independent_share(values)
        if self._by_count or not len(values):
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
                alarms.resolve(rule, pane.end, "The readings are like their reference again.")
        self.state.streaks[rule] = streak
        return rule in alarms.open


class _Test:
    """One look at a window: which features have changed beyond doubt, and by enough to matter."""

    def __init__(self, judge: DistributionJudge, current: Tables) -> None:
        windows = judge.source.windows
        self.names, self.texts = windows.names, windows.categories
        self.reference = windows.reference.tables.padded(len(self.names))
        self.current = current.padded(len(self.names))
        self.found: Contrast = contrast(self.reference, self.current)
        shares = np.array([np.median(judge.state.shares.get(name, 1.0)) for name in self.names])
        self.judged: Bools = np.isin(self.names, judge._judged())
        self.testable: Bools = self.judged & self.found.enough
        self.level = _SIGNIFICANCE / self.judged.sum()
        self.shares = shares
        self.p_value = self._p_value(self.found.effect, self.reference.n, self.current.n)
        self.drifted: Bools = (
            self.testable
            & (self.p_value < self.level)
            & (self.found.effect >= _SMALLEST_DISTANCE)
            & (self.found.psi >= _SMALLEST_PSI)
        )
        sent = [side.n + side.missing for side in (self.reference, self.current)]
        self.was_missing = self.reference.missing / np.maximum(sent[0], 1)
        self.is_missing = self.current.missing / np.maximum(sent[1], 1)
        rise = self.is_missing - self.was_missing
        self.gone_missing: Bools = (
            self.judged
            & (rise >= _SMALLEST_RISE_IN_MISSING)
            & (self._p_value(rise, *sent) < self.level)
        )

    def _p_value(self, distance: Floats, *sizes: Ints) -> Floats:
        independent = (np.maximum(size * self.shares, 1) for size in sizes)
        return np.asarray(ks_p_value(np.nan_to_num(distance).clip(0), *independent))

    def verdicts(self) -> dict[str, Status]:
        verdicts: dict[str, Status] = {}
        for feature in np.flatnonzero(self.judged).tolist():
            status: Status = "stable" if self.testable[feature] else "too_few"
            if self.gone_missing[feature]:
                status = "data_quality"
            verdicts[self.names[feature]] = "drifted" if self.drifted[feature] else status
        return verdicts

    def drift(self) -> Finding | None:
        moved = sorted(np.flatnonzero(self.drifted).tolist(), key=lambda f: -self.found.effect[f])
        if not moved:
            return None
        first, found = moved[0], self.found
        summary = f"{self.names[first]} has moved from its reference: {self._describe(first)}"
        summary += f" (PSI {found.psi[first]:.2f})."
        if len(moved) > 1:
            summary += f" So have {', '.join(self.names[feature] for feature in moved[1:6])}."
        evidence = self._evidence(first) | {"features": [self.names[feature] for feature in moved]}
        return Finding("input_drift", "warning", f"{summary} The cause is unknown.", evidence)

    def missingness(self) -> Finding | None:
        if not self.gone_missing.any():
            return None
        feature = int(np.argmax(self.gone_missing))
        name, now, before = self.names[feature], self.is_missing[feature], self.was_missing[feature]
        summary = f"{now:.0%} of {name} readings are missing, against {before:.0%} before."
        evidence = {"feature": name, "missing_share": now, "reference_missing_share": before}
        return Finding("data_quality", "warning", summary, evidence)

    def _describe(self, feature: int) -> str:
        if self.found.categorical[feature]:
            cells, before, now = aligned_counts(self.reference, self.current, feature)
            before, now = before / before.sum(), now / now.sum()
            risen = int(np.argmax(now - before))
            text = self.texts.get(self.names[feature], {}).get(float(cells[risen]), "a category")
            return f"{text!r} is now {now[risen]:.0%} of readings, against {before[risen]:.0%}"
        was, now = (quantiles(side, (0.5,))[feature, 0] for side in (self.reference, self.current))
        if was != now:
            return f"its median is {now:.4g}, against {was:.4g}"
        was, now = self.reference.mean[feature], self.current.mean[feature]
        return f"its mean is {now:.4g}, against {was:.4g}"

    def _evidence(self, feature: int) -> dict[str, object]:
        return {
            "feature": self.names[feature],
            "psi": self.found.psi[feature],
            "ks": self.found.ks[feature],
            "p_value": self.found.p_value[feature],
            "adjusted_p_value": self.p_value[feature],
            "n": self.current.n[feature],
            "mean": self.current.mean[feature],
            "reference_n": self.reference.n[feature],
            "reference_mean": self.reference.mean[feature],
        }
