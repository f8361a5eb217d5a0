import numpy as np

from driftward.cells import ABSENT, category
from driftward.stats.subjects import one_each, per_subject


def test_a_subject_has_its_mean_or_its_commonest_category():
    a, b = category("a"), category("b")
    values = np.array([[1, 9, 2, np.nan, 7], [b, np.nan, a, a, ABSENT], [36.6] * 5])
    reduced = per_subject(values, np.array(["p", None, "p", "p", None], object))
    np.testing.assert_array_equal(reduced, [[1.5, 9, 7], [a, np.nan, ABSENT], [36.6] * 3])


def test_a_picked_row_has_its_gaps_filled_from_its_own_subject():
    values = np.array([[1, 2, 3, 4], [np.nan, np.nan, 5, np.nan]])
    cells, rows = one_each(values, np.array([0, 1, 0, 1]))
    np.testing.assert_array_equal(cells, [values[0, rows], [5, np.nan]])
    assert (rows % 2).tolist() == [0, 1]
