"""What the jobs that look across a fleet remember between runs."""

from datetime import date, datetime
from typing import Annotated

from driftward.records.base import MonitorName, Record, SourceId, doc

Fleet = Annotated[str, doc("Always 'fleet'")]
Listened = Annotated[float, doc("Seconds for which the pipeline had been alive and caught up")]


class FleetProgress(Record):
    """How far the fleet job has come with a monitor."""

    table = "fleet_progress"
    key = ("monitor",)

    monitor: MonitorName
    source_id: Fleet
    alarm_messages: Annotated[int, doc("Messages that the monitor's alarms had")]
    labels: Annotated[dict[str, int], doc("How many became known in each week, by its day number")]


class FleetSource(Record):
    """A device as the fleet job last saw it, so that only newer weeks are read again."""

    table = "fleet_sources"
    key = ("monitor", "source_id")

    monitor: MonitorName
    source_id: SourceId
    events: Annotated[int, doc("Events counted")]
    latest: Annotated[datetime, doc("Its clock")]


class FleetTally(Record):
    """The sums behind the fleet's row in `weekly_calibration`."""

    table = "fleet_tallies"
    key = ("monitor", "week")

    monitor: MonitorName
    source_id: Fleet
    week: Annotated[date, doc("The week in which the labels became known")]
    devices: Annotated[int, doc("Devices with a label")]
    tally: Annotated[bytes, doc("The sums for each bin of scores")]
    judged: Annotated[bool, doc("The week was over when it was last counted")]


class Listening(Record):
    """The clock by which a monitor measures silence. It stops while the pipeline is at fault."""

    table = "listening"
    key = ("monitor",)

    monitor: MonitorName
    source_id: Fleet
    listened: Listened
    ticked_at: Annotated[datetime | None, doc("When it last ran on; NULL while it is stopped")]


class ArrivalHabit(Record):
    """When a source was last heard, and the long gaps that are usual for it."""

    table = "arrival_habits"
    key = ("monitor", "source_id")

    monitor: MonitorName
    source_id: SourceId
    arrived_at: Annotated[datetime, doc("The latest arrival that was noted")]
    heard: Listened
    due: Annotated[float, doc("The time on that clock at which it counts as silent")]
    gaps: Annotated[list[list[float]], doc("Its recent long gaps: when each ended, and its length")]
    reported: Annotated[bool, doc("An alarm has told of its present silence")] = False
    mass_alarm_id: Annotated[str | None, doc("That alarm, if it is one for many sources")] = None
