"""Counts of false alarms and of changes caught, and the figures that follow from them."""

import math
import statistics
from dataclasses import dataclass, field

import msgspec

from driftward.records.alarms import AlarmEvent
from driftward.times import DAY, to_micros

DRIFTWARD = "Driftward"
MISSED = "no alarm"
_DAYS_A_YEAR = 365.25


class Figures(msgspec.Struct):
    """None where there was nothing to count."""

    false_alarms: int
    device_years: float
    alarms_per_device_year: float | None
    changes: int
    detection_rate: float | None
    median_delay_days: float | None
    positive_predictive_value: float | None


@dataclass
class Score:
    false_alarms: int = 0
    quiet_days: int = 0  # judged, with no change put in
    changes: int = 0
    delays: list[float] = field(default_factory=list)  # in days, of the changes caught

    @property
    def median_delay(self) -> float | None:
        return statistics.median(self.delays) if self.delays else None

    def note_quiet(self, alarms: int, days: int) -> None:
        self.false_alarms += alarms
        self.quiet_days += days

    def note_change(self, alarm_times: list[int], onset: int, within_days: float) -> None:
        self.changes += 1
        timely = [time for time in alarm_times if onset < time <= onset + within_days * DAY]
        if timely:
            self.delays.append((min(timely) - onset) / DAY)

    def figures(self, prevalence: float) -> Figures:
        """`prevalence` is the share of devices that have a real change in any one week."""
        years = self.quiet_days / _DAYS_A_YEAR
        rate = self.false_alarms / years if years else None
        caught = len(self.delays) / self.changes if self.changes else None
        value = None
        if rate is not None and caught is not None and (rate or caught):
            false_in_a_week = 1 - math.exp(-rate * 7 / _DAYS_A_YEAR)
            value = prevalence * caught / (prevalence * caught + (1 - prevalence) * false_in_a_week)
        delay = self.median_delay
        return Figures(self.false_alarms, years, rate, self.changes, caught, delay, value)


def compared(policies: dict[str, Score], prevalence: float) -> dict[str, Figures]:
    """The monitor first, then the textbook rules."""
    names = sorted(policies, key=lambda name: (name != DRIFTWARD, name))
    return {name: policies[name].figures(prevalence) for name in names}


def budgeted(alarm: AlarmEvent) -> bool:
    """Whether this message opens an alarm that counts against the alert budget."""
    return alarm.state == "raised" and alarm.severity != "info" and alarm.kind != "data_quality"


def budgeted_times(alarms: list[AlarmEvent]) -> list[int]:
    return [to_micros(alarm.time) for alarm in alarms if budgeted(alarm)]


class FaultResult(msgspec.Struct):
    """`causes` counts each first alarm's kind as it was raised; `final_causes`, as it ended."""

    fault: str
    expected: str | None
    within_days: float
    devices: int
    alarm_rate: float
    median_delay_days: float | None
    causes: dict[str, int]
    final_causes: dict[str, int]


class Naming(msgspec.Struct):
    right: float | None  # of the causes that were named
    unnamed: float | None  # of the faults that have a cause to name


class WearableBacktest(msgspec.Struct):
    data: str
    alert_budget: float
    prevalence: float
    policies: dict[str, Figures]
    faults: list[FaultResult] = []
    naming: dict[str, Naming] = {}
