import math

import numpy as np
import pytest
from scipy.stats import hypergeom

from driftward.stats.fisher import log_p_higher


@pytest.mark.parametrize("most", [8, 20_000])
def test_it_agrees_with_scipy(most):
    rng = np.random.default_rng(0)
    for size, other_size in rng.integers(1, most, (100, 2)).tolist():
        hits, other_hits = int(rng.integers(size + 1)), int(rng.integers(other_size + 1))
        exact = hypergeom.logsf(hits - 1, size + other_size, hits + other_hits, size)
        expected = exact if hits / size > other_hits / other_size else 0
        assert log_p_higher(hits, size, other_hits, other_size) == pytest.approx(expected, abs=1e-7)


def test_an_empty_group_is_no_evidence():
    assert math.exp(log_p_higher(3, 3, 0, 0)) == math.exp(log_p_higher(0, 0, 0, 3)) == 1
