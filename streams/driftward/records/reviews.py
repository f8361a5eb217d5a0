"""What people did about alarms."""

from datetime import datetime
from typing import Annotated, Literal

from driftward.records.base import MonitorName, Record, SourceId, doc

Action = Literal["ack", "snooze", "resolve"]
Verdict = Literal["right", "wrong", "unsure"]


class Review(Record):
    """One step that a person took on an alarm."""

    table = "reviews"
    key = ("alarm_id", "sequence")
    indexes = (("monitor", "source_id"),)

    alarm_id: Annotated[str, doc("The alarm")]
    sequence: Annotated[int, doc("The alarm's message that tells of this step")]
    monitor: MonitorName
    source_id: SourceId
    action: Annotated[Action, doc("What was done")]
    reviewer: Annotated[str, doc("Who did it, as they gave their name")]
    note: Annotated[str, doc("Their reason")]
    reviewed_at: Annotated[datetime, doc("Clock time")]
    verdict: Annotated[Verdict | None, doc("Whether the alarm was right; on resolving")] = None
    new_baseline: Annotated[bool, doc("The change was accepted as the new normal")] = False
    snoozed_until: Annotated[datetime | None, doc("Clock time at which a snooze ends")] = None
