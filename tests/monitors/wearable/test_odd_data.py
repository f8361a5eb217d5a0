"""Whatever a device sends, the judge neither fails nor reports a number that is not one."""

import math

import numpy as np
import pytest

from driftward.cells import ABSENT
from driftward.records.wearable import DailyLevel
from tests.support.wearables import Days, Run

USUAL = {"hr": 62, "temp": 36, "spo2": 97, "x": 0, "steps": 5, "activity": 1, "wear_hours": 20}


def erratic(days, usual):
    """Stretches of ordinary readings between stretches of every kind of trouble."""
    rng, column = days.rng, days.normal(usual, days.rng.choice([0, 0.3, 3]))
    for start in rng.uniform(0, days.day[-1], rng.integers(5)):
        stretch = (days.day >= start) & (days.day < start + rng.choice([0.3, 3, 30]))
        stretch &= rng.random(len(column)) < rng.choice([0.3, 1, 1])
        troubles = [np.nan, ABSENT, 0, 65535, -1e100, 1e100, usual * 1.2 + 1, days.day[stretch]]
        column[stretch] = troubles[rng.integers(len(troubles))]
    return column


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("seed", range(16))
def test_erratic_devices(seed):
    days = Days(60, every=[15, 60, 480, 1440][seed % 4], seed=seed)
    rows = days.rows(**{k: erratic(days, v) for k, v in USUAL.items() if days.rng.random() < 0.8})
    late = days.day + 2 * (days.rng.random(len(rows)) < 0.05)
    run = Run(rows[np.argsort(late, kind="stable")])
    for record in run.records:
        if isinstance(record, DailyLevel):
            figures = record.level, record.baseline, record.low, record.high, record.z
            assert all(math.isfinite(figure) for figure in figures if figure is not None)
            assert record.status != "stable" or record.z is not None
    for message in run.messages:
        assert not {"nan", "inf"} & set(message.summary.split())
