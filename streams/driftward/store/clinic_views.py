"""Clinics' weeks as they would be decided at any costs. Nothing here writes."""

from collections.abc import Iterator
from datetime import date
from itertools import groupby

import msgspec
import sqlalchemy as sa
from msgspec.structs import replace

from driftward.config.clinic import Costs
from driftward.config.scan import ScanSettings
from driftward.config.sites import Place
from driftward.records.clinic import CANNOT_VERIFY, Action, WeeklyPerformance, concern
from driftward.records.drift import SourceStatus
from driftward.records.governance import Decision, DriftScore
from driftward.store import rows
from driftward.store.histories import History, rows_since
from driftward.store.listings import ListedSource, Page
from driftward.store.redeciding import weeks_at
from driftward.store.schema import table


class ClinicWeek(msgspec.Struct):
    """`caught` and `missed` count the referable cases among the recent grades known by then."""

    performance: WeeklyPerformance  # at the costs that were asked for
    recorded: Action  # at the monitor's own
    cannot_verify: bool
    caught: int | None
    missed: int | None


class ClinicHistory(msgspec.Struct):
    history: History
    costs: Costs
    configured_costs: Costs
    standard: float
    standing: ClinicWeek | None
    weeks: list[ClinicWeek]
    drift_scores: list[DriftScore]
    decisions: list[Decision]


class ClinicsNow(msgspec.Struct):
    monitor: str
    costs: Costs
    configured_costs: Costs
    clinics: Page[ListedSource]
    places: dict[str, Place]  # of every clinic that has coordinates, on this page or not
    standings: dict[str, ClinicWeek]  # of the clinics on this page or in `places`


def read_clinic(
    connection: sa.Connection, history: History, settings: ScanSettings, costs: Costs
) -> ClinicHistory:
    source, since, columns = history.source, history.since, table(WeeklyPerformance).c
    wanted = columns.source_id == source.source_id, columns.week >= since
    weeks = list(_weeks(connection, source.monitor, settings, costs, *wanted))
    unverified = {week.performance.week for week in weeks if week.cannot_verify}
    return ClinicHistory(
        history=history,
        costs=costs,
        configured_costs=settings.costs,
        standard=settings.safety.standard,
        standing=_standing(weeks) if weeks else None,
        weeks=weeks,
        drift_scores=rows_since(connection, DriftScore, source, since),
        decisions=_decisions(connection, source, since, unverified),
    )


def read_clinics(
    connection: sa.Connection,
    monitor: str,
    clinics: Page[ListedSource],
    settings: ScanSettings,
    costs: Costs,
) -> ClinicsNow:
    columns = table(WeeklyPerformance).c
    shown = {clinic.source.source_id for clinic in clinics.items} | settings.sites.keys()
    is_shown = rows.among(connection, [columns.source_id], [(name,) for name in shown])
    age = sa.func.row_number().over(partition_by=columns.source_id, order_by=columns.week.desc())
    aged = sa.select(columns.source_id, columns.week, age.label("age"))
    ranked = aged.where(columns.monitor == monitor, is_shown).subquery()
    last_two = sa.select(ranked.c.source_id, ranked.c.week).where(ranked.c.age <= 2)
    is_recent = sa.tuple_(columns.source_id, columns.week).in_(last_two)
    weeks = _weeks(connection, monitor, settings, costs, is_recent)
    by_clinic = groupby(weeks, lambda week: week.performance.source_id)
    standings = {name: _standing(list(own)) for name, own in by_clinic}
    return ClinicsNow(monitor, costs, settings.costs, clinics, settings.sites, standings)


def _standing(weeks: list[ClinicWeek]) -> ClinicWeek:
    """The last finished week, unless the running one already has worse news."""
    latest = weeks[-1]
    if len(weeks) == 1 or not latest.performance.partial:
        return latest
    finished = weeks[-2]
    now, before = (concern(week.performance.decision) for week in (latest, finished))
    is_worse = now > before or (latest.cannot_verify and not finished.cannot_verify)
    return latest if is_worse and now >= concern("cannot_verify") else finished


def _weeks(
    connection: sa.Connection,
    monitor: str,
    settings: ScanSettings,
    costs: Costs,
    *where: sa.ColumnElement[bool],
) -> Iterator[ClinicWeek]:
    for before, after, evidence in weeks_at(connection, monitor, costs, settings.safety, *where):
        grades = (evidence.caught, evidence.missed) if evidence else (None, None)
        yield ClinicWeek(after, before.decision, CANNOT_VERIFY in before.note, *grades)


def _decisions(
    connection: sa.Connection, source: SourceStatus, since: date, unverified: set[date]
) -> list[Decision]:
    """Sensitivity is a catch rate, and its grades are weeks older than the drift."""
    blank = dict.fromkeys(("sensitivity", "sensitivity_low", "sensitivity_high"))
    return [
        replace(decision, **blank) if decision.week in unverified else decision
        for decision in rows_since(connection, Decision, source, since)
    ]
