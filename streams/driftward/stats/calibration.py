"""Turn a model's raw scores into probabilities, using cases whose labels are known."""

import msgspec
import numpy as np
from scipy.special import expit, logit

from driftward.arrays import Bools, Floats

_TINY = 1e-7  # keeps the logit of a score of exactly 0 or 1 finite
_LARGEST_MISFIT = 0.05


class Temperature(msgspec.Struct, tag="temperature", frozen=True):
    """p = sigmoid(logit(score) / T). It suits scores that are probabilities already."""

    temperature: float

    def __call__(self, scores: Floats) -> Floats:
        probabilities: Floats = expit(_logits(scores) / self.temperature)
        return probabilities


class Isotonic(msgspec.Struct, tag="isotonic", frozen=True):
    """A curve that never falls, straight between its knots. It suits scores on any scale."""

    scores: list[float]
    probabilities: list[float]

    def __call__(self, scores: Floats) -> Floats:
        return np.interp(scores, self.scores, self.probabilities)


Calibration = Temperature | Isotonic


def fit_calibration(scores: Floats, labels: Bools) -> Calibration:
    """Temperature scaling where it fits, since one parameter needs the fewest cases; else isotonic.

    It cannot fit scores outside 0 to 1, or those of a model that was trained with class weights.
    """
    if scores.min() >= 0 and scores.max() <= 1:
        scaled = fit_temperature(scores, labels)
        if _misfit(scaled(scores), labels) < _LARGEST_MISFIT:
            return scaled
    return fit_isotonic(scores, labels)


def fit_temperature(scores: Floats, labels: Bools) -> Temperature:
    """The temperature of greatest likelihood, between 1/20 and 20."""
    logits = _logits(scores)
    low, high = 1 / 20, 20.0
    for _ in range(50):  # the likelihood is concave in 1/T, so its slope crosses zero once
        middle = (low + high) / 2
        if (labels - expit(middle * logits)) @ logits > 0:
            low = middle
        else:
            high = middle
    return Temperature(1 / middle)


def fit_isotonic(scores: Floats, labels: Bools) -> Isotonic:
    """The least-squares fit. Each flat stretch has a knot at either end."""
    from scipy.optimize import isotonic_regression  # slow to import, and seldom needed

    levels, level_of, sizes = np.unique(scores, return_inverse=True, return_counts=True)
    fit = isotonic_regression(np.bincount(level_of, labels) / sizes, weights=sizes)
    knots = np.union1d(fit.blocks[:-1], fit.blocks[1:] - 1)
    return Isotonic(levels[knots].tolist(), fit.x[knots].tolist())


def cutoff_for(scores: Floats, labels: Bools, catch_rate: float) -> float:
    """The highest cut-off at which `score >= cut-off` catches this share of the cases."""
    cases = np.sort(scores[labels])
    may_miss = int(len(cases) * (1 - catch_rate) + 1e-9)
    return float(cases[min(may_miss, len(cases) - 1)])


def _misfit(probabilities: Floats, labels: Bools) -> float:
    """The widest gap between cases found and expected below any score, as a share of all cases.

    Two standard errors are forgiven, so that a small sample is not blamed for its noise.
    """
    order = probabilities.argsort(kind="stable")
    ends = np.flatnonzero(np.diff(probabilities[order], append=np.inf))
    gap = np.abs((labels - probabilities)[order].cumsum()[ends]).max()
    noise = np.sqrt(probabilities @ (1 - probabilities))
    return float((gap - 2 * noise) / labels.sum())


def _logits(scores: Floats) -> Floats:
    logits: Floats = logit(scores.clip(_TINY, 1 - _TINY))
    return logits
