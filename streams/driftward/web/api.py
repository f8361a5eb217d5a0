"""The JSON API's routes that read."""

from fastapi import APIRouter, Request, Response

from driftward.config.common import Kind
from driftward.errors import NotFoundError
from driftward.records.alarms import Alarm
from driftward.reports.gathering import gather_incident
from driftward.reports.incident import Incident
from driftward.store.clinic_views import ClinicHistory, ClinicsNow
from driftward.store.cohort_views import Cohorts, read_cohorts
from driftward.store.histories import DeviceHistory
from driftward.store.listings import (
    ListedSource,
    Page,
    alarms_query,
    list_alarms,
    list_sources,
    monitors_in_use,
)
from driftward.store.reviews import PredictiveValue, predictive_values
from driftward.store.status import Status, read_status
from driftward.web import queries
from driftward.web.backtests import Outcome
from driftward.web.openapi import answers, document
from driftward.web.queries import AlarmHistory, Search, Store, WantedAlarms, WantedPage
from driftward.web.responses import json
from driftward.web.spreadsheet import alarms_csv

router = APIRouter(prefix="/api")


@router.get("/alarms", responses=answers(Page[Alarm]))
def alarms(database: Store, wanted: WantedAlarms, paging: WantedPage) -> Response:
    """Alarms as they stand, the most pressing first."""
    with database.read() as connection:
        return json(list_alarms(connection, wanted, paging))


@router.get("/alarms.csv", response_class=Response)
def alarms_as_csv(database: Store, wanted: WantedAlarms) -> Response:
    """The same alarms without paging, for a spreadsheet."""
    with database.read() as connection:
        content = alarms_csv(connection, alarms_query(wanted))
    headers = {"Content-Disposition": 'attachment; filename="alarms.csv"'}
    return Response(content, headers=headers, media_type="text/csv")


@router.get("/alarms/{alarm_id}", responses=answers(AlarmHistory))
def alarm(found: queries.OneAlarm) -> Response:
    """One alarm, with its messages and reviews."""
    return json(found)


@router.get("/alarms/{alarm_id}/report", responses=answers(Incident))
def report(database: Store, alarm_id: str) -> Response:
    """The incident report's content: figures, likely causes and next steps."""
    with database.read() as connection:
        return json(gather_incident(connection, alarm_id))


@router.get("/predictive-values", responses=answers(list[PredictiveValue]))
def observed_predictive_values(database: Store) -> Response:
    """The share of reviewed alarms that were right, by monitor and kind."""
    with database.read() as connection:
        return json(predictive_values(connection))


@router.get("/sources", responses=answers(Page[ListedSource]))
def sources(
    database: Store,
    paging: WantedPage,
    kind: Kind | None = None,
    monitor: str | None = None,
    q: Search = "",
) -> Response:
    """Devices and clinics, those with the gravest open alarm first."""
    with database.read() as connection:
        return json(list_sources(connection, kind, monitor, q, paging))


@router.get("/device", responses=answers(DeviceHistory))
def device(found: queries.OneDevice) -> Response:
    """A device's weeks, and one feature's days and distributions."""
    return json(found)


@router.get("/clinics", responses=answers(ClinicsNow))
def clinics(found: queries.AllClinics) -> Response:
    """Where each of a monitor's clinics stands, decided at the given costs."""
    return json(found)


@router.get("/clinic", responses=answers(ClinicHistory))
def clinic(found: queries.OneClinic) -> Response:
    """A clinic's weeks decided at the given costs, its drift and its release decisions."""
    return json(found)


@router.get("/cohorts", responses=answers(Cohorts))
def cohorts(
    database: Store, monitor: str, paging: WantedPage, field: str | None = None
) -> Response:
    """The weekly rates of each value of a cohort field, and the monitor's incidents."""
    with database.read() as connection:
        if monitor not in monitors_in_use(connection, "wearable"):
            raise NotFoundError(f"No wearable monitor {monitor!r} has any device.")
        return json(read_cohorts(connection, monitor, field, paging))


@router.get("/backtests", responses=answers(list[Outcome]))
def backtests(request: Request) -> Response:
    """The results that the console shows."""
    return json([backtest.outcome for backtest in request.app.state.backtests])


@router.get("/status", responses=answers(Status))
def status(database: Store) -> Response:
    """What is watched, warming up, rejected or behind."""
    with database.read() as connection:
        return json(read_status(connection))


@router.get("/openapi.json", include_in_schema=False)
def openapi(request: Request) -> Response:
    return json(document(request.app))
