"""A worker seldom collects garbage, so a source that it drops must be freed without that."""

import gc
import weakref

import numpy as np
import pytest

from driftward.config.common import WindowSettings
from driftward.config.scan import ScanSettings
from driftward.engine import Engine
from driftward.events.rows import concatenate
from driftward.monitors.judge import Monitor
from driftward.times import HOUR
from tests.support.clinics import scans, validation
from tests.support.engine_runs import readings, wearable


def rising():
    level = np.random.default_rng(0).normal(60, 3, 24 * 30) + np.repeat([0, 0, 20], 24 * 10)
    rows = readings(HOUR, heart_rate=level)
    rows.fields["score"] = level / 100
    return rows


def weeks_of_scans():
    rng = np.random.default_rng(0)
    return concatenate([scans(rng, 200, week, features=2, width=4) for week in range(1, 9)])


CASES = {
    "days": lambda: (wearable(), rising()),
    "counts": lambda: (wearable(windows=WindowSettings(pane=24)), rising()),
    "a reference file": lambda: (wearable(rising()[:200]), rising()),
    "scans": lambda: (Monitor("scan", ScanSettings()), weeks_of_scans()),
    "a golden set": lambda: (Monitor("scan", ScanSettings(), validation(2, 4)), weeks_of_scans()),
}


@pytest.fixture
def no_collection():
    gc.disable()
    yield
    gc.enable()


@pytest.mark.parametrize("case", CASES)
def test_a_forgotten_source_is_freed_at_once(case, no_collection):
    monitor, rows = CASES[case]()
    # Numba's compiler leaves cycles that hold the frames of a kernel's first call.
    for engine in Engine(monitor), Engine(monitor):
        engine.absorb("a", rows)
        assert engine.settle().records
    state = weakref.ref(engine.peek("a").source.parts)

    engine.forget(["a"])

    assert state() is None
