"""The fleet job's work on calibration. Few devices have enough labels alone; a fleet does."""

from collections.abc import Collection, Iterator
from datetime import date, datetime, timedelta

import sqlalchemy as sa

from driftward.alarms.book import AlarmBook
from driftward.config.wearable import WearableSettings
from driftward.monitors.ledger import END_OF_TIME
from driftward.monitors.model.calibration import CALIBRATION, follow_calibration, note_uncalibrated
from driftward.monitors.model.judge import LONGEST_LABEL_DELAY
from driftward.monitors.model.reliability import Tally, tally
from driftward.packing import pack, unpack
from driftward.records.alarms import Alarm
from driftward.records.cohorts import FLEET
from driftward.records.fleet_jobs import FleetTally
from driftward.records.reviews import Review
from driftward.store import fleet_labels, rows
from driftward.store.books import stored_book
from driftward.times import to_date, to_datetime, to_day, to_micros
from driftward.windows.calendar import Calendar

_SHARE_OF_BUDGET = 0.2


class CalibrationRun:
    """`counts` is how many labels each week had, by its Monday. The run brings it up to date."""

    def __init__(
        self,
        connection: sa.Connection,
        monitor: str,
        settings: WearableSettings,
        counts: dict[int, int],
    ) -> None:
        self._connection, self._monitor, self._counts = connection, monitor, counts
        self._settings, self._calendar = settings.cohorts, Calendar(settings.timezone)
        stored = rows.fetch(connection, FleetTally, rows.select(FleetTally, monitor=monitor))
        self._rows = {to_day(row.week): row for row in stored}
        self._tallies = {monday: unpack(row.tally, Tally) for monday, row in self._rows.items()}

    def judge(self, changed_weeks: Collection[date], now: int) -> None:
        """`changed_weeks` got new events, which labels that came first may have waited for."""
        changed = set(map(to_day, changed_weeks))
        stale = set(self._weeks_with_new_labels())
        for monday in sorted(self._counts):
            waited = changed and monday > min(changed) and self._has_unmatched(monday)
            if monday in stale or monday in changed or waited:
                self._recount(monday)
        now = max(now, self._calendar.midnight(max(self._counts, default=0)))
        unjudged = sorted(monday for monday, row in self._rows.items() if not row.judged)
        if over := [monday for monday in unjudged if self._end(monday) <= now]:
            self._judge_weeks(over)
        for monday in unjudged:
            row, week = self._rows[monday], self._tallies[monday]
            row.tally, row.judged = pack(week), monday in over
            rows.write(self._connection, [row, week.record(self._monitor, FLEET)])

    def _weeks_with_new_labels(self) -> Iterator[int]:
        """From the newest back, until the counts add up again: most runs stop at the first."""
        total, before = fleet_labels.count_labels(self._connection), to_datetime(END_OF_TIME)
        unvisited = set(self._counts)
        while sum(self._counts.values()) != total:
            if not (latest := fleet_labels.latest_label(self._connection, before)):
                self._counts.update(dict.fromkeys(unvisited, 0))  # all were erased
                return
            monday = self._calendar.week_of(to_micros(latest)).number
            before, end = self._span(monday)
            count = fleet_labels.count_labels(self._connection, before, end)
            unvisited.discard(monday)
            if count != self._counts.get(monday):
                self._counts[monday] = count
                yield monday

    def _has_unmatched(self, monday: int) -> bool:
        return monday not in self._tallies or self._tallies[monday].labels < self._counts[monday]

    def _recount(self, monday: int) -> None:
        delay = timedelta(microseconds=LONGEST_LABEL_DELAY)
        found = fleet_labels.scored_labels(
            self._connection, self._monitor, *self._span(monday), delay
        )
        week, old = tally(monday, *found), self._tallies.get(monday)
        if week and not (old and week.has_labels_of(old)):
            week.status = old.status if old else week.status
            devices = int(found.devices.max()) + 1
            self._rows[monday] = FleetTally(
                self._monitor, FLEET, to_date(monday), devices, b"", False
            )
            self._tallies[monday] = week

    def _judge_weeks(self, mondays: list[int]) -> None:
        """A week from before the alarm's last message is not judged again: that would undo it."""
        alarms = self._alarms()
        spoken = max((to_micros(alarm.changed_at) for alarm, _ in alarms), default=0)
        accepted = (to_micros(alarm.raised_at) for alarm, is_normal in alarms if is_normal)
        first = self._calendar.day_of(max(accepted, default=0))
        with stored_book(self._connection, self._monitor, FLEET) as book:
            for monday in mondays:
                if self._end(monday) > spoken and monday >= first:
                    self._judge_week(book, sorted(m for m in self._tallies if first <= m <= monday))

    def _judge_week(self, book: AlarmBook, mondays: list[int]) -> None:
        weeks, time = [self._tallies[monday] for monday in mondays], self._end(mondays[-1])
        budget = self._settings.incident_budget * _SHARE_OF_BUDGET
        if max(self._rows[monday].devices for monday in mondays) >= self._settings.min_devices:
            weeks[-1].status = follow_calibration(book, weeks, time, budget)
        if mondays[0] == min(self._tallies):  # else a review has already accepted how they stand
            note_uncalibrated(book, weeks, time, budget)

    def _alarms(self) -> list[tuple[Alarm, bool]]:
        """The fleet's calibration alarms, each with whether a review accepted it as normal."""
        own = {"monitor": self._monitor, "source_id": FLEET}
        reviews = rows.fetch(
            self._connection, Review, rows.select(Review, **own, new_baseline=True)
        )
        alarms = rows.fetch(self._connection, Alarm, rows.select(Alarm, **own, rule=CALIBRATION))
        accepted = {review.alarm_id for review in reviews}
        return [(alarm, alarm.alarm_id in accepted) for alarm in alarms]

    def _end(self, monday: int) -> int:
        return self._calendar.midnight(monday + 7)

    def _span(self, monday: int) -> tuple[datetime, datetime]:
        return to_datetime(self._calendar.midnight(monday)), to_datetime(self._end(monday))
