"""When a change began, and whether it came as a step or crept in."""

from typing import NamedTuple

import numpy as np

from driftward.arrays import Floats
from driftward.monitors.wearable.series import Change, Series
from driftward.monitors.wearable.shift import LONGEST_SUDDEN

_GRADUAL_DAYS = 14
_RECENT_DAYS = 5
# In variances of one day. A step this recent gets the benefit of the doubt, as an older ramp does.
_DOUBT = 3.0


class Course(NamedTuple):
    onset: int
    gradual: bool
    normal: float
    level: float  # of the last few days

    @property
    def size(self) -> float:
        return self.level - self.normal


def trace(series: Series, change: Change) -> Course:
    """Fit a step and a ramp from every day up to the one on which Page-Hinkley saw the change."""
    baseline, direction = series.baseline, change.direction
    assert baseline is not None
    days, values = series.course()
    rises = direction * (values - baseline.level) / baseline.sd
    starts = days[: min(_noticed(rises), len(days) - 2) + 1]
    elapsed = days - starts[:, None] + 1
    step_fit, ramp_fit = _explained(elapsed > 0, rises), _explained(elapsed.clip(0), rises)
    step, ramp = int(step_fit.argmax()), int(ramp_fit.argmax())
    doubt = _DOUBT if days[-1] - starts[step] < _RECENT_DAYS else -_DOUBT
    gradual = days[-1] - starts[ramp] >= _GRADUAL_DAYS and ramp_fit[ramp] > step_fit[step] + doubt
    onset = int(starts[ramp if gradual else step])
    if not (gradual or change.slow) and onset < change.first_day - LONGEST_SUDDEN / 2:
        onset = change.first_day  # the fit found some older wander
    dragged = (gradual or change.slow) and direction * (baseline.level - baseline.anchor.level) > 0
    normal = baseline.anchor.level if dragged else baseline.level
    return Course(onset, bool(gradual), normal, float(np.median(values[days >= onset][-5:])))


def _noticed(rises: Floats) -> int:
    """The index of Page-Hinkley's last detection of a rise: no onset is later than that."""
    from river.drift import PageHinkley  # over a second to import, so only when an alarm needs it

    detector, noticed = PageHinkley(min_instances=3, delta=0.5, threshold=6.0, mode="up"), None
    for index, rise in enumerate(rises.tolist()):
        detector.update(rise)
        if detector.drift_detected:
            noticed = index
    # It may have seen only an older rise, if the present one is not yet large.
    if noticed is None or rises[-2:].mean() - np.median(rises[noticed:]) > 1:
        return len(rises)
    return noticed


def _explained(shapes: Floats, rises: Floats) -> Floats:
    """The sum of squares that each row of `shapes` explains as a rise."""
    centred = shapes - shapes.mean(axis=1, keepdims=True)
    explained: Floats = (centred @ rises).clip(0) ** 2 / np.maximum((centred**2).sum(axis=1), 1e-9)
    return explained
