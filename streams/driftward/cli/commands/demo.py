"""`driftward demo`."""

import shlex
import shutil
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from driftward.cli.output import print_alarm, say
from driftward.files.tally import counted

if TYPE_CHECKING:
    from driftward.drivers.demo import Act
    from driftward.records.alarms import AlarmEvent
    from driftward.store.database import Database

app = typer.Typer()

_QUERIES = (
    "SELECT source_id, kind, severity, summary FROM open_alarms;",
    "SELECT week, mean, psi, ks, status FROM weekly_drift"
    " WHERE source_id = 'w-0001' AND feature = 'heart_rate' ORDER BY week;",
    "SELECT week, estimate, trust, harm, decision FROM weekly_performance"
    " WHERE source_id = 'ivy-gate' ORDER BY week;",
)


@app.command()
def demo(
    db: Annotated[
        str | None,
        typer.Option(
            "--db", metavar="URL|PATH", help="A new database, or the demo's. Default: driftward.db."
        ),
    ] = None,
) -> None:
    """Run simulated wearables and clinics through the engine. Needs no server.

    It starts afresh each time. It never writes into a database that holds other data, nor by
    default into the one that DRIFTWARD_DB or the configuration names.
    """
    from driftward.config.loading import environment, load_config
    from driftward.drivers.demo import DEFAULT_FILE, choose_database, run_clinics, run_wearables
    from driftward.store.database import open_database

    configured = load_config().db
    is_named = environment("DB") or configured != DEFAULT_FILE
    location = choose_database(db, live=configured if is_named else None)
    with open_database(location, create=True) as database:
        say("Driftward demo. All of this data is simulated.")
        if not db and location != DEFAULT_FILE:
            say(f"{DEFAULT_FILE} is in use for other data, so the demo goes into {location}.")
        say("Below is what was done to each source, and what the monitor made of it unaided.")
        say("(A first run compiles the statistics, which takes some seconds.)", aside=True)
        wearables = run_wearables(database)
        _tell(f"{wearables.sources} wearables, {wearables.events:,} readings", wearables)
        clinics = run_clinics(database)
        _tell(f"{clinics.sources} screening clinics, {clinics.events:,} scans", clinics)
        _suggest(database, clinics.alarms)


def _tell(title: str, act: "Act") -> None:
    _heading(title)
    for story in act.stories:
        typer.secho(f"\n* {story}", bold=True)
        _tell_alarms([alarm for alarm in act.alarms if story.concerns(alarm.source_id)])
    cast = {source_id for story in act.stories for source_id in story.onsets}
    loud = (alarm for alarm in act.alarms if alarm.severity != "info")
    stray = {a.alarm_id for a in loud if not any(s.concerns(a.source_id) for s in act.stories)}
    typer.secho(f"\n* The other {act.sources - len(cast)}: no fault", bold=True)
    said = f"{counted(len(stray), 'false alarm')} in all these weeks" if stray else "No alarm"
    say(f"    {said}.")


def _tell_alarms(messages: "list[AlarmEvent]") -> None:
    match _still_open(messages):
        case [first, *others]:
            print_alarm(first)
            if others:
                sources = ", ".join(sorted({alarm.source_id for alarm in others}))
                say(f"    And {len(others)} more, for {sources}.")
        case _:
            say("    No open alarm." if messages else "    No alarm.")


def _still_open(messages: "list[AlarmEvent]") -> "list[AlarmEvent]":
    """The latest message of each open alarm: fleet incidents, then the gravest."""
    from driftward.alarms.book import SEVERITIES

    latest = {message.alarm_id: message for message in messages}.values()
    still_open = [message for message in latest if message.state != "resolved"]
    return sorted(
        still_open, key=lambda m: (m.kind != "cohort_drift", -SEVERITIES.index(m.severity))
    )


def _suggest(database: "Database", messages: "list[AlarmEvent]") -> None:
    program = "driftward" if shutil.which("driftward") else _own_command()
    steps = {"serve": "the web console", "alarms": "every alarm", "status": "what is watched"}
    for alarm in _still_open(messages)[:1]:
        steps[f"report {alarm.alarm_id}"] = "an incident report"
    _heading("Try next")
    for command, purpose in steps.items():
        say(f"  {program} {command} --db {shlex.quote(database.name)}   # {purpose}")
    shell = "psql" if database.is_postgres else "sqlite3"
    say()
    say(f"Or SQL, in `{shell} {shlex.quote(database.name)}`:")
    for query in _QUERIES:
        say(f"  {query}")


def _own_command() -> str:
    """How this program was started, for a shell whose PATH lacks it."""
    script = Path(sys.argv[0])
    if script.name == "driftward":
        return shlex.quote(str(script))
    return f"{shlex.quote(sys.executable)} -m driftward"


def _heading(title: str) -> None:
    typer.secho(f"\n{title}\n{'=' * len(title)}", bold=True)
