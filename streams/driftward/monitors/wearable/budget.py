"""From false alarms for each device-year to the z that each daily test must reach."""

from functools import cache
from statistics import NormalDist
from typing import NamedTuple

from driftward.monitors.wearable.vitals import Vital

# Each test's share of the budget. The rest is left for the model's scores.
_SUDDEN, _SLOW, _SPREAD, _SURGE = 0.62, 0.18, 0.03, 0.1
_MODELLED_WELL = 2.0  # false alarms a year, for one feature
# A 14-day mean overlaps yesterday's so much that a year holds about one fresh look a week.
_SUDDEN_LOOKS, _SLOW_LOOKS = 365, 52
_SURGE_LOOKS = 365 * 12 * 3  # pairs of hours, times the pairs among three vitals
# With no known effect size to pass, trying many onsets finds more than one look a day would.
_WITHOUT_A_PRIOR = 0.25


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


def _bars(alarms: float, rise_share: float) -> Bars:
    # Wearers differ, so the further out a bar is, the more the model understates its tail.
    alarms *= min(1.0, alarms / _MODELLED_WELL) ** 0.5
    return Bars(_bar(alarms * rise_share), _bar(alarms * (1 - rise_share)))


@cache
def level_bars(budget: float, features: int, vital: Vital | None) -> Bars:
    if vital is None:
        return _bars(budget / features * _WITHOUT_A_PRIOR, 0.5)
    return _bars(budget / features, 0.5 + vital.adverse * (vital.adverse_share - 0.5))


@cache
def spread_bars(budget: float, features: int) -> Bars:
    return _bars(budget / features * _SPREAD / (_SUDDEN + _SLOW), 0.5)


@cache
def surge_bar(budget: float) -> float:
    return -NormalDist().inv_cdf(budget * _SURGE / _SURGE_LOOKS)
