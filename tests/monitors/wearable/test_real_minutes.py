"""Two real Fitbit wearers, as they are and with their last ten days changed."""

import numpy as np
import pytest

from driftward.times import DAY, HOUR
from tests.support.wearables import Run, day_of, read_devices


@pytest.fixture(params=[0, 1])
def wearer(request, real_data):
    rows = read_devices(real_data / "fitbit_minutes.csv", "heart_rate", "steps")[request.param]
    return rows, np.unique(rows.time // DAY)[-10] * DAY


def test_no_alarm_as_it_is(wearer):
    assert not Run(wearer[0]).raised


@pytest.mark.parametrize("steps_divisor", [1, 3])
def test_8_bpm_more_alarms_within_five_days(wearer, steps_divisor):
    rows, onset = wearer
    rows.values[0, rows.time >= onset] += 8
    rows.values[1, rows.time >= onset] //= steps_divisor
    (alarm,) = Run(rows).warnings
    assert 0 < day_of(alarm, onset) <= 5


def test_an_hours_daily_run_raises_nothing(wearer):
    rows, onset = wearer
    running = (rows.time >= onset) & (rows.time % DAY // HOUR == 17)
    rows.values[:, running] = [[155], [165]]
    run = Run(rows)
    assert not run.raised
    assert "behavioural" in {level.status for level in run.levels("heart_rate")[-9:]}
