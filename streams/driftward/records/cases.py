"""What a model said of each case, and the truth that comes later."""

from datetime import datetime
from typing import Annotated

from driftward.records.base import Kind, MonitorName, Record, SourceId, doc


class Scan(Record):
    """One case that a deployed model saw."""

    table = "scans"
    key = ("monitor", "source_id", "scan_id", "time")
    hypertable_on = "time"

    time: Annotated[datetime, doc("When the scan was taken")]
    monitor: MonitorName
    source_id: SourceId
    scan_id: Annotated[str, doc("The scan's id within its clinic")]
    score: Annotated[float | None, doc("The model's raw score")]
    referred: Annotated[bool | None, doc("Whether the case was referred, if the event said")]
    subject_id: Annotated[str | None, doc("The patient")]
    model_version: Annotated[str | None, doc("The model that gave the score")]
    cohort: Annotated[dict[str, str], doc("The scan's cohort fields")]

    @property
    def case_id(self) -> str:
        return self.scan_id

    @property
    def positive(self) -> bool | None:
        return self.referred


class Prediction(Record):
    """A wearable event with an id and a score or flag, kept for the label that may follow."""

    table = "predictions"
    key = ("monitor", "source_id", "event_id", "time")
    hypertable_on = "time"

    time: Annotated[datetime, doc("The event's time")]
    monitor: MonitorName
    source_id: SourceId
    event_id: Annotated[str, doc("The event's id within its device")]
    score: Annotated[float | None, doc("The model's score")]
    flagged: Annotated[bool | None, doc("Whether the model flagged the event")]

    @property
    def case_id(self) -> str:
        return self.event_id

    @property
    def positive(self) -> bool | None:
        return self.flagged


class Label(Record):
    """Ground truth for a scan or a wearable event. The latest for each case holds."""

    table = "labels"
    key = ("kind", "source_id", "case_id", "monitor", "time")
    indexes = (("kind", "time"),)

    kind: Annotated[Kind, doc("The kind of monitor that has the case")]
    source_id: SourceId
    case_id: Annotated[str, doc("The scan's or the event's id")]
    monitor: Annotated[str, doc("The monitor that it is for; empty for any of that kind")]
    time: Annotated[datetime, doc("When the truth became known")]
    label: Annotated[int, doc("1 for a positive case, 0 for a negative one")]
