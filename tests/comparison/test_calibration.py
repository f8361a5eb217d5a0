import tomllib

import msgspec
import numpy as np
import pytest

from driftward import InputError, calibrate, compare
from driftward.config.deployment import Config


@pytest.mark.parametrize("split", ["random", "temporal"])
@pytest.mark.parametrize("features", [1, 2, 5, 34])
def test_a_score_of_zero_is_never_drift(features, split):
    reference = np.random.default_rng(features).normal(size=(200, features))
    found = calibrate(reference, split=split)
    assert found.thresholds.minor > np.percentile(found.scores, 75)
    assert found.thresholds.major >= 0.9
    assert compare(reference, reference, thresholds=found.thresholds).level == "none"
    assert compare(reference, reference + 9, thresholds=found.thresholds).level == "major"


def test_temporal_splits_allow_for_the_references_own_trend():
    reference = np.random.default_rng(0).normal(size=(400, 10))
    reference[:, :4] += np.linspace(0, 3, 400)[:, None]
    assert calibrate(reference).thresholds.minor < 0.1
    assert calibrate(reference, split="temporal").thresholds.minor > 0.4


def test_the_seed_decides_the_splits():
    reference = np.random.default_rng(0).normal(size=(100, 5))
    first, again, other = (calibrate(reference, alpha=0.5, seed=seed).scores for seed in (1, 1, 2))
    assert first == again != other


def test_the_printed_table_is_valid_configuration():
    found = calibrate(np.random.default_rng(0).normal(size=(100, 7)))
    pasted = f'[monitors.scan]\nkind = "scan"\n\n{found.to_toml()}'
    settings = msgspec.convert(tomllib.loads(pasted), Config).monitors["scan"].governance
    assert (settings.minor, settings.moderate, settings.major) == found.thresholds


@pytest.mark.parametrize(
    ("rows", "options", "message"),
    [
        (19, {}, "needs 20 values"),
        (200, {"split": "temporal"}, "differs from itself"),
        (200, {"splits": 0}, "number of splits"),
    ],
)
def test_a_reference_that_cannot_be_calibrated_is_refused(rows, options, message):
    with pytest.raises(InputError, match=message):
        calibrate({"x": np.arange(rows)}, **options)
