import numpy as np
import pytest
from scipy import stats

from driftward.stats.classifier import rank_auc
from driftward.stats.intervals import auc_interval, difference, wilson


@pytest.mark.parametrize(("hits", "n"), [(0, 5), (9, 10), (72, 100), (40, 40)])
def test_wilson_is_scipys(hits, n):
    expected = stats.binomtest(hits, n).proportion_ci(0.9, "wilson")
    assert wilson(hits / n, n, 0.9)[1:] == pytest.approx(expected)


@pytest.mark.parametrize("separation", [0.5, 3])
def test_the_auc_interval_covers_the_truth(separation):
    rng, ill = np.random.default_rng(0), np.arange(230) < 30
    truth = stats.norm.cdf(separation / np.sqrt(2))
    aucs = [rank_auc(rng.normal(separation * ill), ill) for _ in range(400)]
    intervals = [auc_interval(auc, 30, 200, 0.95) for auc in aucs]
    assert np.mean([low <= truth <= high for _, low, high in intervals]) >= 0.93


def test_the_interval_of_a_difference_covers_the_truth_and_little_more():
    hits = np.random.default_rng(0).binomial([40, 300], [0.7, 0.9], (1000, 2))
    gaps = [difference(wilson(a / 40, 40, 0.95), wilson(b / 300, 300, 0.95)) for a, b in hits]
    assert 0.93 <= np.mean([low <= -0.2 <= high for _, low, high in gaps]) <= 0.97
