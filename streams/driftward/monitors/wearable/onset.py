"""When a change began, and whether it came as a step or crept in."""

from typing import NamedTuple

import numpy as np

from driftward.arrays import Floats
from driftward.monitors.wearable.baseline import Baseline
from driftward.monitors.wearable.change import Change
from driftward.monitors.wearable.series import Series
from driftward.monitors.wearable.shift import LONGEST_SUDDEN

_GRADUAL_DAYS = 14
_RECENT_DAYS = 5
# In variances of one day. A step that is recent, or has already been reported, gets the benefit of
# the doubt. Otherwise the ramp does: a step would have been caught sooner.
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
    carry = baseline.memory ** np.diff(days, prepend=-np.inf)
    step_fit = _explained(elapsed.clip(0, 1), rises, carry)
    ramp_fit = _explained(elapsed.clip(0), rises, carry)
    step, ramp = int(step_fit.argmax()), int(ramp_fit.argmax())
    seen_as_step = series.hold is not None or days[-1] - starts[step] < _RECENT_DAYS
    doubt = _DOUBT if seen_as_step else -_DOUBT
    gradual = days[-1] - starts[ramp] >= _GRADUAL_DAYS and ramp_fit[ramp] > step_fit[step] + doubt
    if not (gradual or series.hold) and _crept_up_first(
        days, values, starts[step], baseline, direction
    ):
        long = starts <= days[-1] - _GRADUAL_DAYS
        gradual, ramp = True, int((ramp_fit * long).argmax())
    onset = int(starts[ramp if gradual else step])
    if not (gradual or change.slow) and onset < change.first_day - LONGEST_SUDDEN / 2:
        onset = change.first_day  # the fit found some older wander
    dragged = (gradual or change.slow) and direction * (baseline.level - baseline.anchor.level) > 0
    normal = baseline.anchor.level if dragged else baseline.level
    latest = values[days >= (onset if change.slow else max(onset, change.first_day))][-5:]
    return Course(onset, bool(gradual), normal, float(np.median(latest)))


def _crept_up_first(
    days: Floats, values: Floats, step: float, baseline: Baseline, direction: int
) -> bool:
    """Whether the two weeks before a step had already come a good part of the way."""
    away = direction * (values - baseline.anchor.level)
    before = away[(days < step) & (days >= step - _GRADUAL_DAYS)]
    if len(before) < _GRADUAL_DAYS / 2:
        return False
    return bool(before.mean() >= max(0.8 * baseline.sd, 0.38 * away[days >= step].mean()))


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


def _explained(shapes: Floats, rises: Floats, carry: Floats) -> Floats:
    """The sum of squares that each row of `shapes` explains as a rise.

    `carry` is the part of the day before that each day inherits, which is taken out first.
    """
    rows = np.vstack((np.ones(len(rises)), rises, shapes))
    rows = (rows - carry * np.roll(rows, 1, axis=1)) / np.sqrt(1 - carry**2)
    ones, fresh, shapes = rows[0], rows[1], rows[2:]
    centred = shapes - np.outer(shapes @ ones, ones) / (ones @ ones)
    explained: Floats = (centred @ fresh).clip(0) ** 2 / np.maximum((centred**2).sum(axis=1), 1e-9)
    return explained
