"""`driftward report`."""

import os
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from driftward.cli.options import ConfigFile, Db, Json
from driftward.cli.output import say, writing
from driftward.errors import InputError

if TYPE_CHECKING:
    from driftward.config.narrative import NarrativeSettings
    from driftward.reports.incident import Incident

app = typer.Typer()

Format = Literal["markdown", "html", "json"]
_BY_SUFFIX: dict[str, Format] = {".html": "html", ".htm": "html", ".json": "json"}


@app.command()
def report(
    alarm_id: Annotated[str, typer.Argument(help="As `driftward alarms` shows it.")],
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="FILE", help="Write it here.")
    ] = None,
    form: Annotated[
        Format | None, typer.Option("--format", help="Default: by FILE's suffix, or markdown.")
    ] = None,
    html: Annotated[
        Path | None, typer.Option("--html", metavar="FILE", help="Write it here, as HTML.")
    ] = None,
    narrative: Annotated[
        bool, typer.Option("--narrative", help="Let the configured language model add a draft.")
    ] = False,
    db: Db = None,
    config: ConfigFile = None,
    as_json: Json = False,
) -> None:
    """Explain an alarm: what moved, likely causes and next steps.

    As HTML it is one file with plots, which needs no network.
    """
    from driftward.config.loading import load_config
    from driftward.reports.gathering import gather_incident
    from driftward.store.database import open_database

    if html and (output or form or as_json):
        raise InputError("--html names both file and format: leave out -o, --format and --json.")
    if html:
        output, form = html, "html"
    settings = load_config(config, db=db)
    if narrative and not settings.narrative:
        raise InputError("--narrative needs [narrative] in the configuration: `url` and `model`.")
    with open_database(settings.db) as database, database.read() as connection:
        if output and database.path and output.resolve() == database.path.resolve():
            raise InputError(f"{output} is the database. Write the report to another file.")
        incident = gather_incident(connection, alarm_id)
    if narrative and settings.narrative:
        _add_narrative(incident, settings.narrative)
    by_suffix = _BY_SUFFIX.get(output.suffix.lower() if output else "", "markdown")
    content = _rendered(incident, "json" if as_json else form or by_suffix)
    if output:
        _write(output, content)
    else:
        typer.echo(content, nl=False)


def _add_narrative(incident: "Incident", settings: "NarrativeSettings") -> None:
    from driftward.config.loading import environment
    from driftward.reports.narrative import NarrativeError, draft_narrative

    try:
        incident.narrative = draft_narrative(incident, settings, environment("NARRATIVE_KEY"))
    except NarrativeError as error:
        say(f"The report has no narrative from {settings.model}: {error}.", aside=True)


def _rendered(incident: "Incident", form: Format) -> bytes:
    import msgspec

    from driftward.reports.rendering import as_html, as_markdown

    if form == "json":
        return msgspec.json.encode(incident) + b"\n"
    return (as_html if form == "html" else as_markdown)(incident).encode()


def _write(path: Path, content: bytes) -> None:
    # Only its owner may read it, as with the database that it comes from.
    with writing(path), open(path, "wb", opener=partial(os.open, mode=0o600)) as file:
        file.write(content)
    say(f"Wrote {path}.", aside=True)
