"""Tests of all features at once, which also see a change in how features go together."""

from typing import Literal

import msgspec
import numpy as np

from driftward.arrays import Floats
from driftward.cells import LARGEST_NUMBER
from driftward.errors import InputError
from driftward.stats.contrast import Contrast

JointName = Literal["mmd", "classifier"]

_MOST_UNITS = {"mmd": 1000, "classifier": 5000}  # a side; more are sampled down
_MOST_CATEGORIES = 20


class JointResult(msgspec.Struct, frozen=True):
    """`statistic` is the squared MMD, or the classifier's cross-validated AUC."""

    test: JointName
    statistic: float
    p_value: float
    drifted: bool


def joint_test(
    test: JointName, reference: Floats, current: Floats, found: Contrast, alpha: float, seed: int
) -> JointResult:
    """Over the features that have enough values on both sides."""
    # These load SciPy, which the other tests do without.
    from driftward.stats.classifier import auc_p_value, classifier_auc
    from driftward.stats.mmd import mmd_test

    rng = seeded(seed)
    a, b = (
        sample_units(side, _MOST_UNITS[test], rng)[found.enough] for side in (reference, current)
    )
    pooled = zip(np.concatenate([a, b], axis=1), found.categorical[found.enough], strict=True)
    cases = np.column_stack([_indicators(row) if coded else _numbers(row) for row, coded in pooled])
    a, b = np.split(cases, [a.shape[1]])
    if test == "mmd":
        statistic, p_value = mmd_test(a, b, rng)
    else:
        statistic = classifier_auc(a, b)
        p_value = auc_p_value(statistic, len(a), len(b))
    return JointResult(test, statistic, p_value, p_value < alpha)


def seeded(seed: int) -> np.random.Generator:
    if seed < 0:
        raise InputError("The seed cannot be negative.")
    return np.random.default_rng(seed)


def sample_units(cells: Floats, most: int, rng: np.random.Generator) -> Floats:
    """At most so many columns, drawn at random and kept in their order."""
    if cells.shape[1] <= most:
        return cells
    return cells[:, np.sort(rng.choice(cells.shape[1], most, replace=False))]


def _numbers(cells: Floats) -> Floats:
    return np.where(np.abs(cells) <= LARGEST_NUMBER, cells, np.nan)


def _indicators(cells: Floats) -> Floats:
    categories, counts = np.unique(cells[np.isfinite(cells)], return_counts=True)
    commonest = categories[np.argsort(-counts, kind="stable")[:_MOST_CATEGORIES]]
    return np.where(np.isfinite(cells)[:, None], cells[:, None] == commonest, np.nan)
