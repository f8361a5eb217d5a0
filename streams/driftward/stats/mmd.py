"""The maximum mean discrepancy (Gretton and others, 2012): drift in many columns at once."""

import numpy as np

from driftward.arrays import Floats
from driftward.stats.classifier import standardise

PERMUTATIONS = 499


def mmd_test(reference: Floats, current: Floats, rng: np.random.Generator) -> tuple[float, float]:
    """The unbiased squared MMD and its permutation p-value. Each sample has a row for each case.

    The kernel is Gaussian on standardised columns, as wide as the median distance between cases.
    """
    kernel = _gaussian_kernel(standardise(np.concatenate([reference, current])))
    m, n = len(reference), len(current)
    sides = np.tile(np.arange(m + n) >= m, (PERMUTATIONS + 1, 1)).astype(np.float64)
    rng.permuted(sides[1:], axis=1, out=sides[1:])
    within_current = np.einsum("ij,ij->i", sides @ kernel, sides)
    across = sides @ kernel.sum(axis=1) - within_current
    within_reference = kernel.sum() - within_current - 2 * across
    mmd = within_reference / (m * (m - 1)) + within_current / (n * (n - 1)) - 2 * across / (m * n)
    return float(mmd[0]), float(np.mean(mmd >= mmd[0] - 1e-12))


def _gaussian_kernel(cases: Floats) -> Floats:
    """With zeros on the diagonal, which is what makes the estimate unbiased."""
    lengths = np.square(cases).sum(axis=1)
    squared = lengths[:, None] + lengths - 2 * cases @ cases.T
    sample = squared[:: max(len(cases) // 100, 1)]
    apart = sample[sample > 1e-9]
    kernel: Floats = np.exp(squared / -(np.median(apart) if len(apart) else 1.0))
    np.fill_diagonal(kernel, 0)
    return kernel
