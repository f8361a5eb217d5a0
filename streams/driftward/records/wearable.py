"""What a wearable monitor made of each day."""

from datetime import date
from typing import Annotated

from driftward.records.base import MonitorName, Record, SourceId, doc
from driftward.records.drift import Status


class DailyLevel(Record):
    """One feature of one device on one day, at like activity and time of day."""

    table = "daily_levels"
    key = ("monitor", "source_id", "feature", "day")
    hypertable_on = "day"

    day: Annotated[date, doc("The day, in the monitor's time zone")]
    monitor: MonitorName
    source_id: SourceId
    feature: Annotated[str, doc("The feature's name")]
    status: Annotated[Status, doc("The day's verdict")]
    level: Annotated[float | None, doc("In the feature's units; NULL if too little was comparable")]
    baseline: Annotated[float | None, doc("The device's usual level; NULL while warming up")] = None
    low: Annotated[
        float | None, doc("The bottom of the range that holds 19 ordinary days in 20")
    ] = None
    high: Annotated[float | None, doc("The top of that range")] = None
    z: Annotated[float | None, doc("Level less baseline, in day-to-day standard deviations")] = None
    frozen: Annotated[
        bool, doc("The baseline learns nothing: an alarm is open or a cause unclear")
    ] = False
    baseline_version: Annotated[int | None, doc("Counts from 1 for each device and feature")] = None
    baseline_reason: Annotated[
        str | None, doc("Why the baseline changed, on a version's first day")
    ] = None
