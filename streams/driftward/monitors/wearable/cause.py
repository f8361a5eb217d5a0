"""Which kind of change it is, from its pace and from what the device's other channels did."""

import math
from typing import NamedTuple

import numpy as np

from driftward.arrays import Floats
from driftward.monitors.wearable.history import History
from driftward.monitors.wearable.onset import Course
from driftward.monitors.wearable.series import Series
from driftward.monitors.wearable.track import Track
from driftward.records.alarms import AlarmKind

# In z. One channel agrees by itself from `_ALONE_Z`; several do jointly, each from `_STEADY_Z`.
_STEADY_Z, _SLOW_JOINT_Z, _MOVED_Z, _ALONE_Z, _ACUTE_Z = 1.0, 1.85, 2.0, 2.5, 3.0
ACUTE_DAYS = 5
_WITNESS_DAYS = 14
_FOLLOWS = 0.5  # correlation
_CLEAR_CORRELATION_Z = 2.3
_FEWEST_PAIRS = 10


class Cause(NamedTuple):
    kind: AlarmKind
    agreeing: tuple[str, ...] = ()  # the other vitals that moved with it
    falling: tuple[str, ...] = ()  # the context that fell meanwhile
    follows: str | None = None  # a covariate


class _Testimony(NamedTuple):
    """By channel, in z: how far each moved the way that one bodily cause would take it."""

    vitals: dict[str, float]
    activities: dict[str, float]
    unknown: dict[str, float]  # of an unknown sensor we can say only how far it moved

    @property
    def joint(self) -> float:
        known = [*self.vitals.values(), *self.activities.values()]
        return sum(known) / math.sqrt(len(known) or 1)

    @property
    def all_steady(self) -> bool:
        every = [z for channels in self for z in channels.values()]
        return bool(every) and max(every) < _MOVED_Z and self.joint < _STEADY_Z


def diagnose(history: History, track: Track, course: Course) -> Cause:
    """Names a cause only on evidence for it; `input_drift` says that there is none."""
    worsening = track.adverse * (1 if course.size > 0 else -1)
    heard = _testimony(history, track, course, worsening)
    together = heard.joint >= (_SLOW_JOINT_Z if course.gradual else _ALONE_Z)
    least = _STEADY_Z if together else _ALONE_Z
    agreeing = tuple(name for name, z in heard.vitals.items() if z >= least)
    falling = tuple(name for name, z in heard.activities.items() if z >= least and worsening > 0)
    if (
        _is_acute(history.last_day, track, course)
        and max(heard.vitals.values(), default=0) >= _ACUTE_Z
    ):
        return Cause("acute_change", agreeing, falling)
    if agreeing or falling:
        return Cause("physiological_drift", agreeing, falling)
    follows = heard.all_steady and _followed(history, track.level, course)
    return Cause("sensor_drift", follows=follows) if follows else Cause("input_drift")


def _is_acute(today: int, track: Track, course: Course) -> bool:
    fast = not course.gradual and today - course.onset < ACUTE_DAYS
    return (
        fast and track.vital is not None and course.size * track.adverse >= track.vital.acute_effect
    )


def _testimony(history: History, track: Track, course: Course, worsening: int) -> _Testimony:
    since = max(course.onset, history.last_day - _WITNESS_DAYS + 1)
    heard = _Testimony({}, {}, {})
    for other, z in _witnesses(history, track, course, since):
        if other.adverse * worsening:
            heard.vitals[other.name] = z * other.adverse * worsening
        else:
            heard.unknown[other.name] = abs(z)
    for name, activity in history.activities.items():
        if change := activity.change_since(since, course.onset):
            if worsening:
                heard.activities[name] = -change.z * worsening
            else:
                heard.unknown[name] = abs(change.z)
    return heard


def _witnesses(
    history: History, track: Track, course: Course, since: int
) -> list[tuple[Track, float]]:
    """The independent channels that can speak of these days, each with its z."""
    family = track.vital.family if track.vital else None
    same_episode = 4 * _WITNESS_DAYS if course.gradual else ACUTE_DAYS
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
    """The covariate that accounts for the change or, if it was gradual, ran closest to it."""
    for name, covariate in history.covariates.items():
        effect = _learned_effect(series, covariate.days, covariate.values, course)
        if effect * course.size > course.size**2 / 2:
            return name
    if not course.gradual:
        return None
    days, levels = series.course()
    recent = days >= course.onset - _WITNESS_DAYS
    closeness = {}
    for name, covariate in history.covariates.items():
        _, own, its = np.intersect1d(days[recent], covariate.days, return_indices=True)
        closeness[name] = abs(_correlation(levels[recent][own], covariate.values[its]))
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
        change = activity.change_since(course.onset, course.onset)
        if not change or not change.direction or not 0 < change.ratio < math.inf:
            continue
        if track.vital:
            explained = track.vital.per_doubling * math.log2(change.ratio)
        else:
            days, totals = np.array(activity.days, float), np.array(activity.totals)
            explained = _learned_effect(track.level, days, totals, course)
        unexplained = abs(course.size) - abs(explained)
        if explained * course.size > 0 and unexplained < baseline.prior.min_rise / 2:
            return name
    return None


def _learned_effect(series: Series, days: Floats, values: Floats, course: Course) -> float:
    """What the latest `values` should do to the level, going by the days before the change."""
    own_days, levels = series.course()
    shared, own, its = np.intersect1d(own_days, days, return_indices=True)
    before, levels, values = shared < course.onset, levels[own], values[its]
    # Day-to-day moves in both directions, because any two trends correlate.
    moves, nudges = np.diff(levels[before]), np.diff(values[before])
    correlation = _correlation(moves, nudges) if (nudges < 0).any() and (nudges > 0).any() else 0.0
    if before.all() or correlation**2 * len(moves) < _CLEAR_CORRELATION_Z**2:
        return 0.0
    slope = correlation * moves.std() / nudges.std()
    return float(slope * (np.median(values[~before][-5:]) - values[before].mean()))


def _correlation(a: Floats, b: Floats) -> float:
    if len(a) < _FEWEST_PAIRS or not (a.std() and b.std()):
        return 0.0
    return float(np.corrcoef(a, b)[0, 1])
