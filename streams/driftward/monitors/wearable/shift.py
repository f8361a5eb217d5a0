"""Tests for a change in a series of daily levels, which has gaps and remembers earlier days.

Ordinary days are taken as AR(1) over calendar days. Neither its coefficient nor its variance is
known, so every result is averaged over a grid of coefficients, weighted by how well each fits the
reference days, and the variance is shrunk to a prior that counts as `prior_days` of history.
"""

import math

import numpy as np

from driftward.arrays import Floats
from driftward.stats.jit import kernel

LONGEST_SUDDEN = 10  # days
_MEMORIES = np.array([0.2, 0.45, 0.65, 0.78, 0.87, 0.93])
_RAMP_DAYS = (1, 3)
_WEIGHT, _INFORMATION, _MEAN, _VARIANCE = range(4)


@kernel
def _fit(days: Floats, values: Floats, n: int, prior_sd: float, prior_days: float) -> Floats:
    """Generalised least squares on the first `n` days: a column for each coefficient."""
    fits = np.empty((4, len(_MEMORIES)))
    freedom, likeliest = prior_days + n - 1, -np.inf
    for k, memory in enumerate(_MEMORIES):
        ones, cross, squares, determinant = 1.0, values[0], values[0] ** 2, 1.0
        for i in range(1, n):
            gap = days[i] - days[i - 1]
            carry = memory if gap == 1 else memory**gap
            fresh, one, value = 1 - carry * carry, 1 - carry, values[i] - carry * values[i - 1]
            ones += one * one / fresh
            cross += one * value / fresh
            squares += value * value / fresh
            determinant *= fresh
        variance = (prior_days * prior_sd**2 + max(squares - cross**2 / ones, 1e-12)) / freedom
        fits[_WEIGHT, k] = -(math.log(determinant * ones) + freedom * math.log(variance)) / 2
        fits[_INFORMATION, k], fits[_MEAN, k], fits[_VARIANCE, k] = ones, cross / ones, variance
        likeliest = max(likeliest, fits[_WEIGHT, k])
    total = 0.0
    for k in range(len(_MEMORIES)):
        fits[_WEIGHT, k] = math.exp(fits[_WEIGHT, k] - likeliest)
        total += fits[_WEIGHT, k]
    for k in range(len(_MEMORIES)):
        fits[_WEIGHT, k] /= total
    return fits


def fit_noise(
    days: Floats, deviations: Floats, prior_sd: float, prior_days: float
) -> tuple[float, float]:
    """The day-to-day standard deviation, and the correlation of one day with the next."""
    fits = _fit(days, deviations, len(days), prior_sd, prior_days)
    return math.sqrt(fits[_WEIGHT] @ fits[_VARIANCE]), float(fits[_WEIGHT] @ _MEMORIES)


def variance_of_mean(n: int, memory: float) -> float:
    """Of `n` consecutive days, each of variance 1."""
    return (
        (1 + memory) / (1 - memory) - 2 * memory * (1 - memory**n) / (n * (1 - memory) ** 2)
    ) / n


@kernel
def _ramp_test(
    days: Floats, values: Floats, first: int, ramp: int, fits: Floats, freedom: float
) -> tuple[float, float]:
    """The z and the size of a rise that starts at `first` and takes `ramp` days."""
    # The highest day counts only as much as the next highest, so one wild day raises nothing.
    highest = cap = -np.inf
    for i in range(first, len(days)):
        highest, cap = max(highest, values[i]), max(cap, min(highest, values[i]))
    z = size = 0.0
    for k, memory in enumerate(_MEMORIES):
        ones, cross = fits[_INFORMATION, k], 0.0
        shapes = shape_ones = shape_values = last_shape = 0.0
        last = values[first - 1] - fits[_MEAN, k]
        for i in range(first, len(days)):
            gap = days[i] - days[i - 1]
            carry = memory if gap == 1 else memory**gap
            now, now_shape = (
                min(values[i], cap) - fits[_MEAN, k],
                (days[i] - days[first] + 1) / ramp,
            )
            now_shape = min(now_shape, 1.0)
            one, value, shape = 1 - carry, now - carry * last, now_shape - carry * last_shape
            precision = 1 / (1 - carry * carry)
            ones += one * one * precision
            cross += one * value * precision
            shapes += shape * shape * precision
            shape_ones += shape * one * precision
            shape_values += shape * value * precision
            last, last_shape = now, now_shape
        information = shapes - shape_ones**2 / ones
        rise = (shape_values - shape_ones * cross / ones) / information
        t_squared = rise * rise * information / fits[_VARIANCE, k]
        # Wallace's normal equivalent of Student's t.
        normal = math.sqrt((freedom - 0.5) * math.log1p(t_squared / freedom))
        z += fits[_WEIGHT, k] * math.copysign(normal, rise)
        size += fits[_WEIGHT, k] * rise
    return z, size


@kernel
def sudden_rise(
    days: Floats, values: Floats, fewest: int, prior_sd: float, prior_days: float, clip: float
) -> tuple[float, float, int]:
    """The likeliest rise of the last few days: its z, its size and the index of its first day.

    It must have lasted two days, and have `fewest` days before it. Those count no further from
    zero than `clip`, so that an old outlier does not hide it.
    """
    reference = np.empty(len(values))
    for i in range(len(values)):
        reference[i] = max(-clip, min(clip, values[i]))
    best = (0.0, 0.0, len(days) - 1)
    for first in range(len(days) - 2, max(fewest, len(days) - LONGEST_SUDDEN) - 1, -1):
        fits = _fit(days, reference, first, prior_sd, prior_days)
        for ramp in _RAMP_DAYS:
            z, size = _ramp_test(days, values, first, ramp, fits, prior_days + first - 1)
            if z > best[0]:
                best = (z, size, first)
    return best
