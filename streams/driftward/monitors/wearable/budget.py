"""From false alarms for each device-year to the z that each daily test must reach."""

from functools import cache
from statistics import NormalDist
from typing import NamedTuple

# Each test's share of the budget. The rest is left for acute changes and categories.
_SUDDEN, _SLOW, _SPREAD = 0.58, 0.2, 0.05
# A vital spends most of its share on the direction that illness takes it.
_ADVERSE = 0.85
# A 14-day mean overlaps yesterday's so much that a year holds about one fresh look a week.
_SUDDEN_LOOKS, _SLOW_LOOKS = 365, 52


class Bar(NamedTuple):
    """The z for an alarm in one direction."""

    sudden: float
    slow: float


class Bars(NamedTuple):
    rise: Bar
    fall: Bar


def _bar(alarms: float) -> Bar:
    z = NormalDist().inv_cdf
    return Bar(-z(alarms * _SUDDEN / _SUDDEN_LOOKS), -z(alarms * _SLOW / _SLOW_LOOKS))


@cache
def level_bars(budget: float, features: int, adverse: int) -> Bars:
    rise_share = 0.5 + adverse * (_ADVERSE - 0.5)
    return Bars(_bar(budget / features * rise_share), _bar(budget / features * (1 - rise_share)))


@cache
def spread_bars(budget: float, features: int) -> Bars:
    return level_bars(budget * _SPREAD / (_SUDDEN + _SLOW), features, 0)
