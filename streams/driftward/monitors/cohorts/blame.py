"""Which cohort, if any, explains a set of alarms.

Fields go together: new firmware may have reached one region first. Every cohort that overlaps the
true one then fares worse too, but none as surely as the true one, which alone is blamed.
"""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from driftward.config.fleet import CohortSettings
from driftward.monitors.cohorts.census import Census, Cohort, DeviceAlarm, belongs
from driftward.stats.fisher import log_p_higher

FEWEST_DEVICES = 3
_DECISIVE = math.log(100)  # a cohort whose p is this many times smaller is the better explanation
# The test knows nothing of how rare alarms are, so in a small fleet it undersells "nearly all".
_STARK_SHARE, _STARK_LEEWAY = 0.8, math.log(10)


class Excess(NamedTuple):
    """A cohort against the rest, counted in devices."""

    cohort: Cohort
    members: frozenset[str]
    affected: frozenset[str]
    rest: int
    rest_affected: int
    log_p: float

    @property
    def rate(self) -> float:
        return len(self.affected) / max(len(self.members), 1)

    @property
    def rest_rate(self) -> float:
        return self.rest_affected / max(self.rest, 1)

    @property
    def is_stark(self) -> bool:
        return self.rate >= _STARK_SHARE and self.rest_rate <= 1 - _STARK_SHARE


class Blame(NamedTuple):
    excess: Excess
    rivals: list[Excess]  # cohorts that would explain the same alarms about as well


@dataclass(frozen=True)
class Inquiry:
    """Some alarms, and the devices that could have raised them."""

    census: Census
    devices: frozenset[str]
    alarms: Sequence[DeviceAlarm]
    settings: CohortSettings

    @cached_property
    def _alarmed(self) -> frozenset[str]:
        return self.devices & {alarm.source_id for alarm in self.alarms}

    def weigh(self, cohort: Cohort) -> Excess:
        """An alarm that a device raised before it joined the cohort is not held against it."""
        members = self.census.members(cohort) & self.devices
        affected = members & {a.source_id for a in self.alarms if belongs(a.cohort, cohort)}
        rest_affected = len(self._alarmed - members)
        rest = len(self.devices) - len(members)
        log_p = log_p_higher(len(affected), len(members), rest_affected, rest)
        return Excess(cohort, members, affected, rest, rest_affected, log_p)

    def fares_worse(self, excess: Excess, log_alpha: float) -> bool:
        return (
            excess.log_p < log_alpha
            and min(len(excess.members), excess.rest) >= self.settings.min_devices
            and excess.rate >= self.settings.min_ratio * excess.rest_rate
        )

    def blame(self, log_alpha: float) -> Blame | None:
        ranked = self._ranked()
        worse = (e for e in ranked if self.fares_worse(e, log_alpha + _STARK_LEEWAY * e.is_stark))
        worst = next(worse, None)
        if worst is None:
            return None
        if narrower := self._narrow(worst, log_alpha):
            return Blame(narrower, [])
        return Blame(worst, list(self._rivals(worst, ranked)))

    def _ranked(self) -> list[Excess]:
        counts = Counter(pair for alarm in self.alarms for pair in alarm.cohort.items())
        pairs = sorted(pair for pair, count in counts.items() if count >= FEWEST_DEVICES)
        return sorted((self.weigh(dict([pair])) for pair in pairs), key=lambda each: each.log_p)

    def _rivals(self, worst: Excess, ranked: list[Excess]) -> Iterator[Excess]:
        for other in ranked:
            same_alarms = len(other.affected & worst.affected) > len(worst.affected) / 2
            as_sure = other.log_p < min(worst.log_p + _DECISIVE, worst.log_p / 2)
            if other is not worst and same_alarms and as_sure:
                yield other

    def _narrow(self, worst: Excess, log_alpha: float) -> Excess | None:
        """The part of a cohort that holds all its excess, as with one firmware on one model."""
        inside = Inquiry(self.census, worst.members, self.alarms, self.settings)
        for part in inside._ranked()[:1]:
            others = part.rest_affected, part.rest, worst.rest_affected, worst.rest
            if inside.fares_worse(part, log_alpha) and log_p_higher(*others) > math.log(0.05):
                return self.weigh(worst.cohort | part.cohort)
        return None
