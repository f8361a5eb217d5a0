"""The p-value of a two-sided, two-sample Kolmogorov-Smirnov distance."""

import math
from typing import overload

import numpy as np

from driftward.arrays import Floats
from driftward.stats.jit import kernel

# SciPy's test counts lattice paths up to this size. Above it, it takes the one-sample law.
_LARGEST_EXACT = 10_000
_SMALLEST_ASYMPTOTIC = 40
# Far below any level of significance; counting paths there would only cost time.
_NEGLIGIBLE = 1e-12


@overload
def ks_p_value(distance: float, n_reference: float, n_current: float) -> float: ...
@overload
def ks_p_value(
    distance: Floats, n_reference: Floats | float, n_current: Floats | float
) -> Floats: ...
def ks_p_value(
    distance: Floats | float, n_reference: Floats | float, n_current: Floats | float
) -> Floats | float:
    """The p-value at effective sample sizes, which need not be whole; NaN if a side is empty.

    This is the limit law, so it errs on the side of a larger p for samples of a few values.
    """
    from scipy.special import kolmogorov

    with np.errstate(invalid="ignore", divide="ignore"):
        size = 1 / (np.divide(1, n_reference) + np.divide(1, n_current))
    p: Floats | float = kolmogorov(distance * np.sqrt(np.where(size > 0, size, np.nan)))
    return p


def exact_p_value(distance: float, m: int, n: int) -> float:
    """The p-value that `scipy.stats.ks_2samp` gives, to rounding. For close calls."""
    if max(m, n) <= _LARGEST_EXACT:
        return _share_of_paths_outside(distance, max(m, n), min(m, n))
    from scipy.stats import kstwo

    return float(kstwo.sf(distance, round(m * n / (m + n))))


@kernel
def quick_p_value(distance: float, m: int, n: int) -> float:
    """Within 5% of `exact_p_value` wherever that is above 1e-4, given 5 values a side."""
    if m < n:
        m, n = n, m
    if m > _LARGEST_EXACT:
        return _one_sample(distance, int(np.rint(m / (m + n) * n)))
    # Hodges' shift (1958, equation 5.3), less half a step of the lattice that distances lie on.
    shift = (m + 2 * n - 3 * math.gcd(m, n)) / (6 * math.sqrt(m * n * (m + n)))
    p = _limit_law(distance, m * n / (m + n), shift)
    if p < _NEGLIGIBLE or _has_settled(m, n):
        return p
    return _share_of_paths_outside(distance, m, n)


@kernel
def _has_settled(m: int, n: int) -> bool:
    """Whether the limit law is close enough, by bounds found against the exact one. `m >= n`.

    It is soonest for very unequal sizes, and last where `m` is nearly once or twice `n`.
    """
    if 0 < m - n < 10 or 0 < abs(m - 2 * n) < 5:
        return n >= 3000
    return n >= 500 or (n >= _SMALLEST_ASYMPTOTIC and m * m >= 5000 * n)


@kernel
def _limit_law(distance: float, size: float, shift: float) -> float:
    """Kolmogorov's tail, 2 Σ (-1)^(k-1) exp(-2 k² z²), with z corrected for the finite size."""
    z = distance * math.sqrt(size)
    z += shift + z * (z * z - 1) / (9 * size)
    if z < 0.25:
        return 1.0
    total, sign = 0.0, 2.0
    for k in range(1, int(5 / z) + 2):
        total += sign * math.exp(-2 * k * k * z * z)
        sign = -sign
    return total


@kernel
def _one_sample(distance: float, n: int) -> float:
    p = _limit_law(distance, float(n), 1 / (6 * math.sqrt(n)))
    if n >= _SMALLEST_ASYMPTOTIC or (p > 0.3 and distance < 0.5):
        return p
    # In the tail the two sides hardly overlap: twice Birnbaum and Tingey's one-sided sum.
    total = log_choices = 0.0
    for j in range(n):
        reach = distance + j / n
        if reach >= 1:
            break
        total += math.exp(log_choices + (n - j) * math.log1p(-reach) + (j - 1) * math.log(reach))
        log_choices += math.log((n - j) / (j + 1))
    return 2 * distance * total


@kernel
def _share_of_paths_outside(distance: float, m: int, n: int) -> float:
    """The chance that a random ordering of the pooled samples strays as far as `distance`.

    After `drawn` values, `alive[j + 1]` is the chance that `j` came from the sample of `n`, and
    that the path has not yet strayed. Summing what leaves the band keeps a tiny p accurate.
    """
    bound = np.rint(distance * m * n)
    alive, after = np.zeros(n + 3), np.zeros(n + 3)
    alive[1], outside = 1.0, 0.0
    low = high = 0
    for drawn in range(m + n):
        high += high < n
        before, into = alive[low : high + 2], after[low + 1 : high + 2]
        scale, left_of_m, left_of_n = 1 / (m + n - drawn), m - drawn + low, n - low + 1
        for k in range(len(into)):
            into[k] = (before[k + 1] * (left_of_m + k) + before[k] * (left_of_n - k)) * scale
        while low <= high and (drawn + 1) * n - low * (m + n) >= bound:
            outside += after[low + 1]
            low += 1
        while low <= high and high * (m + n) - (drawn + 1) * n >= bound:
            outside += after[high + 1]
            high -= 1
        if low > high:
            return 1.0
        after[low] = after[high + 2] = 0.0
        alive, after = after, alive
    return outside if outside < 1 else 1.0
