"""The job that notices silent devices and clinics. It goes by arrival, so files have no part."""

from datetime import UTC, datetime

import sqlalchemy as sa

from driftward.config.deployment import AnyMonitorSettings, Config
from driftward.monitors.cohorts import silence
from driftward.monitors.cohorts.roster import fleet_time
from driftward.monitors.cohorts.silence import MASS_SILENCE, SILENCE
from driftward.records.alarms import Alarm
from driftward.records.cohorts import FLEET
from driftward.records.fleet_jobs import ArrivalHabit, Listening
from driftward.store import arrivals, rows
from driftward.store.books import stored_book, stored_books
from driftward.store.cohorts import clocks
from driftward.store.database import Database, hold_lock
from driftward.store.schema import table
from driftward.times import SECOND

_NOTES_PER_SILENCE = 20  # a source's silence is timed to within one such part
_HABITS = table(ArrivalHabit).c


def listen(database: Database, config: Config, now: datetime | None = None) -> None:
    """Call it every few seconds, from any number of workers."""
    for monitor, settings in config.monitors.items():
        with database.write() as connection:
            if hold_lock(connection, "silence", wait=False):
                moment = now or datetime.now(UTC)
                caught_up = arrivals.is_caught_up(connection, config.topic_of(monitor), moment)
                listened = _run_clock(connection, monitor, moment if caught_up else None)
                if caught_up:
                    _Round(connection, monitor, settings, listened).run()


def _run_clock(connection: sa.Connection, monitor: str, now: datetime | None) -> float:
    """Only the time between two close calls counts, and only if both found all well."""
    stored = rows.fetch(connection, Listening, rows.select(Listening, monitor=monitor))
    clock = stored[0] if stored else Listening(monitor, FLEET, 0.0, None)
    if now and clock.ticked_at and clock.ticked_at < now <= clock.ticked_at + arrivals.FRESH:
        clock.listened += (now - clock.ticked_at).total_seconds()
    clock.ticked_at = now
    rows.write(connection, [clock])
    return clock.listened


class _Round:
    def __init__(
        self, connection: sa.Connection, monitor: str, settings: AnyMonitorSettings, now: float
    ) -> None:
        self._connection, self._monitor, self._settings = connection, monitor, settings
        self._now, self._shortest = now, silence.shortest_silence(settings)

    def run(self) -> None:
        self._note_arrivals()
        self._end_mass_silence()
        overdue = self._unreported(_HABITS.due < self._now)
        if overdue and not self._report_mass_silence():
            self._report_each(overdue)

    def _unreported(self, where: sa.ColumnElement[bool]) -> list[ArrivalHabit]:
        return arrivals.find_habits(self._connection, self._monitor, ~_HABITS.reported, where)

    def _note_arrivals(self) -> None:
        lately = self._now - self._shortest / _NOTES_PER_SILENCE
        heard = arrivals.new_arrivals(self._connection, self._monitor, lately)
        if back := [h.source_id for h in heard if h.reported and not h.mass_alarm_id]:
            with stored_books(self._connection, self._monitor, back) as books:
                for book in books.values():
                    book.resolve(SILENCE, book.clock, silence.HEARD_AGAIN)
        for habit in heard:
            silence.hear(habit, self._now, self._shortest)
        rows.write(self._connection, heard)

    def _report_each(self, overdue: list[ArrivalHabit]) -> None:
        with stored_books(self._connection, self._monitor, [h.source_id for h in overdue]) as books:
            for habit in overdue:
                book, habit.reported = books[habit.source_id], True
                time = book.clock + round((habit.due - habit.heard) * SECOND)
                book.report(SILENCE, time, silence.silence_finding(self._settings, habit))
        rows.write(self._connection, overdue)

    def _report_mass_silence(self) -> bool:
        """Sources fall due one by one, so those that are half way there count as well."""
        unheard = self._unreported(_HABITS.heard < self._now - self._shortest / 2)
        quiet = [habit for habit in unheard if (habit.heard + habit.due) / 2 < self._now]
        sources = arrivals.count_habits(self._connection, self._monitor, reported=False)
        if not silence.is_mass_silence(len(quiet), sources):
            return False
        ids = [habit.source_id for habit in unheard]
        cohorts = arrivals.cohorts_of(self._connection, self._monitor, ids)
        finding = silence.mass_silence_finding(self._settings, cohorts, sources)
        with stored_book(self._connection, self._monitor, FLEET) as book:
            book.report(MASS_SILENCE, self._fleet_time(), finding)
            for habit in unheard:
                habit.reported, habit.mass_alarm_id = True, book.open[MASS_SILENCE].alarm_id
        rows.write(self._connection, unheard)
        return True

    def _end_mass_silence(self) -> None:
        """Once half are back, the others get their usual time before alarms of their own."""
        query = rows.select(Alarm, monitor=self._monitor, source_id=FLEET, rule=MASS_SILENCE)
        unresolved = query.where(table(Alarm).c.state != "resolved")
        for alarm in rows.fetch(self._connection, Alarm, unresolved):
            own = _HABITS.mass_alarm_id == alarm.alarm_id
            unheard = arrivals.find_habits(self._connection, self._monitor, own)
            if len(unheard) <= alarm.evidence["silent"] / 2:
                with stored_book(self._connection, self._monitor, FLEET) as book:
                    book.resolve(MASS_SILENCE, self._fleet_time(), silence.MOST_HEARD_AGAIN)
                for habit in unheard:
                    silence.hear(habit, self._now, self._shortest)
                rows.write(self._connection, unheard)

    def _fleet_time(self) -> int:
        return fleet_time(clocks(self._connection, self._monitor))
