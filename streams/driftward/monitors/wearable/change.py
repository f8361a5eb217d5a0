"""A series' departure from its baseline, and how clear it is."""

from typing import Literal, NamedTuple, get_args

from driftward.monitors.wearable.baseline import Prior
from driftward.monitors.wearable.budget import Bar, Bars

Grade = Literal["trend", "small", "clear"]
_TREND_Z = 2.0


class Change(NamedTuple):
    """`small` passed its bar but is under the minimum effect; `trend` has not passed its bar."""

    grade: Grade
    direction: int
    z: float
    bar: float
    size: float  # never negative
    first_day: int
    slow: bool

    @property
    def rank(self) -> int:
        return get_args(Grade).index(self.grade)


def side_of(last_two: tuple[float, float], level: float, prior: Prior) -> int:
    """+1 or -1 if both days lie half a minimum effect to that side of the level, else 0."""
    if min(last_two) - level >= prior.min_rise / 2:
        return 1
    return -1 if level - max(last_two) >= prior.min_fall / 2 else 0


def bar_for(bars: Bars, direction: int) -> Bar:
    return bars.rise if direction > 0 else bars.fall


def graded(
    direction: int, z: float, bar: float, size: float, first_day: int, prior: Prior, *, slow: bool
) -> Change | None:
    effect = prior.min_effect(direction)
    if z < min(_TREND_Z, bar) or size < effect / 2:
        return None
    grade: Grade = "trend" if z < bar else "small" if size < effect else "clear"
    return Change(grade, direction, z, bar, float(size), first_day, slow)
