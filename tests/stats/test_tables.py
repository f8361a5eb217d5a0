import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from driftward.cells import ABSENT, category
from driftward.stats.contrast import contrast
from driftward.stats.tables import add, empty_tables, quantiles, subtract, tabulate, thin

cells = st.sampled_from([np.nan, ABSENT, 0.0, 1.0, 98.0]) | st.floats(-1e6, 1e6)
matrices = arrays(float, st.tuples(st.integers(0, 3), st.integers(0, 30)), elements=cells)
seeded = settings(derandomize=True, deadline=None, max_examples=60)


def assert_same(a, b):
    for field in a.__struct_fields__:
        np.testing.assert_array_equal(getattr(a, field), getattr(b, field))


@seeded
@given(matrices, st.lists(st.floats(0, 1), max_size=5))
def test_summaries_equal_numpys(values, probabilities):
    tables = tabulate(values)
    for feature, row in enumerate(values):
        numbers = row[np.isfinite(row)]
        assert tables.n[feature] == len(numbers)
        assert tables.missing[feature] == np.isnan(row).sum()
        np.testing.assert_array_equal(np.repeat(*tables.table(feature)), np.sort(numbers))
        found = quantiles(tables, probabilities)[feature]
        if len(numbers):
            np.testing.assert_array_equal(found, np.quantile(numbers, probabilities))
            assert tables.mean[feature] == pytest.approx(numbers.mean(), abs=1e-8)
        else:
            assert np.isnan([*found, tables.mean[feature]]).all()
        std = numbers.std(ddof=1) if len(numbers) > 1 else np.nan
        assert tables.std[feature] == pytest.approx(std, abs=1e-8, nan_ok=True)


@seeded
@given(matrices, st.integers(0, 30))
def test_any_split_adds_up_to_the_whole(values, cut):
    assert_same(add(tabulate(values[:, :cut]), tabulate(values[:, cut:])), tabulate(values))


@seeded
@given(matrices, matrices)
def test_subtracting_undoes_adding_whatever_the_number_of_features(first, second):
    a, b = tabulate(first), tabulate(second)
    assert_same(subtract(add(a, b), b), a.padded(len(b)))
    assert_same(add(empty_tables(), a), a)


def test_an_expired_outlier_leaves_nothing_in_the_spread():
    kept, outlier = tabulate(np.array([[36.5, 37.0, 37.5]])), tabulate(np.array([[3.4e38]]))
    assert subtract(add(kept, outlier), outlier).std[0] == 0.5


def test_categories_have_no_mean_but_a_stray_text_spoils_none():
    tables = tabulate(np.array([[category("a"), category("b"), 1], [1, 3, category("error")]]))
    np.testing.assert_array_equal(tables.mean, [np.nan, 2])
    np.testing.assert_array_equal(quantiles(tables, [1.0]), [[np.nan], [3]])


@pytest.mark.parametrize("limit", [5, 50, 2000])
def test_thinning_keeps_its_bound_and_the_moments(limit):
    rng = np.random.default_rng(limit)
    mostly_zero = np.where(rng.random(9000) < 0.6, 0, rng.lognormal(size=9000))
    whole = tabulate(np.array([rng.normal(size=9000), mostly_zero, rng.integers(0, 4, 9000)]))
    thinned = thin(whole, limit)
    assert np.diff(thinned.starts).max() <= limit
    assert (contrast(whole, thinned).ks < [2 / (limit - 3)] * 2 + [1e-15]).all()
    np.testing.assert_allclose(thinned.moments(), whole.moments(), rtol=1e-9)
    assert_same(subtract(add(whole, thinned), thinned), whole)


def test_categories_are_never_thinned():
    tables = tabulate(np.array([[category(str(code)) for code in range(100)]]))
    assert_same(thin(tables, 10), tables)
