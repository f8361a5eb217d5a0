"""What happens to a source's state between two runs of the engine."""

import numpy as np
import pytest

from driftward.config.scan import ScanSettings
from driftward.engine import Engine
from driftward.engine.head import STATE_FORMAT, read_head
from driftward.engine.subjects import forget_subject
from driftward.errors import StateError
from driftward.monitors.judge import Monitor
from driftward.packing import pack
from driftward.times import DAY, HOUR
from driftward.windows.parts import Parts
from tests.support.engine_runs import MONDAY, Run, readings, wearable


def restart(run, monitor, changes=None):
    run.parts = {name: blob for name, blob in (run.parts | (changes or {})).items() if blob}
    run.engine = Engine(monitor)
    run.engine.restore("w-1", dict(run.parts))


def in_format(run, number):
    head = read_head(Parts(dict(run.parts)))
    head.format = number
    return {"head": pack(head)}


def test_older_state_is_written_back_in_this_format_and_newer_state_is_refused():
    run = Run(readings(heart_rate=[60, 61]))

    restart(run, wearable(), in_format(run, 1))
    run.feed(readings(start=MONDAY + HOUR, heart_rate=[62]))

    assert read_head(Parts(dict(run.parts))).format == STATE_FORMAT
    with pytest.raises(StateError, match="newer Driftward"):
        restart(run, wearable(), in_format(run, STATE_FORMAT + 1))


def scans(start, subject, sharpness):
    rows = readings(6 * HOUR, start, sharpness=sharpness)
    rows.fields["id"] = rows.time.astype(str).astype(object)
    rows.fields["subject_id"] = np.full(len(rows), subject, object)
    return rows


def test_an_erased_subjects_late_scan_is_not_in_its_weeks_final_row():
    monitor = Monitor("scan", ScanSettings())
    run = Run(scans(MONDAY, "stays", [1] * 31), monitor=monitor)
    run.feed(scans(MONDAY + 6 * DAY + HOUR, "gone", [1_000]))

    restart(run, monitor, forget_subject(dict(run.parts), "gone"))
    run.feed(scans(MONDAY + 8 * DAY, "stays", [1] * 100))

    assert (run.weeks[0].n, run.weeks[0].mean) == (28, 1)


def test_an_alarm_on_a_feature_that_is_no_longer_judged_does_not_claim_that_it_ended():
    rng = np.random.default_rng(0)
    strain = rng.normal(50, 1, 60) + 30 * (np.arange(60) > 40)
    rows = readings(DAY, resting_heart_rate=rng.normal(60, 1, 60), strain=strain)
    run = Run(rows[:50])

    restart(run, wearable(covariates=("strain",)))
    run.feed(rows[50:])

    assert run.alarms[0].state == "raised"
    assert "no longer judged" in run.alarms[-1].summary
