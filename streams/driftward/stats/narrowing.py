"""Tables for one contrast of two long samples, with most of the sorting left out.

Cells are counted into fine bins. Only a bin that may hold the widest gap or a decile is sorted;
every other is pooled into one of its values. `contrast` finds exactly what it would in full tables.
"""

import numpy as np

from driftward.arrays import Bools, Floats, Ints
from driftward.cells import ABSENT, LARGEST_NUMBER
from driftward.stats.contrast import PSI_BINS
from driftward.stats.jit import kernel
from driftward.stats.tables import Tables, add, tabulate

WORTHWHILE_EVENTS = 100_000

_NO_VALUE, _FIRST, _LAST = 0, 1, 8_191  # The first and the last bin reach to infinity.
_SAMPLED = 1_000


def narrowed_tables(reference: Floats, current: Floats) -> tuple[Tables, Tables]:
    """Of two matrices of cells, with a row for each feature. Both are left unusable."""
    counts = np.zeros((2, len(reference), _LAST + 1), np.int64)
    members = np.zeros(counts.shape[1:])
    lengths = np.empty(counts.shape[:2], np.int64)
    for feature, rows in enumerate(zip(reference, current, strict=True)):
        grid, own = _grid(rows[0]), counts[:, feature]
        for row, binned in zip(rows, own, strict=True):
            _count(row, *grid, binned, members[feature])
        decisive = _decisive_bins(*own)
        lengths[:, feature] = [_sift(row, *grid, decisive) for row in rows]
        own[:, decisive] = 0
    return (
        add(_sifted(reference, lengths[0]), _pooled(members, counts[0])),
        add(_sifted(current, lengths[1]), _pooled(members, counts[1])),
    )


def _grid(row: Floats) -> tuple[float, float]:
    """Where the bins start, and how many go to a unit. A poor choice costs only time."""
    sample = row[:: len(row) // _SAMPLED + 1]
    numbers = np.sort(sample[np.abs(sample) <= LARGEST_NUMBER])
    outliers = len(numbers) // 200
    low, high = numbers[[outliers, -1 - outliers]].tolist() if len(numbers) else (0.0, 0.0)
    return low, _LAST / (high - low or 1.0)


def _decisive_bins(reference: Ints, current: Ints) -> Bools:
    a, b = reference[_FIRST:], current[_FIRST:]
    m, n = a.sum(), b.sum()
    decisive = np.ones(_LAST + 1, np.bool_)
    if 2 * a[-1] >= m or 2 * b[-1] >= n:  # Empty, or perhaps categories, of which each counts.
        return decisive
    below = a.cumsum()
    gaps = below * n - b.cumsum() * m
    needed = np.maximum(gaps + b * m, a * n - gaps) > np.abs(gaps).max()
    for rank in (m - 1) * np.arange(1, PSI_BINS) // PSI_BINS:
        first, last = below.searchsorted([rank - 1, rank + 1], "right")
        needed[first : last + 1] = True
    decisive[_FIRST + 1 : _LAST] = needed[1:-1]
    return decisive


def _sifted(cells: Floats, lengths: Ints) -> Tables:
    cells = cells[:, : lengths.max()]
    for row, length in zip(cells, lengths, strict=True):
        row[length:] = ABSENT
    return tabulate(cells, overwrite=True)


def _pooled(members: Floats, counts: Ints) -> Tables:
    filled, features = counts > 0, len(counts)
    starts = np.append(0, filled.sum(axis=1).cumsum())
    missing, scatter = np.zeros(features, np.int64), np.zeros(features)
    return Tables(starts, members[filled], counts[filled], counts.sum(axis=1), missing, scatter)


@kernel
def _bin(cell: float, low: float, scale: float) -> np.uint32:
    """Cells that are equal as float32 share a bin, since `effect` never looks between them."""
    place = (float(np.float32(cell)) - low) * scale
    place = place if place > _FIRST else _FIRST
    place = place if place < _LAST else _LAST
    return np.uint32(place if cell > ABSENT else _NO_VALUE)


@kernel
def _count(row: Floats, low: float, scale: float, counts: Ints, members: Floats) -> None:
    for cell in row:
        own = _bin(cell, low, scale)
        counts[own] += 1
        members[own] = cell


@kernel
def _sift(row: Floats, low: float, scale: float, wanted: Bools) -> int:
    """Move the cells of the wanted bins to the front, and return their number."""
    kept = 0
    for cell in row:
        row[np.uint64(kept)] = cell
        kept += wanted[_bin(cell, low, scale)]
    return kept
