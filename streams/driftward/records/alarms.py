"""Alarms: each change of one, and where each stands now."""

from datetime import datetime
from typing import Annotated, Any, Literal

from driftward.records.base import Cohort, MonitorName, Record, SourceId, doc

AlarmState = Literal["raised", "escalated", "acknowledged", "resolved"]
Severity = Literal["info", "warning", "critical"]
AlarmKind = Literal[
    "input_drift",
    "sensor_drift",
    "physiological_drift",
    "acute_change",
    "prediction_drift",
    "calibration_drift",
    "data_quality",
    "cohort_drift",
    "harm",
    "performance",
]


class AlarmEvent(Record):
    """One change of an alarm: a message on the alarm topic."""

    table = "alarm_events"
    key = ("alarm_id", "sequence", "time")
    hypertable_on = "time"
    indexes = (("monitor", "source_id"),)

    alarm_id: Annotated[str, doc("The episode; the same on every replay of the same events")]
    sequence: Annotated[int, doc("Counts this alarm's messages from 1")]
    state: Annotated[AlarmState, doc("What happened to the alarm")]
    monitor: MonitorName
    source_id: SourceId
    kind: Annotated[AlarmKind, doc("The likely cause; input_drift where it is unknown")]
    severity: Annotated[Severity, doc("Only warning and critical count against an alert budget")]
    time: Annotated[datetime, doc("Event time of the change")]
    summary: Annotated[str, doc("What moved, for a person to read")]
    evidence: Annotated[dict[str, Any], doc("The figures behind the summary")]
    cohort: Cohort


class Alarm(Record):
    """Each alarm as it stands now."""

    table = "alarms"
    key = ("alarm_id",)
    indexes = (("monitor", "source_id"), ("state", "raised_at"))

    alarm_id: Annotated[str, doc("The episode")]
    sequence: Annotated[int, doc("The number of its latest message")]
    state: Annotated[AlarmState, doc("It is open unless resolved")]
    monitor: MonitorName
    source_id: SourceId
    rule: Annotated[str, doc("The check that raised it; a source has one open alarm for each")]
    kind: Annotated[AlarmKind, doc("The likely cause")]
    severity: Annotated[Severity, doc("The highest that it reached")]
    raised_at: Annotated[datetime, doc("Event time of its first message")]
    changed_at: Annotated[datetime, doc("Event time of its latest message")]
    summary: Annotated[str, doc("What moved, as last raised or escalated")]
    evidence: Annotated[dict[str, Any], doc("The figures behind the summary")]
    cohort: Cohort
    snoozed_until: Annotated[datetime | None, doc("Clock time at which its snooze ends")] = None
