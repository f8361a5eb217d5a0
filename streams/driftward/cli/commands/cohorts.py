"""`driftward cohorts`."""

from itertools import groupby
from operator import attrgetter
from typing import TYPE_CHECKING, Annotated

import typer

from driftward.cli.options import ConfigFile, Db, Json, OnlyMonitor, named_database
from driftward.cli.output import print_json, print_table, say
from driftward.errors import InputError

if TYPE_CHECKING:
    from driftward.records.cohorts import WeeklyCohort
    from driftward.store.incidents import IncidentStatus

app = typer.Typer()

_HEADER = ("Cohort", "Week", "Devices", "Drifted", "New alarm", "Faulty data")
_NOTHING_YET = (
    "No cohort figures yet. They need wearable events with `cohort` fields; for a file, name the "
    "columns with `replay --cohort COLUMN`."
)


@app.command()
def cohorts(
    db: Db = None,
    config: ConfigFile = None,
    monitor: OnlyMonitor = None,
    field: Annotated[str | None, typer.Option("--field", help="Only this cohort field.")] = None,
    weeks: Annotated[int, typer.Option("--weeks", min=1, help="How many of the latest.")] = 4,
    as_json: Json = False,
) -> None:
    """Show each cohort's weekly rates, and fleet incidents."""
    from driftward.store.cohorts import cohort_weeks
    from driftward.store.incidents import incidents

    with named_database(db, config) as database, database.read() as connection:
        every = cohort_weeks(connection, weeks=weeks)
        shared = incidents(connection, monitor)
    rates = _only(_only(every, "monitor", monitor), "field", field)
    if as_json:
        print_json({"weeks": rates, "incidents": list(map(_as_json, shared))})
        return
    for name, own in groupby(rates, attrgetter("monitor")):
        say(f"Monitor {name}: shares of the devices judged, with 95% intervals")
        print_table(_HEADER, map(_cells, own), text=2)
        say()
    if not rates:
        say(_NOTHING_YET)
    elif not shared:
        say("No incidents.")
    for incident, alarm, devices, open_alarms in shared:
        say(f"Incident [{alarm.alarm_id}], {alarm.state}: {alarm.monitor}/{alarm.source_id}")
        say(f"    {incident.first_day}: {alarm.summary}")
        say(f"    It links alarms of {devices:,} devices in all; {open_alarms:,} are still open.")


def _only(rates: list["WeeklyCohort"], column: str, wanted: str | None) -> list["WeeklyCohort"]:
    known = sorted({getattr(row, column) for row in rates})
    if wanted and known and wanted not in known:
        raise InputError(f"No cohort figures for {column} {wanted!r}. Try: {', '.join(known)}.")
    return [row for row in rates if wanted in (None, getattr(row, column))]


def _cells(row: "WeeklyCohort") -> tuple[str, ...]:
    name = f"{row.field}={row.value}", str(row.week)
    if row.suppressed:
        return *name, "too few", "suppressed", "", ""
    rates = (
        (row.drift_rate, row.drift_low, row.drift_high),
        (row.alarm_rate, row.alarm_low, row.alarm_high),
        (row.fault_rate, row.fault_low, row.fault_high),
    )
    return *name, f"{row.devices:,}", *(f"{x:.1%} ({low:.1%}-{high:.1%})" for x, low, high in rates)


def _as_json(status: "IncidentStatus") -> dict[str, object]:
    from msgspec.structs import asdict

    counts = {"devices": status.devices, "open_alarms": status.open_alarms}
    return asdict(status.incident) | asdict(status.alarm) | counts
