"""A day's readings reduced to 24 hours at rest, and those to one level."""

import math

import numpy as np

from driftward.arrays import Bools, Floats, Ints
from driftward.cells import ABSENT, LARGEST_NUMBER
from driftward.stats.jit import kernel

HOURS = 24
MINUTES = 25 * 60  # the day on which clocks go back
MEAN, SD = range(2)
_FEWEST_AT_REST = 5


@kernel
def is_usable(cell: float, low: float, high: float) -> bool:
    """A number within the bounds that is none of the codes that firmware sends for an error."""
    size = abs(cell)
    if size >= 999 and (
        cell == -999 or size in (9999.0, 32767.0, 32768.0, 65535.0, 2147483647.0, 4294967295.0)
    ):
        return False
    return low <= cell <= high


@kernel
def summarise(
    minute: Ints, cells: Floats, resting: Bools, low: float, high: float
) -> tuple[Floats, int, int]:
    """Each hour's mean and spread at rest (NaN without enough), and two counts.

    The counts are of the day's usable readings, and of its numbers that cannot be readings.
    """
    # Sums are taken from the hour's first reading, so a constant hour comes out exact.
    origin, worn, n = np.zeros(HOURS), np.zeros(HOURS), np.zeros(HOURS)
    sums, squares = np.zeros(HOURS), np.zeros(HOURS)
    usable = impossible = 0
    for i in range(len(cells)):
        cell = cells[i]
        if is_usable(cell, low, high):
            hour = min(minute[i] // 60, HOURS - 1)
            usable += 1
            worn[hour] += 1
            if resting[minute[i]]:
                if n[hour] == 0:
                    origin[hour] = cell
                n[hour] += 1
                sums[hour] += cell - origin[hour]
                squares[hour] += (cell - origin[hour]) ** 2
        elif ABSENT < cell <= LARGEST_NUMBER:
            impossible += 1
    hours = np.empty((2, HOURS))
    for hour in range(HOURS):
        hours[MEAN, hour] = hours[SD, hour] = np.nan
        if n[hour] >= min(_FEWEST_AT_REST, max(worn[hour] / 3, 1)):
            hours[MEAN, hour] = origin[hour] + sums[hour] / n[hour]
            if n[hour] >= 3:
                scatter = max(squares[hour] - sums[hour] ** 2 / n[hour], 0.0)
                hours[SD, hour] = math.sqrt(scatter / (n[hour] - 1))
    return hours, usable, impossible


@kernel
def trimmed_mean(values: Floats, start: float, stop: float) -> tuple[float, int]:
    """The mean of the values between two quantiles, and how many values are not NaN."""
    ranked, n = np.empty(len(values)), 0
    for value in values:
        if not math.isnan(value):
            place = n
            while place and ranked[place - 1] > value:
                ranked[place] = ranked[place - 1]
                place -= 1
            ranked[place] = value
            n += 1
    if n == 0:
        return np.nan, 0
    total, first, last = 0.0, int(start * n), math.ceil(stop * n)
    for place in range(first, last):
        total += ranked[place] - ranked[first]
    return ranked[first] + total / (last - first), n
