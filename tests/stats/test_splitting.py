import numpy as np
from msgspec.structs import astuple

from driftward.cells import ABSENT, category
from driftward.stats.splitting import split_tables
from driftward.stats.tables import tabulate


def test_each_side_is_what_tabulating_it_gives():
    rng = np.random.default_rng(0)
    odd = rng.choice([np.nan, ABSENT, 0, 1, category("error")], 300)
    cells = np.array([odd, np.full(300, np.nan), rng.poisson(9, 300), rng.normal(size=300)])
    splits = [rng.random(300) < share for share in (0, 0.1, 0.5, 1)]

    for marked, sides in zip(splits, split_tables(cells, splits), strict=True):
        expected = tabulate(cells[:, marked]), tabulate(cells[:, ~marked])
        np.testing.assert_equal(list(map(astuple, sides)), list(map(astuple, expected)))
