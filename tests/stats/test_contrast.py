import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from driftward.cells import category
from driftward.stats.contrast import contrast
from driftward.stats.ks import exact_p_value, ks_p_value, quick_p_value
from driftward.stats.tables import empty_tables, tabulate

readings = st.sampled_from([np.nan, 0.0, 1.0, 98.0]) | st.floats(-1e6, 1e6)
samples = st.lists(readings, min_size=1, max_size=60).filter(lambda x: not np.isnan(x).all())


def between(reference, current):
    return contrast(tabulate(np.array([reference], float)), tabulate(np.array([current], float)))


def categories(**counts):
    return np.repeat([category(name) for name in counts], list(counts.values()))


def psi_by_formula(reference, current):
    edges = np.quantile(reference, np.linspace(0, 1, 11)[1:-1])
    edges = np.union1d(edges, np.nextafter(edges[1:][np.diff(edges) == 0], np.inf))
    r, c = (
        np.bincount(np.digitize(side, edges), minlength=len(edges) + 1) / len(side) + 1e-6
        for side in (reference, current)
    )
    return np.sum((c - r) * np.log(c / r))


@settings(derandomize=True, deadline=None, max_examples=150)
@given(samples, samples)
@pytest.mark.filterwarnings("ignore:ks_2samp")
def test_ks_is_scipys_and_psi_is_the_formula(reference, current):
    found = between(reference, current)
    a, b = (np.array(side)[~np.isnan(side)] for side in (reference, current))
    expected = stats.ks_2samp(a, b)
    assert found.ks[0] == pytest.approx(expected.statistic, abs=1e-12)
    # Where its exact sum rounds to just over 1, SciPy falls back on an approximation.
    tolerance = 1e-3 if found.p_value[0] > 1 - 1e-12 else 1e-6
    assert found.p_value[0] == pytest.approx(expected.pvalue, rel=tolerance, abs=1e-11)
    assert found.psi[0] == pytest.approx(psi_by_formula(a, b), abs=1e-9)


@pytest.mark.parametrize(
    ("m", "n"),
    [(130, 129), (565, 564), (500, 500), (1001, 500), (733, 521), (5000, 1000), (10_000, 7),
     (450, 40), (1120, 250), (10_001, 5), (20_000, 60), (40_320, 1440), (20_000, 20_000)],
)  # fmt: skip
def test_p_values_follow_scipys_at_every_size(m, n):
    rng = np.random.default_rng(m + n)
    for shift in np.linspace(0, 5, 8) / np.sqrt(m * n / (m + n)):
        distance, p = stats.ks_2samp(rng.normal(size=m), rng.normal(shift, size=n))
        assert exact_p_value(distance, n, m) == pytest.approx(p, rel=1e-9)
        quick = quick_p_value(distance, m, n)
        assert quick == pytest.approx(p, rel=0.05) if p > 1e-4 else quick < 1.1e-4


def test_smaller_effective_sizes_give_a_larger_p():
    p = ks_p_value(np.full(3, 0.1), np.array([5000, 50.5, 0]), 1000.0)
    assert p[0] == pytest.approx(stats.kstwobign.sf(0.1 * np.sqrt(5000 / 6)))
    assert p[1] > 0.5
    assert np.isnan(p[2])


def test_the_worked_example():
    rng = np.random.default_rng(0)
    found = between(rng.normal(62, 4, 2000), rng.normal(70, 4, 2000))
    assert found.psi[0] == pytest.approx(4.22588, abs=1e-5)


@pytest.mark.parametrize(
    ("reference", "current"),
    [
        ([98] * 100, [99] * 100),
        ([98] * 100, [97] * 100),
        ([0] * 95 + [1] * 5, [0] * 50 + [1] * 50),
        ([0] * 95 + [40, 60, 80, 100, 120], [80] * 100),
    ],
)
def test_tied_edges_hide_no_shift(reference, current):
    assert between(reference, current).psi[0] > 1


def test_tied_values_against_themselves():
    found = between([98] * 50, [98] * 50)
    assert (found.ks[0], found.psi[0], found.p_value[0]) == (0, 0, 1)


@pytest.mark.parametrize("stray", [np.nan, 65535, category("error")])
def test_one_stray_value_hides_no_shift(stray):
    rng = np.random.default_rng(1)
    found = between([*rng.normal(62, 4, 500), stray], [*rng.normal(70, 4, 500), stray])
    assert found.p_value[0] < 1e-20
    assert found.psi[0] > 2


def test_values_that_go_missing_are_no_value_drift():
    values = np.random.default_rng(2).normal(size=2000)
    found = between(values[:1000], [*values[1000:1500], *[np.nan] * 500])
    assert found.missing_p[0] < 1e-20
    assert found.p_value[0] > 0.05


@pytest.mark.parametrize("current", [[], [np.nan] * 9, [1.0], [1.0] * 4])
def test_too_little_data_is_not_enough(current):
    found = between(range(100), current)
    assert not found.enough[0]
    assert np.isnan(found.ks[0]) == (not np.isfinite(current).any())


def test_a_feature_that_one_side_lacks_has_no_figures():
    found = contrast(empty_tables(), tabulate(np.ones((2, 9))))
    assert np.isnan([found.psi, found.ks, found.p_value, found.effect, found.missing_p]).all()


def test_a_large_sample_has_a_tiny_p_and_a_tiny_effect():
    rng = np.random.default_rng(3)
    found = between(rng.normal(size=200_000), rng.normal(0.02, size=200_000))
    assert found.p_value[0] < 1e-3
    assert found.effect[0] < 0.02


def test_a_float32_round_trip_has_no_effect():
    temperatures = np.repeat([36.6, 37.1, 37.6], 100)
    found = between(temperatures, temperatures.astype(np.float32))
    assert found.ks[0] > 0.3
    assert found.effect[0] == 0


def test_equal_shares_of_categories_have_a_p_of_one():
    assert between(categories(a=50), categories(a=9)).p_value[0] == 1
    assert between(categories(a=40, b=60), categories(a=4, b=6)).p_value[0] == 1


@pytest.mark.parametrize("size", [200, 40_000])
def test_one_sighting_of_a_new_category_is_noted_and_not_significant(size):
    found = between(categories(a=size // 2, b=size // 2), categories(a=100, b=99, new=1))
    assert found.unseen[0] == 1
    assert found.p_value[0] > 0.05


def test_a_small_window_of_a_new_category_is_significant():
    found = between(categories(a=10_000), categories(new=20))
    assert found.categorical[0]
    assert np.isnan(found.ks[0])
    assert found.effect[0] == 1
    assert found.p_value[0] < 1e-20


def test_well_filled_categories_get_the_g_test():
    found = between(categories(a=300, b=500, c=200), categories(a=80, b=90, c=30))
    table = [[300, 500, 200], [80, 90, 30]]
    expected = stats.chi2_contingency(table, lambda_="log-likelihood").pvalue
    assert found.p_value[0] == pytest.approx(expected)


@pytest.mark.parametrize(("levels", "size"), [(3, 30), (40, 50), (40, 300), (500, 1000)])
def test_sparse_categories_keep_the_false_positive_rate(levels, size):
    rng = np.random.default_rng(levels)
    cells = [category(str(level)) for level in range(levels)]
    shares = 1 / np.arange(1, levels + 1)
    a, b = (tabulate(rng.choice(cells, (200, n), p=shares / shares.sum())) for n in (2000, size))
    assert np.mean(contrast(a, b).p_value < 0.05) <= 0.08
