"""The fleet job's work on cohorts: stored verdicts in, weekly rates and incidents out."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import date, timedelta
from functools import lru_cache, partial

import sqlalchemy as sa

from driftward.alarms.book import AlarmBook
from driftward.config.wearable import WearableSettings
from driftward.monitors.cohorts.census import RECENT_DAYS, Cohort, DeviceAlarm
from driftward.monitors.cohorts.incidents import Casebook
from driftward.monitors.cohorts.rates import weekly_rates
from driftward.monitors.cohorts.roster import Roster, fleet_time
from driftward.records.alarms import Alarm
from driftward.records.cohorts import CohortIncident, IncidentAlarm, WeeklyCohort, source_of
from driftward.store import cohorts, rows
from driftward.store.books import stored_book
from driftward.store.incidents import device_alarms
from driftward.store.schema import table
from driftward.times import DAY, to_date, to_datetime, to_day
from driftward.windows.calendar import Calendar, Span


class CohortRun:
    """It holds two weeks at a time, so its memory does not grow with the history."""

    def __init__(
        self,
        connection: sa.Connection,
        monitor: str,
        settings: WearableSettings,
        clocks: dict[str, int],
    ) -> None:
        self._connection, self._monitor, self._settings = connection, monitor, settings
        self._calendar = Calendar(settings.timezone)
        self._device_weeks = lru_cache(2)(partial(cohorts.device_weeks, connection, monitor))
        self._clocks = clocks
        self._end_reviewed()
        stored = rows.fetch(
            connection, CohortIncident, rows.select(CohortIncident, monitor=monitor)
        )
        stored.sort(key=lambda incident: (incident.first_day, incident.source_id))
        self._casebook = Casebook(monitor, settings, stored, {}, self._book_of)

    def judge(self, weeks: Iterable[date]) -> None:
        for monday in sorted(weeks):
            week = self._calendar.week_of(self._calendar.midnight(to_day(monday)))
            alarms, linked = self._load_alarms(week)
            for day, census in self._roster(monday, week).days(alarms):
                self._casebook.judge(day, census, alarms)
            self._save_links(alarm for alarm in alarms if alarm.alarm_id not in linked)
            self._save_rates(monday, week, alarms)
        rows.write(self._connection, self._casebook.incidents)

    def _end_reviewed(self) -> None:
        """A person may have resolved an incident. Later alarms can then make a new one."""
        alarms, incidents = table(Alarm).c, table(CohortIncident).c
        today = to_date(self._calendar.day_of(fleet_time(self._clocks)))
        resolved = sa.exists().where(
            alarms.alarm_id == incidents.alarm_id, alarms.state == "resolved"
        )
        running = sa.update(table(CohortIncident)).filter_by(monitor=self._monitor, last_day=None)
        self._connection.execute(running.where(resolved).values(last_day=today))

    def _load_alarms(self, week: Span) -> tuple[list[DeviceAlarm], set[str]]:
        span = to_datetime(week.start - RECENT_DAYS * DAY), to_datetime(week.end)
        found = device_alarms(self._connection, self._monitor, *span)
        by_id = {incident.alarm_id: incident for incident in self._casebook.incidents}
        self._casebook.links = {alarm.alarm_id: by_id[id_] for alarm, id_ in found if id_ in by_id}
        return [alarm for alarm, _ in found], set(self._casebook.links)

    def _roster(self, monday: date, week: Span) -> Roster:
        before, now = self._device_weeks(monday - timedelta(weeks=1)), self._device_weeks(monday)
        span = to_datetime(week.start), to_datetime(week.end)
        changes = cohorts.cohort_changes(self._connection, self._monitor, *span)
        return Roster(self._settings, self._calendar, week, before, now, changes, self._clocks)

    def _save_links(self, alarms: Iterable[DeviceAlarm]) -> None:
        links = (
            IncidentAlarm(alarm.alarm_id, incident.alarm_id, self._monitor, alarm.source_id)
            for alarm in alarms
            if (incident := self._casebook.links.get(alarm.alarm_id))
        )
        rows.write(self._connection, links)

    def _save_rates(self, monday: date, week: Span, alarms: list[DeviceAlarm]) -> None:
        alarmed = {
            a.source_id for a in alarms if a.raised >= week.start and a.kind != "data_quality"
        }
        devices, fewest = self._device_weeks(monday), self._settings.cohorts.min_devices
        rows.delete(self._connection, WeeklyCohort, monitor=self._monitor, week=monday)
        rows.write(self._connection, weekly_rates(self._monitor, monday, devices, alarmed, fewest))

    @contextmanager
    def _book_of(self, cohort: Cohort) -> Iterator[AlarmBook]:
        with stored_book(self._connection, self._monitor, source_of(cohort)) as book:
            book.cohort = cohort
            yield book
