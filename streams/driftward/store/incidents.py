"""Reading incidents, and the device alarms that they link."""

from datetime import datetime
from typing import NamedTuple

import sqlalchemy as sa

from driftward.monitors.cohorts.census import DeviceAlarm
from driftward.records.alarms import Alarm
from driftward.records.cohorts import CohortIncident, IncidentAlarm
from driftward.store import rows
from driftward.store.cohorts import devices_of
from driftward.store.schema import table
from driftward.times import to_micros


class IncidentStatus(NamedTuple):
    incident: CohortIncident
    alarm: Alarm
    devices: int  # with a linked alarm
    open_alarms: int  # of those linked


def incidents(connection: sa.Connection, monitor: str | None = None) -> list[IncidentStatus]:
    """The newest first."""
    alarms, links = table(Alarm).c, table(IncidentAlarm).c
    scope = {"monitor": monitor} if monitor else {}
    stored = rows.fetch(connection, CohortIncident, rows.select(CohortIncident, **scope))
    by_id = {incident.alarm_id: incident for incident in stored}
    sizes = sa.select(
        links.incident_id,
        sa.func.count(links.source_id.distinct()),
        sa.func.count().filter(alarms.state != "resolved"),
    ).join(table(Alarm), alarms.alarm_id == links.alarm_id)
    counts = {id_: own for id_, *own in connection.execute(sizes.group_by(links.incident_id))}
    own = rows.select(Alarm).where(rows.among(connection, [alarms.alarm_id], list(zip(by_id))))
    return [
        IncidentStatus(by_id[alarm.alarm_id], alarm, *counts.get(alarm.alarm_id, (0, 0)))
        for alarm in rows.fetch(
            connection, Alarm, own.order_by(alarms.raised_at.desc(), "alarm_id")
        )
    ]


def linked_alarms(connection: sa.Connection, incident_id: str) -> list[Alarm]:
    linked = sa.select(table(IncidentAlarm).c.alarm_id).filter_by(incident_id=incident_id)
    query = rows.select(Alarm).where(table(Alarm).c.alarm_id.in_(linked))
    return rows.fetch(connection, Alarm, query.order_by("raised_at", "source_id"))


def incident_of(connection: sa.Connection, alarm_id: str) -> str | None:
    """The id of the incident that a device's alarm is part of."""
    links = rows.fetch(connection, IncidentAlarm, rows.select(IncidentAlarm, alarm_id=alarm_id))
    return links[0].incident_id if links else None


def count_device_messages(connection: sa.Connection, monitor: str) -> int:
    alarms = table(Alarm).c
    total = sa.select(sa.func.sum(alarms.sequence)).filter_by(monitor=monitor)
    return int(connection.scalar(total.where(alarms.source_id.in_(devices_of(monitor)))) or 0)


def device_alarms(
    connection: sa.Connection, monitor: str, start: datetime, end: datetime
) -> list[tuple[DeviceAlarm, str | None]]:
    """The warnings and worse that were open at some time in this span, each with its incident."""
    alarms, links = table(Alarm).c, table(IncidentAlarm).c
    resolved = sa.case((alarms.state == "resolved", alarms.changed_at))
    facts = alarms.alarm_id, alarms.source_id, alarms.rule, alarms.kind
    feature = alarms.evidence["feature"].as_string()
    query = (
        sa.select(*facts, feature, alarms.cohort, alarms.raised_at, resolved, links.incident_id)
        .outerjoin(table(IncidentAlarm), links.alarm_id == alarms.alarm_id)
        .where(alarms.monitor == monitor, alarms.source_id.in_(devices_of(monitor)))
        .where(alarms.severity != "info", alarms.raised_at < end)
        .where((alarms.state != "resolved") | (alarms.changed_at >= start))
        .order_by(alarms.raised_at, alarms.alarm_id)
    )
    return [
        (DeviceAlarm._make((*own, to_micros(raised), ended and to_micros(ended))), incident_id)
        for *own, raised, ended, incident_id in connection.execute(query).all()
    ]
