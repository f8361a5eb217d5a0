"""From a request's parameters to what it asks for. The API and the pages show the same views."""

from typing import Annotated

import msgspec
import sqlalchemy as sa
from fastapi import Depends, Query, Request
from msgspec.structs import replace

from driftward.config.clinic import Costs
from driftward.config.scan import ScanSettings
from driftward.errors import NotFoundError
from driftward.records.alarms import Alarm, AlarmEvent, AlarmKind, Severity
from driftward.records.reviews import Review
from driftward.store import rows
from driftward.store.alarms import messages_of
from driftward.store.clinic_views import ClinicHistory, ClinicsNow, read_clinic, read_clinics
from driftward.store.database import Database
from driftward.store.histories import DeviceHistory, read_device, read_history
from driftward.store.incidents import incident_of
from driftward.store.listings import AlarmFilter, Paging, Standing, list_sources
from driftward.store.monitors import stored_settings
from driftward.store.reviews import find_alarm

Search = Annotated[str, Query(max_length=200, description="Words that must all occur")]
Cost = Annotated[float | None, Query(ge=0, le=1e15, description="Default: the monitor's own")]
Weeks = Annotated[int, Query(ge=1, le=520, description="How far back from the latest week")]


class AlarmHistory(msgspec.Struct):
    alarm: Alarm
    messages: list[AlarmEvent]
    reviews: list[Review]
    incident: str | None  # the id of the fleet incident that it is part of


async def _database(request: Request) -> Database:
    database: Database = request.app.state.database
    return database


async def _paging(
    page: Annotated[int, Query(ge=1)] = 1, per_page: Annotated[int, Query(ge=1, le=500)] = 25
) -> Paging:
    return Paging(page, per_page)


async def _alarm_filter(
    state: Standing = "open",
    q: Search = "",
    monitor: str | None = None,
    source_id: str | None = None,
    kind: AlarmKind | None = None,
    severity: Severity | None = None,
    incident: str | None = None,
) -> AlarmFilter:
    return AlarmFilter(state, q, monitor, source_id, kind, severity, incident)


async def _prices(
    miss: Cost = None, referral: Cost = None, review: Cost = None
) -> dict[str, float]:
    given = {"miss": miss, "referral": referral, "review": review}
    return {name: cost for name, cost in given.items() if cost is not None}


Store = Annotated[Database, Depends(_database)]
WantedPage = Annotated[Paging, Depends(_paging)]
WantedAlarms = Annotated[AlarmFilter, Depends(_alarm_filter)]
Prices = Annotated[dict[str, float], Depends(_prices)]


def _alarm(database: Store, alarm_id: str) -> AlarmHistory:
    with database.read() as connection:
        alarm = find_alarm(connection, alarm_id)
        reviews = rows.select(Review, alarm_id=alarm_id).order_by("sequence")
        return AlarmHistory(
            alarm=alarm,
            messages=messages_of(connection, alarm_id),
            reviews=rows.fetch(connection, Review, reviews),
            incident=incident_of(connection, alarm_id),
        )


def _device(
    database: Store, monitor: str, source_id: str, feature: str | None = None, weeks: Weeks = 52
) -> DeviceHistory:
    with database.read() as connection:
        return read_device(connection, read_history(connection, monitor, source_id, weeks), feature)


def _clinic(
    database: Store, monitor: str, source_id: str, prices: Prices, weeks: Weeks = 52
) -> ClinicHistory:
    with database.read() as connection:
        settings, costs = _priced(connection, monitor, prices)
        history = read_history(connection, monitor, source_id, weeks)
        return read_clinic(connection, history, settings, costs)


def clinics_now(
    database: Store, monitor: str, prices: Prices, paging: WantedPage, q: Search = ""
) -> ClinicsNow:
    with database.read() as connection:
        settings, costs = _priced(connection, monitor, prices)
        listed = list_sources(connection, "scan", monitor, q, paging)
        return read_clinics(connection, monitor, listed, settings, costs)


def _priced(
    connection: sa.Connection, monitor: str, prices: dict[str, float]
) -> tuple[ScanSettings, Costs]:
    settings = stored_settings(connection).get(monitor)
    if not isinstance(settings, ScanSettings):
        raise NotFoundError(f"There is no scan monitor {monitor!r}.")
    return settings, replace(settings.costs, **prices)


OneAlarm = Annotated[AlarmHistory, Depends(_alarm)]
OneDevice = Annotated[DeviceHistory, Depends(_device)]
OneClinic = Annotated[ClinicHistory, Depends(_clinic)]
AllClinics = Annotated[ClinicsNow, Depends(clinics_now)]
