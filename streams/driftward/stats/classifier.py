"""Drift in many columns at once: how well can a classifier tell two samples apart?

Both samples are standardised together and cut to their leading principal components. Neither step
sees which sample a row came from, so both are done once, and only the balanced logistic regression
is refitted for each fold. An AUC near 0.5 means that the samples look alike.
"""

import math

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, ndtr

from driftward.arrays import Bools, Floats

COMPONENTS = 50
FOLDS = 5
INVERSE_PENALTY = 0.1

_EXACT_WIDTH = 160  # above this, a randomised basis is quicker than the whole eigenproblem
_EXTRA_DIRECTIONS = 10
_POWER_STEPS = 3
_NEWTON_STEPS = 30
_NEWTON_TOLERANCE = 0.02  # the step after one this small is about its square
_CLIP = 10.0


def classifier_auc(
    reference: NDArray[np.floating],
    current: NDArray[np.floating],
    *,
    components: int = COMPONENTS,
    inverse_penalty: float = INVERSE_PENALTY,
    folds: int = FOLDS,
) -> float:
    """The AUC of out-of-fold predictions. Each sample has a row for each case, and may hold NaN.

    NaN is returned when a sample has fewer rows than there are folds.

    >>> rng = np.random.default_rng(0)
    >>> classifier_auc(rng.normal(size=(500, 8)), rng.normal(2, size=(50, 8))) > 0.99
    True
    """
    if min(len(reference), len(current)) < folds:
        return math.nan
    pooled = standardise(np.concatenate([reference, current], dtype=np.float64))
    if not pooled.shape[1]:
        return 0.5
    is_current = np.arange(len(pooled)) >= len(reference)
    fold = assign_folds(len(reference), len(current), folds)
    margins = _held_out_margins(_project(pooled, components), is_current, fold, inverse_penalty)
    return rank_auc(margins, is_current)


def rank_auc(scores: Floats, is_positive: Bools) -> float:
    """The chance that a positive outranks a negative, with a tie counted as half."""
    negatives, positives = np.sort(scores[~is_positive]), scores[is_positive]
    if not len(negatives) or not len(positives):
        return math.nan
    outranked = negatives.searchsorted(positives) + negatives.searchsorted(positives, "right")
    return float(outranked.mean() / (2 * len(negatives)))


def auc_p_value(auc: float, reference_size: int, current_size: int) -> float:
    """The one-sided chance of so high an AUC when nothing has drifted.

    Folds share their training rows, which about doubles the Mann-Whitney variance.
    """
    variance = (reference_size + current_size + 1) / (12 * reference_size * current_size)
    return float(ndtr((0.5 - auc) / math.sqrt(2 * variance)))


def standardise(table: Floats) -> Floats:
    """Centre and scale each column, put its mean where it is missing, and drop it if constant."""
    known = np.isfinite(table)
    scaled = _z_scores(table, known)
    if scaled.size and max(scaled.max(), -scaled.min()) > _CLIP:
        # One reading of 65535 would shrink every other value in its column to nothing.
        scaled = _z_scores(table, known & (np.abs(scaled) <= _CLIP)).clip(-_CLIP, _CLIP)
    varies = scaled.any(axis=0)
    return scaled if varies.all() else scaled[:, varies]


def assign_folds(reference_size: int, current_size: int, folds: int) -> NDArray[np.intp]:
    """Deal each sample's rows to the folds in turn, so that every fold spans its whole period."""
    return np.concatenate([np.arange(reference_size), np.arange(current_size)]) % folds


def _z_scores(table: Floats, counted: Bools) -> Floats:
    """Scale by the mean and spread of the counted cells."""
    count = np.maximum(counted.sum(axis=0), 1)
    mean = table.sum(axis=0, where=counted) / count
    centred: Floats = np.where(np.isfinite(table), table - mean, 0)
    spread = np.sqrt(np.square(centred).sum(axis=0, where=counted) / count)
    # A spread within float32's rounding is no signal: scaling it up would make it one.
    centred /= np.where(spread > 1e-6 * np.abs(mean), spread, np.inf)
    return centred


def _project(table: Floats, components: int) -> Floats:
    """The leading principal components. The penalty is blind to rotation, so few columns stay."""
    width = table.shape[1]
    if width <= components:
        return table
    if width > _EXACT_WIDTH:
        table = _leading_subspace(table, components + _EXTRA_DIRECTIONS)
    _, directions = np.linalg.eigh(table.T @ table)
    projected: Floats = table @ directions[:, -components:]
    return projected


def _leading_subspace(table: Floats, size: int) -> Floats:
    """Project on a basis found by power iteration (Halko, Martinsson and Tropp, 2011)."""
    single = table.astype(np.float32)
    basis = np.random.default_rng(0).standard_normal((table.shape[1], size), np.float32)
    for _ in range(_POWER_STEPS):
        basis = np.linalg.qr(single.T @ (single @ basis)).Q
    return (single @ basis).astype(np.float64)


def _held_out_margins(
    table: Floats, is_current: Bools, fold: NDArray[np.intp], inverse_penalty: float
) -> Floats:
    """Fit every fold's regression at once by Newton's method; score each row by its own fold's."""
    design = np.column_stack([table, np.ones(len(table))])
    weight = inverse_penalty * _balanced_weights(is_current, fold)
    penalty = np.append(np.ones(table.shape[1]), 1e-9)  # the intercept is free
    coefficients = np.zeros((len(weight), design.shape[1]))
    single = np.ascontiguousarray(design.T, np.float32)  # curvature only steers, so may be rough
    for _ in range(_NEWTON_STEPS):
        chance = expit(coefficients @ design.T)
        gradient = (weight * (chance - is_current)) @ design + penalty * coefficients
        curvature = (weight * chance * (1 - chance)).astype(np.float32)
        hessian = (single * curvature[:, None, :]) @ single.T + np.diag(penalty)
        step = np.linalg.solve(hessian, gradient[:, :, None])[:, :, 0]
        coefficients -= step
        if np.abs(step).max() < _NEWTON_TOLERANCE:
            break
    margins: Floats = np.einsum("ij,ij->i", design, coefficients[fold])
    return margins


def _balanced_weights(is_current: Bools, fold: NDArray[np.intp]) -> Floats:
    """For each fold, weights that leave its own rows out and give both samples equal say."""
    trains = fold != np.arange(fold.max() + 1)[:, None]
    total = trains.sum(axis=1, keepdims=True)
    current = (trains & is_current).sum(axis=1, keepdims=True)
    weights: Floats = trains * total / (2 * np.where(is_current, current, total - current))
    return weights
