"""A series' usual level and its ordinary day-to-day variation."""

import math
import statistics
from typing import NamedTuple

import msgspec
import numpy as np

from driftward.arrays import Floats
from driftward.monitors.wearable.shift import fit_noise, variance_of_mean

OUTLIER_SDS = 4
_MAD_TO_SD = 1.4826
_DAYS_FOR_A_TREND = 28
# A month cannot show how far a level wanders, so its memory is taken to lie within these.
_LEAST_LONG_MEMORY, _MOST_LONG_MEMORY = 0.55, 0.98


class Prior(NamedTuple):
    """The day-to-day sd to expect, worth `days` of history, and the least changes that matter."""

    sd: float
    days: float
    min_rise: float
    min_fall: float
    lasting: float = 1.0  # the share of `days` that still counts in a baseline's own fit
    bounded: bool = True  # whether `sd` also says how far the level can wander over months

    def min_effect(self, direction: int) -> float:
        return self.min_rise if direction > 0 else self.min_fall


class Anchor(NamedTuple):
    """The level of the first weeks, which never moves: the mean of `days` days up to `last_day`."""

    level: float
    days: int
    last_day: int


class Baseline(msgspec.Struct, array_like=True, frozen=True):
    level: float
    sd: float
    memory: float  # the correlation of one day with the next
    prior: Prior
    anchor: Anchor
    version: int
    since: int  # the first day on which it is in force
    reason: str

    def z(self, value: float) -> float:
        return (value - self.level) / self.sd

    def error_from_anchor(self, days: int) -> float:
        """The standard error of a mean of this many days, less the anchor."""
        sd, memory = self.sd, max(self.memory, _LEAST_LONG_MEMORY)
        if not self.prior.bounded:
            # Take the longest memory that the history allows, with the same day-to-day moves.
            fresh = 1 - self.memory**2
            memory = min(self.memory + 2 * math.sqrt(fresh / self.anchor.days), _MOST_LONG_MEMORY)
            sd *= math.sqrt(fresh / (1 - memory**2))
        means = variance_of_mean(days, memory) + variance_of_mean(self.anchor.days, memory)
        return sd * math.sqrt(means)


def rounding(level: float) -> float:
    """A difference this small may be no more than a change of storage format."""
    return max(abs(level) * 1e-6, 1e-12)


def fit(days: Floats, values: Floats, prior: Prior) -> tuple[float, float, float]:
    """The level, day-to-day sd and memory of these days, with outliers drawn in."""
    listed = values.tolist()
    middle = statistics.median(listed)
    scale = max(_MAD_TO_SD * statistics.median([abs(v - middle) for v in listed]), prior.sd)
    if scale <= rounding(middle):  # most days are the same, so the others are no outliers
        scale = max(max(listed) - min(listed), rounding(middle))
    scaled = np.minimum(np.maximum((values - middle) / scale, -OUTLIER_SDS), OUTLIER_SDS)
    level = middle + scale * math.fsum(scaled.tolist()) / len(listed)
    if len(days) >= _DAYS_FOR_A_TREND:  # a drift must not pass for ordinary variation
        elapsed = days - days.sum() / len(days)
        scaled -= elapsed * (elapsed @ scaled / (elapsed @ elapsed))
    sd, memory = fit_noise(days, scaled, prior.sd / scale, prior.days * prior.lasting)
    return level, max(sd * scale, rounding(level)), memory
