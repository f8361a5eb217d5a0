"""A feature's daily rhythm, so that each hour is set against the same hour of other days."""

import math

import msgspec
import numpy as np

from driftward.arrays import Floats
from driftward.monitors.wearable.hours import HOURS, trimmed_mean
from driftward.stats.jit import kernel

_MEMORY_DAYS = 28
_FAMILIAR_DAYS = 3


class Rhythm(msgspec.Struct, array_like=True):
    """`offsets` is each hour's usual distance from the day's centre, learned from `days` days."""

    offsets: Floats = msgspec.field(default_factory=lambda: np.zeros(HOURS))
    days: Floats = msgspec.field(default_factory=lambda: np.zeros(HOURS))
    centre: float = math.nan
    hour_variance: float = 0.0  # of one hour about the usual value for that hour
    learned: int = 0

    def levelled(self, means: Floats) -> tuple[Floats, int]:
        """Hourly means less the rhythm, NaN at unfamiliar hours, and how many those are."""
        needed = min(_FAMILIAR_DAYS, 1 + self.learned // 4)
        return _levelled(means, self.offsets, self.days, needed)

    def expected(self, drift: float) -> Floats:
        """Each hour's usual mean, moved by `drift`; NaN at hours never seen."""
        expected = self.offsets + (self.centre + drift)
        expected[self.days == 0] = np.nan
        return expected

    def learn(self, means: Floats) -> None:
        centre, variance = _learn(_tamed(means), self.offsets, self.days, self.centre)
        if math.isnan(centre):
            return
        self.learned += 1
        if self.learned == 1:
            self.centre = centre
            return
        self.centre += (centre - self.centre) / min(self.learned, _MEMORY_DAYS)
        self.hour_variance += (variance - self.hour_variance) / min(self.learned - 1, _MEMORY_DAYS)


@kernel
def _levelled(means: Floats, offsets: Floats, days: Floats, needed: int) -> tuple[Floats, int]:
    levelled, unfamiliar = np.empty(HOURS), 0
    for hour in range(HOURS):
        levelled[hour] = means[hour] - offsets[hour]
        if days[hour] < needed and not math.isnan(means[hour]):
            levelled[hour] = np.nan
            unfamiliar += 1
    return levelled, unfamiliar


@kernel
def _tamed(means: Floats) -> Floats:
    """With wild hours drawn in, so that one bad reading does not bend the rhythm for weeks."""
    low, high = trimmed_mean(means, 0.2, 0.3)[0], trimmed_mean(means, 0.7, 0.8)[0]
    tamed, margin = np.empty(HOURS), 4 * (high - low)
    for hour in range(HOURS):
        mean = means[hour]
        tamed[hour] = mean if math.isnan(mean) else min(max(mean, low - margin), high + margin)
    return tamed


@kernel
def _learn(means: Floats, offsets: Floats, days: Floats, usual: float) -> tuple[float, float]:
    """Update the offsets. Returns the day's centre, and its hours' variance about the usual.

    Only hours seen before set the centre, so wearing the device at new hours does not move it.
    """
    known = worn = 0
    known_sum = worn_sum = squares = 0.0
    for hour in range(HOURS):
        if not math.isnan(means[hour]):
            worn += 1
            worn_sum += means[hour]
            if days[hour]:
                known += 1
                known_sum += means[hour] - offsets[hour]
                squares += (means[hour] - offsets[hour] - usual) ** 2
    if worn == 0:
        return np.nan, np.nan
    centre = known_sum / known if known else worn_sum / worn if math.isnan(usual) else usual
    for hour in range(HOURS):
        if not math.isnan(means[hour]):
            days[hour] = min(days[hour] + 1, _MEMORY_DAYS)
            offsets[hour] += (means[hour] - centre - offsets[hour]) / days[hour]
    return centre, squares / max(known, 1)
