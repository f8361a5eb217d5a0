"""Which kind of change it is, from its pace and from what the device's other channels did."""

import math
from typing import NamedTuple

import numpy as np

from driftward.monitors.wearable.history import History
from driftward.monitors.wearable.onset import Course
from driftward.monitors.wearable.series import Series
from driftward.monitors.wearable.track import Track
from driftward.records.alarms import AlarmKind

_AGREES_Z, _STEADY_Z = 2.3, 1.3
_ACUTE_DAYS = 5
_WITNESS_DAYS = 14
_FOLLOWS = 0.5  # correlation
_FEWEST_PAIRS = 10


class Cause(NamedTuple):
    kind: AlarmKind
    agreeing: tuple[str, ...] = ()  # the other vitals that moved with it
    falling: tuple[str, ...] = ()  # the context that fell meanwhile
    follows: str | None = None  # a covariate


def diagnose(history: History, track: Track, course: Course) -> Cause:
    """Names a cause only on evidence for it; `input_drift` says that there is none."""
    today = history.last_day
    worsening = track.adverse * (1 if course.size > 0 else -1)
    since = max(course.onset, today - _WITNESS_DAYS + 1)
    witnesses = _witnesses(history, track, course, since)
    # How far each moved the way that one bodily cause would take it. Of an unknown sensor we can
    # only say that it moved.
    alike = {
        other.name: z * other.adverse * worsening if other.adverse * worsening else abs(z)
        for other, z in witnesses
    }
    agreeing = tuple(
        other.name
        for other, _ in witnesses
        if other.adverse * worsening and alike[other.name] >= _AGREES_Z
    )
    activities = {name: each.change_since(since) for name, each in history.activities.items()}
    falling = tuple(name for name, each in activities.items() if worsening > 0 > each.direction)
    if agreeing and worsening > 0 and not course.gradual and today - course.onset < _ACUTE_DAYS:
        return Cause("acute_change", agreeing, falling)
    if agreeing or falling:
        return Cause("physiological_drift", agreeing, falling)
    movements = [*alike.values(), *(-each.z * worsening for each in activities.values())]
    if course.gradual and movements and max(movements) < _STEADY_Z:
        if follows := _followed(history, track.level, course):
            return Cause("sensor_drift", follows=follows)
    return Cause("input_drift")


def _witnesses(
    history: History, track: Track, course: Course, since: int
) -> list[tuple[Track, float]]:
    """The independent channels that can speak of these days, each with its z."""
    family = track.vital.family if track.vital else None
    same_episode = 4 * _WITNESS_DAYS if course.gradual else _ACUTE_DAYS
    witnesses = []
    for other in history.tracks.values():
        hold = other.level.hold
        if other is track or (other.vital and other.vital.family == family):
            continue
        if hold and abs(hold.since - course.onset) > same_episode:
            continue
        if not math.isnan(z := other.level.z_since(since, course.gradual)):
            witnesses.append((other, z))
    return witnesses


def _followed(history: History, series: Series, course: Course) -> str | None:
    """The covariate that the level has followed most closely, if any did."""
    days, levels = series.course()
    recent = days >= course.onset - _WITNESS_DAYS
    closeness = {}
    for name, covariate in history.covariates.items():
        _, own, its = np.intersect1d(days[recent], covariate.days, return_indices=True)
        if (
            len(own) >= _FEWEST_PAIRS
            and np.ptp(covariate.values[its])
            and np.ptp(levels[recent][own])
        ):
            closeness[name] = abs(np.corrcoef(levels[recent][own], covariate.values[its])[0, 1])
    closest = max(closeness, key=closeness.__getitem__, default=None)
    return closest if closest and closeness[closest] >= _FOLLOWS else None


def explained_by_activity(history: History, track: Track, course: Course) -> str | None:
    """The context whose change accounts for this one, in direction and in size.

    Only for a daily summary, whose active minutes cannot be left out.
    """
    baseline = track.level.baseline
    if not track.is_spot or not baseline:
        return None
    for name, activity in history.activities.items():
        change = activity.change_since(course.onset)
        if not change.direction or not 0 < change.ratio < math.inf:
            continue
        if track.vital:
            explained = track.vital.per_doubling * math.log2(change.ratio)
        else:
            explained = _learned_effect(track.level, activity.days, activity.totals, course.onset)
        unexplained = abs(course.size) - abs(explained)
        if explained * course.size > 0 and unexplained < baseline.prior.min_rise / 2:
            return name
    return None


def _learned_effect(series: Series, days: list[int], totals: list[float], onset: int) -> float:
    """What the change of activity should do to the level, going by the days before it."""
    shared, own, its = np.intersect1d(series.days, days, return_indices=True)
    before = shared < onset
    levels, effort = series.values[own][before], np.array(totals)[its]
    if (
        before.all()
        or before.sum() < _FEWEST_PAIRS
        or not (np.ptp(levels) and np.ptp(effort[before]))
    ):
        return 0.0
    correlation = np.corrcoef(levels, effort[before])[0, 1]
    if abs(correlation) < _FOLLOWS:
        return 0.0
    slope = correlation * levels.std() / effort[before].std()
    return float(slope * (effort[~before].mean() - effort[before].mean()))
