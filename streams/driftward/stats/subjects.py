"""Rows of one subject, such as a patient's hours or two eyes, are not independent evidence."""

import numpy as np

from driftward.arrays import Floats, Ints, Texts
from driftward.cells import ABSENT, LARGEST_NUMBER
from driftward.stats.jit import kernel


def number_subjects(subjects: Texts) -> Ints:
    """Count the subjects from 0, as they first appear. A row without one is its own subject."""
    named = subjects.tolist()
    if named.count(None) == len(named):
        return np.arange(len(named))
    numbers: dict[object, int] = {}
    keys = (object() if subject is None else subject for subject in named)
    return np.fromiter((numbers.setdefault(key, len(numbers)) for key in keys), np.int64)


def per_subject(values: Floats, subjects: Texts) -> Floats:
    """Reduce a matrix of cells, with a column for each event, to a column for each subject."""
    return per_unit(values, number_subjects(subjects))


def per_unit(values: Floats, units: Ints) -> Floats:
    """Each unit's mean number or, if it has any, its commonest category. Units count from 0."""
    values = np.require(values, np.float64, ["C", "W"])
    reduced = np.full((len(values), units.max(initial=-1) + 1), ABSENT)
    _means(values, units, reduced)
    is_category = values > LARGEST_NUMBER
    for feature in np.flatnonzero(is_category.any(axis=1)):
        where = is_category[feature]
        _commonest(values[feature, where], units[where], reduced[feature])
    return reduced


def one_each(values: Floats, units: Ints) -> tuple[Floats, Ints]:
    """A row picked at random from each unit: its cells, with gaps filled from the unit's other
    rows, and its index. A mean narrows with the number of rows behind it; a single row does not.
    """
    shuffled = np.random.default_rng(len(units)).permutation(len(units))
    order = shuffled[units[shuffled].argsort(kind="stable")]
    starts = np.flatnonzero(np.diff(units[order], prepend=-1))
    cells = np.pad(values[:, order], ((0, 0), (0, 1)), constant_values=np.nan)
    known = np.where(np.isfinite(cells), np.arange(len(units) + 1), len(units))
    first_known = np.minimum.reduceat(known, starts, axis=1)
    return np.take_along_axis(cells, first_known, axis=1), order[starts]


def _commonest(cells: Floats, units: Ints, reduced: Floats) -> None:
    """A tie goes to the category that came first, which favours none of them."""
    categories, codes = np.unique(cells, return_inverse=True)
    pairs = units * len(categories) + codes
    _, first, counts = np.unique(pairs, return_index=True, return_counts=True)
    ranked = first[np.lexsort((first, -counts))]
    owners, best = np.unique(units[ranked], return_index=True)
    reduced[owners] = cells[ranked[best]]


@kernel
def _means(values: Floats, units: Ints, means: Floats) -> None:
    """Running means, so that a value repeated stays that very value and keeps its ties."""
    for feature in range(len(values)):
        mean, seen = means[feature], np.zeros(means.shape[1])
        for event in range(len(units)):
            cell, unit = values[feature, event], units[event]
            if ABSENT < cell <= LARGEST_NUMBER:
                seen[unit] += 1
                so_far = mean[unit] if seen[unit] > 1 else cell
                mean[unit] = so_far + (cell - so_far) / seen[unit]
            elif np.isnan(cell) and not seen[unit]:
                mean[unit] = np.nan
