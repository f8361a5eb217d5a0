"""How each cohort of a fleet fares, and the incidents that its devices share."""

from datetime import date
from typing import Annotated

from driftward.records.base import Monday, MonitorName, Record, SourceId, doc

FLEET = "fleet"  # the source under which findings about all of a monitor's sources are filed

Count = int | None
Low = Annotated[float | None, doc("The bottom of its 95% Wilson interval")]
High = Annotated[float | None, doc("The top of that interval")]


def source_of(cohort: dict[str, str]) -> str:
    """The source under which a cohort's rates and incidents are filed.

    >>> source_of({"skin_tone": "V", "firmware": "4.2"})
    'cohort:firmware=4.2,skin_tone=V'
    """
    pairs = ",".join(f"{field}={value}" for field, value in sorted(cohort.items()))
    return f"cohort:{pairs}" if cohort else FLEET


class WeeklyCohort(Record):
    """The devices with one value of one cohort field, in one week. A small cohort shows NULLs."""

    table = "weekly_cohorts"
    key = ("monitor", "week", "field", "value")
    hypertable_on = "week"

    week: Monday
    monitor: MonitorName
    source_id: Annotated[str, doc("cohort:FIELD=VALUE, the source of this cohort's incidents")]
    field: Annotated[str, doc("The cohort field, such as firmware")]
    value: Annotated[str, doc("Its value, as each device last sent it that week")]
    suppressed: Annotated[bool, doc("Too few of its devices were judged for figures to be shown")]
    devices: Annotated[Count, doc("Devices that had a verdict on any feature")] = None
    drifted: Annotated[Count, doc("Of those, the devices with a drifted feature")] = None
    drift_rate: Annotated[float | None, doc("drifted / devices")] = None
    drift_low: Low = None
    drift_high: High = None
    alarmed: Annotated[Count, doc("Devices with a new warning or worse, bar data quality")] = None
    alarm_rate: Annotated[float | None, doc("alarmed / devices")] = None
    alarm_low: Low = None
    alarm_high: High = None
    faulty: Annotated[Count, doc("Devices with a feature whose data was at fault")] = None
    fault_rate: Annotated[float | None, doc("faulty / devices")] = None
    fault_low: Low = None
    fault_high: High = None


class CohortIncident(Record):
    """Device alarms that share a cause. Its own alarm, with the same id, is in `alarms`."""

    table = "incidents"
    key = ("alarm_id",)

    alarm_id: Annotated[str, doc("The incident's alarm")]
    monitor: MonitorName
    source_id: Annotated[str, doc("cohort:FIELD=VALUE, or 'fleet' if no cohort stands out")]
    cohort: Annotated[dict[str, str], doc("What its devices have in common")]
    rules: Annotated[list[str], doc("The rules of the device alarms that it takes in")]
    first_day: Annotated[date, doc("The day on which it was raised")]
    last_day: Annotated[date | None, doc("The day on which it ended; NULL while it is open")]
    peak_devices: Annotated[int, doc("The most devices that it has affected at once")]
    peak_day: Annotated[date, doc("The first day with that many")]


class IncidentAlarm(Record):
    """A device's alarm that is part of an incident."""

    table = "incident_alarms"
    key = ("alarm_id",)
    indexes = (("incident_id",),)

    alarm_id: Annotated[str, doc("The device's alarm")]
    incident_id: Annotated[str, doc("The incident's alarm")]
    monitor: MonitorName
    source_id: SourceId
