"""How much independent evidence a run of readings holds."""

import numpy as np

from driftward.arrays import Floats

_FEWEST_READINGS = 10
_HIGHEST_CORRELATION = 0.999


def independent_share(values: Floats) -> float:
    """(1 − r) / (1 + r), for the lag-1 autocorrelation r of the values' ranks.

    That is the effective share of an AR(1) series. Ranks keep one wild reading from hiding the
    correlation, and r is corrected for the downward bias of a short run, (1 + 3r) / n.
    """
    if len(values) < _FEWEST_READINGS:
        return 1.0
    ordered = np.sort(values)
    ranks = ordered.searchsorted(values, "left") + ordered.searchsorted(values, "right")
    centred = ranks - ranks.mean()
    if not centred.any():
        return 1.0
    correlation = float(centred[1:] @ centred[:-1] / (centred @ centred))
    correlation += (1 + 3 * correlation) / len(values)
    correlation = min(max(correlation, 0.0), _HIGHEST_CORRELATION)
    return (1 - correlation) / (1 + correlation)
