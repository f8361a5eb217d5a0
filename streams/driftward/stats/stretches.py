"""Where in a series one explanation gives way to another, and back."""

import math

import numpy as np

from driftward.arrays import Bools, Floats


def likeliest_stretches(evidence: Floats, to_begin: float, to_end: float) -> Bools:
    """Viterbi's path. `evidence` is each step's log likelihood ratio for being in a stretch.

    Where there is none, one begins by chance in fewer than exp(-to_begin) of the steps.

    >>> likeliest_stretches(np.array([2.0, -9, 6, -1, 6, -9, 3]), 5, 2).astype(int).tolist()
    [0, 0, 1, 1, 1, 0, 0]
    """
    outside, inside, came_from_inside = 0.0, -math.inf, []
    for ratio in evidence.tolist():
        came_from_inside.append((inside - to_end > outside, inside >= outside - to_begin))
        outside, inside = max(outside, inside - to_end), max(inside, outside - to_begin) + ratio
    path, is_inside = np.zeros(len(evidence), np.bool_), inside > outside
    for step in reversed(range(len(evidence))):
        path[step], is_inside = is_inside, came_from_inside[step][is_inside]
    return path
