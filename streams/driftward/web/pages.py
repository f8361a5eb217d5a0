"""The console's pages."""

from collections import defaultdict
from datetime import date
from typing import Annotated

from fastapi import APIRouter, Query, Request, Response
from fastapi.responses import HTMLResponse
from markupsafe import Markup

from driftward.errors import NotFoundError
from driftward.records.cohorts import FLEET
from driftward.records.governance import Decision
from driftward.reports.gathering import gather_incident
from driftward.reports.rendering import CONTENT_POLICY, as_html
from driftward.store.cohort_views import read_cohorts
from driftward.store.listings import AlarmFilter, list_alarms, list_sources, monitors_in_use
from driftward.store.reviews import predictive_values
from driftward.store.status import monitor_statuses, read_status, topic_statuses
from driftward.web import plots, queries
from driftward.web.backtests import Backtest
from driftward.web.queries import Prices, Search, Store, WantedAlarms, WantedPage
from driftward.web.responses import link, page
from driftward.web.wording import words

router = APIRouter(include_in_schema=False)


@router.get("/")
def overview(
    request: Request, database: Store, wanted: WantedAlarms, paging: WantedPage
) -> Response:
    with database.read() as connection:
        return page(
            request,
            "overview.html",
            wanted=wanted,
            alarms=list_alarms(connection, wanted, paging),
            monitors=monitor_statuses(connection),
            topics=topic_statuses(connection),
            verdicts=predictive_values(connection),
        )


@router.get("/alarms/{alarm_id}")
def alarm(
    request: Request, database: Store, found: queries.OneAlarm, paging: WantedPage
) -> Response:
    alarm_id = found.alarm.alarm_id
    with database.read() as connection:
        report = gather_incident(connection, alarm_id)
        members = list_alarms(connection, AlarmFilter("all", incident=alarm_id), paging)
    drawn = map(Markup, report.plots)  # The charts escape whatever text they are given.
    return page(
        request, "alarm.html", found=found, report=report, plots=drawn, members=members, fleet=FLEET
    )


@router.get("/alarms/{alarm_id}/report")
def report(database: Store, alarm_id: str) -> Response:
    with database.read() as connection:
        content = as_html(gather_incident(connection, alarm_id))
    return HTMLResponse(content, headers={"Content-Security-Policy": CONTENT_POLICY})


@router.get("/devices")
def devices(
    request: Request,
    database: Store,
    paging: WantedPage,
    monitor: str | None = None,
    q: Search = "",
) -> Response:
    with database.read() as connection:
        listed = list_sources(connection, "wearable", monitor, q, paging)
    return page(request, "devices.html", devices=listed)


@router.get("/device")
def device(request: Request, found: queries.OneDevice) -> Response:
    return page(request, "device.html", device=found, charts=plots.device_charts(found))


@router.get("/clinics")
def clinics(
    request: Request,
    database: Store,
    prices: Prices,
    paging: WantedPage,
    monitor: str | None = None,
    q: Search = "",
) -> Response:
    with database.read() as connection:
        names = monitors_in_use(connection, "scan")
    monitor = monitor or next(iter(names), None)

    def clinic_link(source_id: str) -> str:
        costs = {name: request.query_params[name] for name in prices}
        return link("/clinic", monitor=monitor, source_id=source_id, **costs)

    return page(
        request,
        "clinics.html",
        now=monitor and queries.clinics_now(database, monitor, prices, paging, q),
        monitors=names,
        clinic_link=clinic_link,
    )


@router.get("/clinic")
def clinic(request: Request, found: queries.OneClinic) -> Response:
    return page(request, "clinic.html", clinic=found, charts=plots.clinic_charts(found))


@router.get("/clinic/drift")
def clinic_drift(request: Request, found: queries.OneClinic) -> Response:
    scores = {score.week: score for score in found.drift_scores}
    decisions: dict[date, list[Decision]] = defaultdict(list)
    for decision in found.decisions:
        if decision.week:
            decisions[decision.week].append(decision)
    weeks = sorted(scores.keys() | decisions.keys(), reverse=True)
    return page(
        request,
        "clinic_drift.html",
        clinic=found,
        weeks={week: (scores.get(week), decisions[week]) for week in weeks},
        heat_map=plots.psi_heat_map(found.history.drift),
    )


@router.get("/cohorts")
def cohorts(
    request: Request,
    database: Store,
    paging: WantedPage,
    monitor: str | None = None,
    field: str | None = None,
) -> Response:
    with database.read() as connection:
        names = monitors_in_use(connection, "wearable")
        monitor = monitor or next(iter(names), None)
        found = read_cohorts(connection, monitor, field, paging) if monitor else None
    return page(
        request,
        "cohorts.html",
        found=found,
        monitors=names,
        charts=plots.cohort_charts(found.trend) if found else [],
    )


@router.get("/backtests")
def backtests(request: Request, show: Annotated[int, Query(ge=0)] = 0) -> Response:
    known: list[Backtest] = request.app.state.backtests
    if show >= len(known):
        raise NotFoundError("This server shows no such backtest.")
    choices = dict(enumerate(each.outcome.file or words(each.outcome.command) for each in known))
    return page(request, "backtests.html", backtest=known[show], choices=choices, shown=show)


@router.get("/pipeline")
def pipeline(request: Request, database: Store, labels: bool = False) -> Response:
    """Matching labels to cases reads every one ever stored, so it is done only on request."""
    with database.read() as connection:
        found = read_status(connection, count_labels=labels)
        verdicts = predictive_values(connection)
    return page(request, "pipeline.html", found=found, verdicts=verdicts)


@router.get("/healthz")
def health() -> Response:
    return Response("ok\n", media_type="text/plain")
