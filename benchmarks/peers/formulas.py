"""The formulas as a textbook gives them, for the peers."""

import numpy as np


def psi(reference: np.ndarray, current: np.ndarray) -> float:
    edges = np.quantile(reference, np.linspace(0.1, 0.9, 9))
    expected, actual = (
        np.bincount(np.digitize(side, edges), minlength=10) / len(side) + 1e-6
        for side in (reference, current)
    )
    return float(np.sum((actual - expected) * np.log(actual / expected)))
