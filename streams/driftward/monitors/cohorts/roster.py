"""Which devices a fleet had on each day of a week, and in which cohorts."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from driftward.config.wearable import WearableSettings
from driftward.monitors.cohorts.census import Census, Cohort, DeviceAlarm
from driftward.monitors.cohorts.rates import DeviceWeek
from driftward.monitors.cohorts.silence import SILENCE
from driftward.records.drift import CohortChange
from driftward.times import DAY, to_micros
from driftward.windows.calendar import Calendar, Span


@dataclass(frozen=True)
class Roster:
    """The devices that had a verdict in this week or the one before."""

    settings: WearableSettings
    calendar: Calendar
    week: Span
    last_week: Mapping[str, DeviceWeek]
    this_week: Mapping[str, DeviceWeek]
    changes: Sequence[CohortChange]  # this week's, in order
    clocks: Mapping[str, int]

    def days(self, alarms: Sequence[DeviceAlarm]) -> Iterator[tuple[Span, Census]]:
        """Each day that half of them have reached, with those that have.

        The others have yet to say whether they are well, and a cohort that syncs late would
        otherwise make the rest look ill.
        """
        cohorts, census = self._on_monday(), Census({})
        for number in range(self.week.number, self.week.number + 7):
            day = self.calendar.pane_of(self.calendar.midnight(number), DAY)
            silent = {a.source_id for a in alarms if a.rule == SILENCE and a.is_live(day)}
            cohorts |= {
                c.source_id: c.cohort for c in self._changes_by(day) if c.source_id in cohorts
            }
            present = {
                source_id: cohort
                for source_id, cohort in cohorts.items()
                if self.clocks.get(source_id, 0) >= day.start or source_id in silent
            }
            if 2 * len(present) > len(cohorts):
                census = census if present == census.cohorts else Census(present)
                yield day, census

    def _on_monday(self) -> dict[str, Cohort]:
        weeks = self.this_week, self.last_week
        judged = {source_id for week in weeks for source_id, own in week.items() if own.judged}
        earliest = {**self.this_week, **self.last_week}
        return {source_id: earliest[source_id].cohort for source_id in judged}

    def _changes_by(self, day: Span) -> Iterator[CohortChange]:
        """A change is stored when its pane closes: for a pane of a day, not until the next."""
        known = day.start if self.settings.windows.pane == "1d" else day.end
        return (change for change in self.changes if to_micros(change.time) < known)


def fleet_time(clocks: Mapping[str, int]) -> int:
    """The time that a tenth of the sources have reached: many may be retired, and a few wrong."""
    ordered = sorted(clocks.values())
    return ordered[len(ordered) * 9 // 10] if ordered else 0
