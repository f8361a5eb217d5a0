"""The one job that looks across a fleet. It reads verdicts, and changes no device's alarms."""

import time
from dataclasses import dataclass
from datetime import timedelta

import sqlalchemy as sa

from driftward.config.common import micros
from driftward.config.deployment import AnyMonitorSettings, Config
from driftward.config.wearable import WearableSettings
from driftward.drivers.fleet_calibration import CalibrationRun
from driftward.drivers.fleet_incidents import CohortRun
from driftward.monitors.cohorts.roster import fleet_time
from driftward.records.alarms import Alarm, AlarmEvent
from driftward.records.cohorts import FLEET
from driftward.records.drift import SourceStatus
from driftward.records.fleet_jobs import FleetProgress
from driftward.records.pipeline import Offset
from driftward.store import cohorts, rows
from driftward.store.alarms import alarm_messages
from driftward.store.database import Database, hold_lock
from driftward.store.incidents import count_device_messages
from driftward.store.schema import table

_LONGEST_WAIT = 60.0  # seconds
_REST = 10  # times as long as the last run took


def judge_fleet(database: Database, monitor: str, settings: AnyMonitorSettings) -> list[AlarmEvent]:
    """Bring cohort rates, incidents and the fleet's calibration up to date, and give the messages.

    Only the weeks that changed are read, so running it again at once does nothing.
    """
    if not isinstance(settings, WearableSettings):
        return []
    with database.write() as connection:
        hold_lock(connection, "fleet")
        earlier = {(each.alarm_id, each.sequence) for each in _messages(connection, monitor)}
        _judge(connection, monitor, settings)
        return [
            m for m in _messages(connection, monitor) if (m.alarm_id, m.sequence) not in earlier
        ]


def _judge(connection: sa.Connection, monitor: str, settings: WearableSettings) -> None:
    stored = rows.fetch(connection, FleetProgress, rows.select(FleetProgress, monitor=monitor))
    progress = stored[0] if stored else FleetProgress(monitor, FLEET, 0, {})
    messages = count_device_messages(connection, monitor)
    lateness = timedelta(microseconds=micros(settings.lateness))
    weeks = cohorts.take_changed_weeks(connection, monitor, lateness)
    clocks = cohorts.clocks(connection, monitor)
    if not clocks:
        return
    counts = {int(monday): count for monday, count in progress.labels.items()}
    CalibrationRun(connection, monitor, settings, counts).judge(weeks, fleet_time(clocks))
    if cohorts.has_cohorts(connection, monitor):
        # Silence and reviews change alarms without any event.
        if messages != progress.alarm_messages and (
            last := cohorts.latest_week(connection, monitor)
        ):
            weeks.add(last)
        CohortRun(connection, monitor, settings, clocks).judge(weeks)
    labels = {str(monday): count for monday, count in counts.items()}
    rows.write(connection, [FleetProgress(monitor, FLEET, messages, labels)])


def _messages(connection: sa.Connection, monitor: str) -> list[AlarmEvent]:
    alarms, events = table(Alarm).c, table(AlarmEvent).c
    shared = (alarms.source_id == FLEET) | alarms.source_id.startswith("cohort:")
    own = sa.select(alarms.alarm_id).where(alarms.monitor == monitor, shared)
    return alarm_messages(connection, events.alarm_id.in_(own))


@dataclass
class FleetKeeper:
    """Runs the job in a worker. Call it every few seconds.

    It waits for a lull, in which it sees what a replay of the same events would, and so gives
    incidents the same ids. If no lull comes within a minute, it goes ahead.
    """

    database: Database
    config: Config
    _seen: object = None
    _judged: object = None
    _changed_at: float | None = None
    _rests_until: float = 0.0

    def __call__(self) -> None:
        with self.database.read() as connection:
            mark, is_behind = _mark(connection)
        is_lull, self._seen, now = mark == self._seen and not is_behind, mark, time.monotonic()
        if mark == self._judged or now < self._rests_until:
            return
        self._changed_at = self._changed_at or now
        if is_lull or now - self._changed_at >= _LONGEST_WAIT:
            for monitor, settings in self.config.monitors.items():
                judge_fleet(self.database, monitor, settings)
            done = time.monotonic()
            self._judged, self._changed_at = mark, None
            self._rests_until = done + _REST * (done - now)


def _mark(connection: sa.Connection) -> tuple[object, bool]:
    """Sums that change with whatever the job reads, and whether messages are waiting."""
    offsets = table(Offset).c
    columns = offsets.next_offset, table(SourceStatus).c.events, table(Alarm).c.sequence
    sums = [connection.scalar(sa.select(sa.func.sum(column))) for column in columns]
    waiting = rows.select(Offset).where(offsets.read_offset < offsets.end_offset).limit(1)
    return sums, connection.execute(waiting).first() is not None
