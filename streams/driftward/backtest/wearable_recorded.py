"""A backtest on recorded devices: as they are, then with a rise put in at each day in turn."""

from collections import defaultdict
from dataclasses import dataclass, field

import numpy as np

from driftward.backtest.wearable_rules import DayRows, Textbook, by_day, textbook
from driftward.backtest.wearable_scores import (
    DRIFTWARD,
    Score,
    WearableBacktest,
    budgeted_times,
    compared,
)
from driftward.cells import LARGEST_NUMBER
from driftward.config.wearable import WearableSettings
from driftward.engine import Engine
from driftward.errors import InputError
from driftward.events.rows import Rows, concatenate
from driftward.monitors.judge import Monitor
from driftward.monitors.roles import is_judged
from driftward.monitors.wearable.vitals import recognise
from driftward.times import DAY

RAMP_DAYS, WITHIN_DAYS = 3, 7
_DEVICE = "device"


@dataclass
class RecordedBacktest:
    """Every alarm on the recording as it is counts as false, though some may be real.

    Left unset, `feature` is the first heart rate found.
    """

    settings: WearableSettings
    feature: str | None = None
    rise: float = 8.0
    first_onset: int = 36  # a device's day, counting those with a reading
    stride: int = 1  # days between onsets
    policies: dict[str, Score] = field(default_factory=lambda: defaultdict(Score))
    devices: int = 0

    def run(self, rows: Rows) -> None:
        """Take one device's whole recording."""
        self.feature = self.feature or next(filter(_is_heart_rate, rows.names), None)
        if self.feature is None or self.feature not in rows.names:
            return
        self._check(self.feature, rows)
        days = by_day(rows, self.settings)
        read = [
            i for i, day in enumerate(days) if np.isfinite(day.rows.feature(self.feature)).any()
        ]
        if len(read) <= self.settings.windows.warmup:
            return
        self.devices += 1
        monitor = Monitor("backtest", self.settings)
        engine, stored, done = Engine(monitor), dict[str, bytes | None](), 0
        rules = textbook(rows.names, self.settings, self.feature, self.rise / 2)
        for onset in read[self.first_onset - 1 :: self.stride]:
            if days[onset].span.number + WITHIN_DAYS - 1 > days[read[-1]].span.number:
                break
            self._advance(engine, rules, days[done:onset])
            done = onset
            stored |= engine.flush()[_DEVICE]
            self._try_rise(monitor, stored, rules.branch(), days[onset:])
        self._advance(engine, rules, days[done:], to_the_end=True)
        self.policies[DRIFTWARD].note_quiet(0, len(read) - self.settings.windows.warmup)
        for rule in rules.tested:
            self.policies[rule].note_quiet(len(rules.fired[rule]), rules.judged_days(len(read)))

    def result(self, prevalence: float) -> WearableBacktest:
        if self.feature is None:
            raise InputError("No heart rate was found. Name the feature to raise with --raise.")
        if not self.devices:
            days = self.settings.windows.warmup
            raise InputError(f"No device has {self.feature!r} on more than {days} days.")
        data = (
            f"{self.devices} recorded devices. {self.feature} was moved by {self.rise:g} over "
            f"{RAMP_DAYS} days, at onsets from each device's day {self.first_onset}; "
            f"an alarm within {WITHIN_DAYS} days catches it."
        )
        policies = compared(self.policies, prevalence)
        return WearableBacktest(data, self.settings.alert_budget, prevalence, policies)

    def _check(self, feature: str, rows: Rows) -> None:
        if not is_judged(feature, self.settings) or (rows.feature(feature) > LARGEST_NUMBER).any():
            raise InputError(
                f"{feature!r} is context, a covariate or text, so it cannot be raised."
            )

    def _advance(
        self, engine: Engine, rules: Textbook, days: list[DayRows], to_the_end: bool = False
    ) -> None:
        rules.take(days)
        self.policies[DRIFTWARD].note_quiet(len(_alarm_times(engine, days, to_the_end)), 0)

    def _try_rise(
        self,
        monitor: Monitor,
        stored: dict[str, bytes | None],
        rules: Textbook,
        days: list[DayRows],
    ) -> None:
        first = days[0].span
        risen = [
            self._risen(day, rules.feature, day.span.number - first.number)
            for day in days[:WITHIN_DAYS]
            if day.span.number < first.number + WITHIN_DAYS
        ]
        engine = Engine(monitor)
        engine.restore(_DEVICE, {name: part for name, part in stored.items() if part})
        times = _alarm_times(engine, risen, to_the_end=True)
        self.policies[DRIFTWARD].note_change(times, first.start, WITHIN_DAYS)
        rules.take(risen)
        for rule in rules.tested:
            self.policies[rule].note_change(rules.fired[rule], first.start, WITHIN_DAYS)

    def _risen(self, day: DayRows, feature: int, age: int) -> DayRows:
        rows = day.rows
        values = rows.values.copy()
        values[feature] += self.rise * min((age + 1) / RAMP_DAYS, 1)
        return DayRows(day.span, Rows(rows.time, rows.names, values, rows.texts, rows.fields))


def _is_heart_rate(name: str) -> bool:
    return recognise(name, typical=60) in ("heart_rate", "resting_heart_rate")


def _alarm_times(engine: Engine, days: list[DayRows], to_the_end: bool) -> list[int]:
    pieces = [day.rows for day in days]
    if to_the_end:  # only a later event closes the last day
        pieces.append(Rows(np.array([days[-1].span.end + DAY // 2]), (), np.empty((0, 1))))
    engine.absorb(_DEVICE, concatenate(pieces))
    return budgeted_times(engine.settle().alarms)
