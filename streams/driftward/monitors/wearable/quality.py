"""Faults of the data itself: impossible numbers, a stuck value and a change of units."""

import math
from typing import Literal, NamedTuple

import msgspec
import numpy as np

from driftward.arrays import Floats
from driftward.monitors.wearable.baseline import Baseline
from driftward.monitors.wearable.hours import HOURS, MEAN, SD, is_usable
from driftward.stats.jit import kernel

_SENTINEL_SHARE, _FEWEST_SENTINELS = 0.02, 3
_SHORTEST_STUCK = 6
_STUCK_CHANCE = 1e-6
_TEMPERATURES = {"°C": (1.0, 0.0), "°F": (1.8, 32.0), "kelvin": (1.0, 273.15)}
_FACTORS = (10, 18, 60, 100, 1000)  # 18 takes glucose from mmol/L to mg/dL


class Fault(NamedTuple):
    name: Literal["sentinel", "stuck", "units"]
    phrase: str  # follows the feature's name in a sentence
    evidence: dict[str, float | str]


def sentinels(cells: Floats, low: float, high: float, usable: int) -> Fault | None:
    """Error codes and impossible numbers, if they are more than a stray few."""
    values, counts = np.unique(cells[np.isfinite(cells)], return_counts=True)
    counts[[is_usable(value, low, high) for value in values.tolist()]] = 0
    share, commonest = counts.sum() / (counts.sum() + usable), values[counts.argmax()]
    if share < _SENTINEL_SHARE or counts.sum() < min(_FEWEST_SENTINELS, usable):
        return None
    phrase = f"has impossible values, such as {commonest:g}, in {share:.0%} of its readings"
    return Fault("sentinel", phrase, {"value": commonest, "share": share})


class Repeats(msgspec.Struct, array_like=True):
    """How often an hour with readings repeats the one before. For a daily reading, a day does."""

    last: float = math.nan
    run: int = 0
    repeats: int = 0
    hours: int = 0

    def stuck(self, hours: Floats) -> Fault | None:
        """Take in a day. A run is a fault only in a feature that used to vary."""
        self.last, self.run, longest, value, repeats, seen = _runs(hours, self.last, self.run)
        # The run's own earlier hours are no evidence of how much the feature varies.
        own = min(max(longest - repeats, 0), _SHORTEST_STUCK, self.repeats)
        chance = (self.repeats - own + 1) / (self.hours - own + 2)
        if longest >= _SHORTEST_STUCK and self._varies(own) and chance**longest < _STUCK_CHANCE:
            return Fault("stuck", f"is stuck at {value:g}", {"value": value})
        self.repeats, self.hours = self.repeats + repeats, self.hours + seen
        return None

    def _varies(self, own: int) -> bool:
        return self.hours - self.repeats > max(_SHORTEST_STUCK, self.repeats - own)


@kernel
def _runs(hours: Floats, last: float, run: int) -> tuple[float, int, int, float, int, int]:
    """The last value and its run; the longest run and its value; the hours repeated and seen."""
    longest = repeats = seen = 0
    value = last
    for hour in range(HOURS):
        mean = hours[MEAN, hour]
        if not math.isnan(mean):
            run = run + 1 if mean == last and not hours[SD, hour] > 0 else 0
            seen, repeats, last = seen + 1, repeats + (run > 0), mean
            if run > longest:
                longest, value = run, mean
    return last, run, longest, value, repeats, seen


def changed_units(typical: float, baseline: Baseline, spread: float) -> Fault | None:
    """Whether a common conversion takes the baseline to today's typical reading."""
    usual, scatter = baseline.level, max(baseline.sd, spread)
    if abs(usual) < 4 * scatter:  # near zero, any ratio comes about by chance
        return None
    for conversion, restored in _restorations(typical, usual).items():
        if abs(restored - usual) <= max(4 * baseline.sd, abs(usual) / 6):
            phrase = f"reads about {typical:.4g} where {usual:.4g} is usual, as if {conversion}"
            return Fault("units", phrase, {"typical": typical, "conversion": conversion})
    return None


def _restorations(typical: float, usual: float) -> dict[str, float]:
    """What the reading would be in the usual units, under each conversion."""
    restored = {}
    for old, (old_factor, old_offset) in _TEMPERATURES.items():
        if 15 <= (usual - old_offset) / old_factor <= 45:
            for new, (factor, offset) in _TEMPERATURES.items():
                celsius = (typical - offset) / factor
                if new != old and abs(celsius - (usual - old_offset) / old_factor) < 3:
                    restored[f"converted from {old} to {new}"] = celsius * old_factor + old_offset
    for factor in _FACTORS:
        restored[f"multiplied by {factor}"] = typical / factor
        restored[f"divided by {factor}"] = typical * factor
    return restored
