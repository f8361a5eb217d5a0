"""The catch rate without labels: if scores are calibrated, they say how many cases were missed."""

import math
from collections.abc import Collection
from typing import NamedTuple

import numpy as np
import xxhash

from driftward.arrays import Bools, Floats
from driftward.config.clinic import Safety

_MOST_DRAWN = 2_000  # a sum over more scans than this is drawn from its normal limit
_UNIFORM_SD = math.sqrt(1 / 12)
_WIDEST_SD = 0.5  # of any rate


class Rate(NamedTuple):
    mean: float
    sd: float
    cases: float  # how many are expected among the scans behind it


class Estimate(NamedTuple):
    rate: Rate
    low: float
    high: float


def estimate_catch_rate(chances: Floats, referred: Bools, draws: int) -> Estimate:
    """Σ p·[referred] / Σ p, with a 5-95% band from draws of the scans' labels.

    The draws are seeded from the data, in sorted order, so every replay gives the same band.

    >>> chances, referred = np.array([0.9, 0.6, 0.5]), np.array([True, True, False])
    >>> estimate_catch_rate(chances, referred, 400).rate.mean
    0.75
    """
    sides = np.sort(chances[referred]), np.sort(chances[~referred])
    rng = np.random.default_rng([xxhash.xxh3_64_intdigest(side.tobytes()) for side in sides])
    caught, missed = (_draw_cases(side, draws, rng) for side in sides)
    has_cases = caught + missed > 0
    cases = float(sides[0].sum() + sides[1].sum())
    mean = float(sides[0].sum() / cases) if cases else 0.5
    if has_cases.sum() < 2:
        return Estimate(Rate(mean, _UNIFORM_SD, cases), 0.0, 1.0)
    rates = np.sort(caught[has_cases] / (caught + missed)[has_cases])
    tail = len(rates) // 20
    low, high = min(float(rates[tail]), mean), max(float(rates[-1 - tail]), mean)
    return Estimate(Rate(mean, float(rates.std()), cases), low, high)


def pool(weeks: Collection[Rate]) -> Rate:
    """The mean weighted by expected cases, and the standard deviation of that mean."""
    cases = sum(week.cases for week in weeks)
    if not cases:
        return Rate(0.5, _UNIFORM_SD, 0.0)
    mean = sum(week.mean * week.cases for week in weeks) / cases
    return Rate(mean, math.hypot(*(week.sd * week.cases for week in weeks)) / cases, cases)


def less_graded(pooled: Rate, graded: int) -> Rate:
    """The pool without its graded cases, which count as grades. Its weight falls in proportion.

    >>> less_graded(Rate(0.9, 0.05, 40.0), 30)
    Rate(mean=0.9, sd=0.1, cases=10.0)
    """
    if not graded:
        return pooled
    left = max(pooled.cases - graded, 0.0)
    sd = pooled.sd * math.sqrt(pooled.cases / left) if left else _WIDEST_SD
    return Rate(pooled.mean, min(sd, _WIDEST_SD), left)


def weeks_to_pool(by_age: dict[int, Rate], safety: Safety) -> dict[int, Rate]:
    """The last few, by their age in weeks. A small clinic reaches further back."""
    chosen, cases = {}, 0.0
    for age, rate in sorted(by_age.items()):
        has_enough = age >= safety.pool_weeks and cases >= safety.least_cases
        if has_enough or age >= safety.longest_pool_weeks:
            break
        chosen[age], cases = rate, cases + rate.cases
    return chosen


def _draw_cases(chances: Floats, draws: int, rng: np.random.Generator) -> Floats:
    if len(chances) > _MOST_DRAWN:
        spread = math.sqrt(chances @ (1 - chances))
        return rng.normal(chances.sum(), spread, draws).round().clip(0)
    cases: Floats = (rng.random((draws, len(chances))) < chances).sum(axis=1, dtype=np.float64)
    return cases
