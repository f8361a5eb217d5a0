"""One numeric feature of one device: from a day's readings to its level, spread and faults."""

import math
import statistics
from typing import NamedTuple

import msgspec
import numpy as np

from driftward.arrays import Floats
from driftward.cells import LARGEST_NUMBER
from driftward.monitors.wearable.baseline import Prior, rounding
from driftward.monitors.wearable.day import Day
from driftward.monitors.wearable.hours import MEAN, MINUTES, SD, is_usable, summarise, trimmed_mean
from driftward.monitors.wearable.quality import Fault, Repeats, changed_units, sentinels
from driftward.monitors.wearable.rhythm import Rhythm
from driftward.monitors.wearable.series import Learning, Series
from driftward.monitors.wearable.vitals import VITALS, Vital, recognise, suggested_by

SPOT_READINGS = 12  # with fewer a day, each is a summary or a spot check, and none is left out
SPREAD_PRIOR = Prior(sd=0.15, days=12.0, min_rise=math.log(1.8), min_fall=math.log(3))
_ANY_MINUTE = np.ones(MINUTES, np.bool_)
_ANY_NUMBER = (-LARGEST_NUMBER, LARGEST_NUMBER)
_TIMED_HOURS = 3
_HABIT_DAYS = 14
_VITAL_PRIOR_DAYS = 12
_FAR_SDS = 6
_LATEST_READINGS = 15


class Measure(NamedTuple):
    """`level` and `spread` are NaN where too little of the day was comparable."""

    hours: Floats
    level: float
    spread: float
    usable: int
    impossible: int
    unfamiliar_hours: int


