"""A healthy simulated wearer: daily rhythm, bouts of activity, good and bad days, and gaps.

Heart rate varies from day to day and within the day about as much as in Fitbit data by the
minute, and skin temperature as much as in LifeSnaps. The other figures are plausible, not fitted.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from driftward.arrays import Bools, Floats, Ints
from driftward.stats.jit import kernel


class Channel(NamedTuple):
    mean: float
    between_people: float  # this and the next three are standard deviations
    between_days: float
    within_day: float
    sensor_noise: float
    by_day: float  # the height of the daily rhythm at its afternoon peak
    by_effort: float  # for each step a minute
    strain: float  # its correlation with a bad day, which all the channels share
    decimals: int


CHANNELS = {
    "heart_rate": Channel(66, 7, 2.5, 4.5, 1.5, 4.5, 0.4, 0.6, 0),
    "respiratory_rate": Channel(15, 1.5, 0.6, 1.0, 0.6, 0.7, 0.05, 0.4, 1),
    "skin_temperature": Channel(33.7, 0.6, 0.42, 0.35, 0.05, -0.5, 0.0, 0.3, 2),
    "spo2": Channel(96.5, 0.7, 0.4, 0.5, 0.5, 0.3, 0.0, -0.2, 0),
}


@dataclass
class Body:
    """Every reading that a device could take. Faults change it in place."""

    rng: Generator
    every: int  # minutes between readings
    day: Floats  # since the start, with fractions
    hour: Floats
    worn: Bools
    pace: Floats  # steps a minute
    ambient: Floats
    vitals: dict[str, Floats]
    score_bias: Floats  # in log odds: what the model adds that the truth does not, and the reverse
    risk_bias: Floats

    def exert(self) -> None:
        """Add what activity does to the vitals. It fades over some minutes."""
        fade = 0.5 ** (self.every / 3)
        effort = _follow(self.pace * (1 - fade), fade)
        for name, values in self.vitals.items():
            values += CHANNELS[name].by_effort * effort


def healthy_body(rng: Generator, days: int, every: int) -> Body:
    minute = np.arange(0, days * 1440, every)
    date, hour, day = minute // 1440, minute % 1440 / 60, minute / 1440
    rhythm = np.cos((hour - rng.normal(15, 1)) * np.pi / 12)
    awake = rhythm > -0.5
    season = np.sin(day * 2 * np.pi / 365 + rng.uniform(0, 2 * np.pi))
    memory = rng.uniform(0.2, 0.6)
    strain = wander(rng, days, memory)
    vitals = {}
    for name, channel in CHANNELS.items():
        own = np.sqrt(1 - channel.strain**2) * wander(rng, days, memory)
        daily = (channel.strain * strain + own) * channel.between_days * rng.lognormal(0, 0.2)
        vitals[name] = (
            rng.normal(channel.mean, channel.between_people)
            + daily[date]
            + season * channel.between_days / 3
            + rhythm * channel.by_day
            + wander(rng, len(minute), 0.97**every) * channel.within_day
            + rng.normal(0, channel.sensor_noise, len(minute))
        )
    ambient = 18 + 6 * season + 2 * wander(rng, days, 0.7)[date] + 3 * rhythm
    pace, worn = _pace(rng, date, awake, every), _worn(rng, date, hour, awake)
    unbiased = np.zeros((2, len(minute)))
    return Body(rng, every, day, hour, worn, pace, ambient, vitals, unbiased[0], unbiased[1])


def _pace(rng: Generator, date: Ints, awake: Bools, every: int) -> Floats:
    """Bouts of walking, about 9,000 steps a day, more on some days than on others."""
    urge = wander(rng, len(date), 0.85**every) + rng.normal(0, 0.22, date[-1] + 1)[date]
    return np.where(awake, 65 * (urge - rng.normal(0.7, 0.15)).clip(0, 2), 0.0)


def _worn(rng: Generator, date: Ints, hour: Floats, awake: Bools) -> Bools:
    """Off for an hour's charge each day, on one day in 25, and for some people at night."""
    days = int(date[-1]) + 1
    charging = np.abs(hour - rng.uniform(8, 21, days)[date]) < 0.5
    worn: Bools = ~charging & (rng.random(days) > 0.04)[date] & (awake | (rng.random() > 0.3))
    return worn


def wander(rng: Generator, n: int, memory: float) -> Floats:
    """Stationary AR(1) noise of variance 1."""
    shocks = rng.standard_normal(n)
    shocks[1:] *= np.sqrt(1 - memory**2)
    return _follow(shocks, memory)


@kernel
def _follow(shocks: Floats, memory: float) -> Floats:
    for i in range(1, len(shocks)):
        shocks[i] += memory * shocks[i - 1]
    return shocks


def smoothed_resting_heart_rate(rng: Generator, days: int) -> Floats:
    """One value a day, with gaps, whose variogram follows that of LifeSnaps' resting heart rate."""
    variation = 2.4 * wander(rng, days, 0.86) + 2.0 * wander(rng, days, 0.99)
    levels = rng.normal(66, 7) + variation * rng.lognormal(-0.06, 0.25)
    return np.where(rng.random(days) < 0.05, np.nan, levels)
