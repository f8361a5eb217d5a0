"""A fleet on one day: its devices, their cohorts, and the alarms that bear on it."""

from collections import defaultdict
from collections.abc import Mapping
from functools import cached_property
from typing import NamedTuple, TypeAlias

from driftward.records.alarms import AlarmKind
from driftward.times import DAY
from driftward.windows.calendar import Span

Cohort: TypeAlias = dict[str, str]

RECENT_DAYS = 7
OLDEST_DAYS = 56


class DeviceAlarm(NamedTuple):
    """A warning or worse."""

    alarm_id: str
    source_id: str
    rule: str
    kind: AlarmKind
    feature: str | None
    cohort: Cohort  # when it was raised
    raised: int
    resolved: int | None

    def is_live(self, day: Span) -> bool:
        """Open that day, or so recent that a short episode can still meet its like."""
        is_open = self.resolved is None or self.resolved > day.start
        return self.raised < day.end and (is_open or self.raised > day.start - RECENT_DAYS * DAY)

    def is_evidence(self, day: Span) -> bool:
        """Alarms that nobody closes pile up on the oldest devices, so they stop counting."""
        return self.is_live(day) and self.raised > day.start - OLDEST_DAYS * DAY


def belongs(fields: Cohort, cohort: Cohort) -> bool:
    return cohort.items() <= fields.items()


class Census:
    def __init__(self, cohorts: Mapping[str, Cohort]) -> None:
        self.cohorts = cohorts  # by device
        self.devices = frozenset(cohorts)

    @cached_property
    def groups(self) -> dict[tuple[str, str], set[str]]:
        groups = defaultdict(set)
        for source_id, cohort in self.cohorts.items():
            for pair in cohort.items():
                groups[pair].add(source_id)
        return dict(groups)

    def members(self, cohort: Cohort) -> frozenset[str]:
        return self.devices.intersection(*(self.groups.get(pair, ()) for pair in cohort.items()))
