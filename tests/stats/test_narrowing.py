import msgspec
import numpy as np
import pytest

from driftward import compare, prepare
from driftward.cells import ABSENT, category
from driftward.stats.contrast import contrast
from driftward.stats.narrowing import WORTHWHILE_EVENTS, narrowed_tables
from driftward.stats.tables import tabulate


def awkward_features(rng, events, shift):
    def normal():
        return rng.normal(shift, size=events)

    def with_some(share, cells):
        return np.where(rng.random(events) < share, rng.choice(cells, events), normal())

    texts = [category("low"), category("high")]
    return np.array(
        [
            *(normal(), normal().round(), normal().round(2), np.exp(4 * normal())),
            *(1 + 1e-6 * normal(), 1e60 * normal(), 1e-320 * normal(), np.full(events, shift)),
            normal() + 50 * (np.arange(events) >= events // 2),  # the median lies in a void
            normal().round(1).astype(np.float32 if shift else np.float64),
            *(with_some(0.3, [np.nan, ABSENT]), with_some(1 if shift else 0.5, [np.nan])),
            *(with_some(0.01, texts), with_some(0.7, texts), with_some(0.4, [0.0, -0.0])),
        ]
    )


@pytest.mark.parametrize("shift", [0.0, 0.05, 3.0])
@pytest.mark.parametrize("sizes", [(30_000, 20_000), (20_001, 50), (7, 5_000), (1, 1)])
def test_narrowed_tables_give_the_same_contrast_to_the_last_bit(sizes, shift):
    rng = np.random.default_rng(sizes)
    a, b = awkward_features(rng, sizes[0], 0.0), awkward_features(rng, sizes[1], shift)
    full = contrast(tabulate(a), tabulate(b))
    narrowed = contrast(*narrowed_tables(a, b))
    np.testing.assert_equal(msgspec.structs.asdict(narrowed), msgspec.structs.asdict(full))


def test_long_tables_are_narrowed_and_the_callers_arrays_stay_whole():
    reference, current = np.random.default_rng(0).normal(size=(2, WORTHWHILE_EVENTS, 1))
    result = compare(reference, current)
    assert len(result.distributions.reference.values) < WORTHWHILE_EVENTS / 2
    assert result.features == compare(prepare(reference), current).features