class Track(msgspec.Struct, array_like=True):
    """`spread` holds the logarithm of the readings' scatter within an hour."""

    name: str
    vital_key: str | None = None
    level: Series = msgspec.field(default_factory=lambda: Series(keep=84))
    spread: Series = msgspec.field(default_factory=lambda: Series(keep=42, follows_every=28))
    rhythm: Rhythm = msgspec.field(default_factory=Rhythm)
    repeats: Repeats = msgspec.field(default_factory=Repeats)
    first_hours: dict[int, Floats] = {}  # by day, until the rhythm is known and can level them
    days_worn: int = 0
    usual_readings: float = 0.0
    usual_hours: float = 0.0
    fault_streak: int = 0  # days in a row with (+) or without (-) a fault
    calm_days: int = 0
    reported_version: int = 0

    @property
    def vital(self) -> Vital | None:
        return VITALS[self.vital_key] if self.vital_key else None

    @property
    def adverse(self) -> int:
        return vital.adverse if (vital := self.vital) else 0

    @property
    def is_spot(self) -> bool:
        return self.usual_readings < SPOT_READINGS

    @property
    def is_timed(self) -> bool:
        """It covers enough of a day for each hour to be set against its like."""
        return self.usual_hours >= _TIMED_HOURS and not self.is_spot

    @property
    def is_frozen(self) -> bool:
        return self.level.frozen or self.spread.hold is not None or self.fault_streak > 0

    @property
    def has_worsened(self) -> bool:
        """For two days it has been far beyond the level at which its alarm was raised."""
        hold, baseline = self.level.hold, self.level.baseline
        if not hold or not baseline or hold.change.direction != self.adverse:
            return False
        excess = min((self.adverse * (self.level.values[-2:] - hold.normal)).tolist())
        return bool(excess >= hold.change.size + max(2 * baseline.prior.min_rise, 3 * baseline.sd))

    @property
    def bounds(self) -> tuple[float, float]:
        return (float(vital.low), float(vital.high)) if (vital := self.vital) else _ANY_NUMBER

    def afresh(self) -> "Track":
        """The same feature with nothing learned. Its baseline versions count on."""
        track = Track(self.name)
        track.level.versions = self.level.versions
        return track

    def identify(self, day: Day) -> "Track":
        """This track or, if the day shows the feature to be a known vital, a new one for that."""
        if self.vital_key or self.level.baseline or not suggested_by(self.name):
            return self
        key = recognise(self.name, _typical(day.cells[self.name]))
        return msgspec.structs.replace(self.afresh(), vital_key=key) if key else self

    # Measuring, which changes nothing

    def measure(self, day: Day) -> Measure:
        cells, bounds = day.cells[self.name], self.bounds
        hours, usable, impossible = summarise(day.minute, cells, day.resting, *bounds)
        if self.is_spot and usable < SPOT_READINGS:
            hours = summarise(day.minute, cells, _ANY_MINUTE, *bounds)[0]
        level, unfamiliar = self._level(hours[MEAN])
        spread = math.nan if math.isnan(level) else trimmed_mean(hours[SD], 0.25, 0.75)[0]
        return Measure(hours, level, spread, usable, impossible, unfamiliar)

    def _level(self, means: Floats) -> tuple[float, int]:
        if not self.is_timed:
            return trimmed_mean(means, 0.25, 0.75)[0], 0
        levelled, unfamiliar = self.rhythm.levelled(means)
        # Effort, meals and stress only ever raise such a vital, so its lower hours are the truer.
        only_raised = (vital := self.vital) and vital.per_doubling
        level, hours = trimmed_mean(levelled, *((0.0, 0.5) if only_raised else (0.25, 0.75)))
        return (level if hours >= self.usual_hours / 4 else math.nan), unfamiliar

    def units_fault(self, day: Day, measure: Measure) -> Fault | None:
        baseline = self.level.baseline
        many_impossible = measure.impossible > measure.usable / 10
        if not baseline or not (many_impossible or abs(baseline.z(measure.level)) > _FAR_SDS):
            return None
        # The latest readings, as units may have changed at any time of the day.
        cells = day.cells[self.name][np.argsort(day.minute, kind="stable")]
        latest = cells[np.isfinite(cells)][-_LATEST_READINGS:].tolist()
        numbers = [cell for cell in latest if is_usable(cell, *_ANY_NUMBER)]
        return changed_units(_typical(np.array(numbers)), baseline, self.usual_spread())

    def usual_spread(self) -> float:
        """Of the readings within an hour; 0 if there are too few to have one."""
        spreads = self.spread.values.tolist()
        return math.exp(statistics.median(spreads)) if spreads else 0.0

    # Taking in a day

    def find_fault(self, day: Day, measure: Measure) -> Fault | None:
        fault = self.units_fault(day, measure) or self.repeats.stuck(measure.hours)
        if not fault and measure.impossible:
            fault = sentinels(day.cells[self.name], *self.bounds, measure.usable)
        if fault:
            self.fault_streak = max(self.fault_streak, 0) + 1
        elif measure.usable:
            self.fault_streak = min(self.fault_streak, 0) - 1
        return fault

    def amend(self, day: Day) -> None:
        measure = self.measure(day)
        if math.isnan(measure.level) or self.fault_streak > 0 or self.units_fault(day, measure):
            return
        self.level.amend(day.number, measure.level)
        if not self.level.baseline:
            self.first_hours[day.number] = measure.hours[MEAN].copy()

    def learn_habits(self, day: int, measure: Measure) -> None:
        """How much the device is worn and when, and the feature's rhythm."""
        means = measure.hours[MEAN]
        hours = trimmed_mean(means, 0.0, 1.0)[1]
        if not hours:
            return
        self.days_worn += 1
        rate = 1 / min(self.days_worn, _HABIT_DAYS)
        self.usual_readings += (measure.usable - self.usual_readings) * rate
        self.usual_hours += (hours - self.usual_hours) * rate
        if not self.is_spot and not self.level.frozen:
            self.rhythm.learn(means)
        if not self.level.baseline:
            self.first_hours[day] = means.copy()

    def learn_baselines(self, day: int, learning: Learning, min_effect: float | None) -> None:
        if not self.level.baseline and len(self.first_hours) >= learning.warmup:
            self._level_first_days()
        self.level.learn(day, learning, lambda levels: self._prior(levels, min_effect))
        self.spread.learn(day, learning, lambda _: SPREAD_PRIOR)
        if self.level.baseline:
            self.first_hours = {}

    def _level_first_days(self) -> None:
        self.first_hours = dict(sorted(self.first_hours.items())[-self.level.keep :])
        self.level.forget()
        for day, means in self.first_hours.items():
            if not math.isnan(level := self._level(means)[0]):
                self.level.add(day, level)

    def _prior(self, levels: Floats, min_effect: float | None) -> Prior:
        vital, listed, spread = self.vital, levels.tolist(), self.usual_spread()
        noise = rounding(listed[-1])
        constant = spread <= noise and max(listed) - min(listed) <= noise
        if constant and (not self.is_spot or len(listed) >= 10 or not vital):
            # It has never varied, so any real change is news, whatever its name.
            sd, days, effect = noise, _VITAL_PRIOR_DAYS, 20 * noise
        elif vital:
            sd, days, effect = vital.day_sd, _VITAL_PRIOR_DAYS, vital.min_effect
        else:
            quartiles = statistics.quantiles(listed * 2)
            sd, days = spread / 4, 2 if spread else 0
            effect = max(spread / 2, quartiles[2] - quartiles[0], 20 * noise)
        effect = min_effect or effect
        # A daily summary may be smoothed, and then a calm month says little about the next.
        lasting = 1.0 if self.is_spot or constant else min(1.0, (7 / len(listed)) ** 2)
        return Prior(
            float(sd), float(days), float(effect), float(effect), lasting, bool(vital or constant)
        )


def _typical(cells: Floats) -> float:
    numbers = cells[np.isfinite(cells)]
    return float(np.median(numbers)) if len(numbers) else math.nan
