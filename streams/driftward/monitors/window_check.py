"""A window against its reference: which features changed beyond doubt, and by enough to matter."""

import statistics
from collections.abc import Mapping, Sequence

import numpy as np

from driftward.alarms.book import Finding
from driftward.arrays import Bools, Floats, Ints
from driftward.records.drift import Status
from driftward.stats.contrast import Contrast, aligned_counts, contrast
from driftward.stats.ks import ks_p_value
from driftward.stats.tables import Tables, quantiles
from driftward.windows.source_windows import SourceWindows

_SIGNIFICANCE = 1e-4  # for each look, shared among the features
_SMALLEST_DISTANCE = 0.1
_SMALLEST_PSI = 0.2
_SMALLEST_RISE_IN_MISSING = 0.25


class WindowCheck:
    """`shares` has, by feature, the share of independent readings in each recent pane."""

    def __init__(
        self,
        windows: SourceWindows,
        current: Tables,
        judged: Sequence[str],
        shares: Mapping[str, list[float]],
    ) -> None:
        self.names, self.texts = windows.names, windows.categories
        self.reference = windows.reference.tables.padded(len(self.names))
        self.current = current.padded(len(self.names))
        self.found: Contrast = contrast(self.reference, self.current)
        self.shares = np.array([statistics.median(shares.get(name, [1])) for name in self.names])
        self.judged: Bools = np.isin(self.names, judged)
        self.testable: Bools = self.judged & self.found.enough
        self.level = _SIGNIFICANCE / self.judged.sum()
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
