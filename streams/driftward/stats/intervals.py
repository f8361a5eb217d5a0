"""Estimates of a share or an AUC, with confidence intervals that hold in small samples."""

import math
from statistics import NormalDist
from typing import NamedTuple


class Estimate(NamedTuple):
    value: float = math.nan
    low: float = math.nan
    high: float = math.nan


def wilson(share: float, n: float, confidence: float) -> Estimate:
    """Wilson's score interval.

    >>> [round(end, 3) for end in wilson(0.9, 10, 0.95)]
    [0.9, 0.596, 0.982]
    """
    if not n:
        return Estimate()
    pull = NormalDist().inv_cdf((1 + confidence) / 2) ** 2 / n
    centre = (share + pull / 2) / (1 + pull)
    reach = math.sqrt(pull * (share * (1 - share) + pull / 4)) / (1 + pull)
    return Estimate(share, max(centre - reach, 0.0), min(centre + reach, 1.0))


def auc_interval(auc: float, positives: int, negatives: int, confidence: float) -> Estimate:
    """A score interval with Hanley and McNeil's variance, made symmetric in the two classes.

    That variance is auc (1 - auc) / n for the effective n below, so Wilson's interval applies.
    """
    if math.isnan(auc):
        return Estimate()
    overlap = (1 - auc) / (2 - auc) + auc / (1 + auc)
    n = positives * negatives / (1 + ((positives + negatives) / 2 - 1) * overlap)
    return wilson(auc, n, confidence)


def difference(a: Estimate, b: Estimate) -> Estimate:
    """`a - b` for independent samples, by Newcombe's rule of squaring and adding."""
    gap = a.value - b.value
    below = math.hypot(a.value - a.low, b.high - b.value)
    above = math.hypot(a.high - a.value, b.value - b.low)
    return Estimate(gap, gap - below, gap + above)
