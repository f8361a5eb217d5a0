"""Fisher's exact test, in logs so that overwhelming evidence can still be ranked."""

import math


def log_p_higher(hits: int, size: int, other_hits: int, other_size: int) -> float:
    """The log of Fisher's one-sided p that the first group's share is the higher.

    Where it is no higher the answer is 0, a p of 1.

    >>> round(1 / math.exp(log_p_higher(5, 5, 0, 5)))
    252
    """
    if hits * other_size <= other_hits * size:
        return 0.0
    first = (
        _log_choose(size, hits)
        + _log_choose(other_size, other_hits)
        - _log_choose(size + other_size, hits + other_hits)
    )
    term = total = 1.0
    while term > total * 1e-12:  # each step moves one hit across, until none is left to move
        term *= (size - hits) * other_hits / ((hits + 1) * (other_size - other_hits + 1))
        total, hits, other_hits = total + term, hits + 1, other_hits - 1
    return min(first + math.log(total), 0.0)


def _log_choose(n: int, k: int) -> float:
    return math.lgamma(n + 1) - math.lgamma(k + 1) - math.lgamma(n - k + 1)
