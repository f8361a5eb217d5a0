"""What the engine reports of every source, whatever its kind."""

from datetime import date, datetime
from typing import Annotated, Literal

from driftward.records.base import Cohort, Monday, MonitorName, Record, SourceId, doc

# In rising order: a week takes the highest verdict that any of its panes had.
Status = Literal[
    "no_data",
    "too_few",
    "warming_up",
    "context",
    "stable",
    "behavioural",
    "trending",
    "data_quality",
    "drifted",
]


class WeeklyDrift(Record):
    """One feature of one source in one week, set against the reference at the week's start."""

    table = "weekly_drift"
    key = ("monitor", "source_id", "week", "feature")
    hypertable_on = "week"

    week: Monday
    monitor: MonitorName
    source_id: SourceId
    feature: Annotated[str, doc("The feature's name")]
    n: Annotated[int, doc("Values received, without nulls")]
    missing: Annotated[int, doc("Nulls received")]
    mean: Annotated[float | None, doc("Mean; NULL for a categorical feature")]
    std: Annotated[float | None, doc("Standard deviation")]
    p05: Annotated[float | None, doc("5th percentile")]
    p25: Annotated[float | None, doc("25th percentile")]
    p50: Annotated[float | None, doc("Median")]
    p75: Annotated[float | None, doc("75th percentile")]
    p95: Annotated[float | None, doc("95th percentile")]
    psi: Annotated[float | None, doc("Population stability index against the reference")]
    ks: Annotated[float | None, doc("Kolmogorov-Smirnov distance; NULL for categories")]
    p_value: Annotated[float | None, doc("Raw p, as if readings were independent; not a verdict")]
    status: Annotated[Status, doc("The monitor's verdict; provisional while the week is partial")]
    partial: Annotated[bool, doc("The source's time has not passed the week's end")]
    reference_version: Annotated[int | None, doc("The row of `baselines` that PSI and KS use")]
    cohort: Cohort


class Baseline(Record):
    """One version of a source's reference, with the reason for it."""

    table = "baselines"
    key = ("monitor", "source_id", "version")

    monitor: MonitorName
    source_id: SourceId
    version: Annotated[int, doc("Counts from 1 for each source")]
    time: Annotated[datetime, doc("Event time from which it is in force")]
    reason: Annotated[str, doc("Why the reference changed")]
    frozen: Annotated[bool, doc("It learns nothing until the next version")]
    first_day: Annotated[date | None, doc("Its oldest pane; NULL unless it rolls")]
    last_day: Annotated[date | None, doc("Its newest pane")]


class CohortChange(Record):
    """A source's cohort fields, each time that a pane ends with new ones."""

    table = "cohort_changes"
    key = ("monitor", "source_id", "time")

    monitor: MonitorName
    source_id: SourceId
    time: Annotated[datetime, doc("The start of the first pane that had them")]
    cohort: Cohort


class SourceStatus(Record):
    """Each source that is watched, and how far it has come."""

    table = "sources"
    key = ("monitor", "source_id")

    monitor: MonitorName
    source_id: SourceId
    latest: Annotated[datetime | None, doc("Its clock: the latest event time accepted")]
    week: Annotated[date | None, doc("The week of that time")]
    events: Annotated[int, doc("Events counted")]
    repeats: Annotated[int, doc("Resent events, which are not counted again")]
    unconfirmed: Annotated[datetime | None, doc("A jump in time that awaits a second event")]
    warmup_done: Annotated[int, doc("Units gathered for the first reference")]
    warmup_needed: Annotated[int, doc("Units that it needs before it is judged")]
    warmup_unit: Annotated[str, doc("days, readings, scans and so on")]
    cohort: Cohort
