"""`driftward erase` and `prune`."""

from typing import TYPE_CHECKING, Annotated, Literal

import typer

from driftward.cli.options import ConfigFile, Db, IgnoredBroker, Yes, named_database
from driftward.cli.output import confirm, say
from driftward.errors import InputError
from driftward.files.tally import counted

if TYPE_CHECKING:
    from driftward.config.common import Kind
    from driftward.store.database import Database

app = typer.Typer()

_NOUNS = {"wearable": "device", "scan": "clinic"}


@app.command()
def erase(
    source: Annotated[str | None, typer.Argument(help="A device or a clinic.")] = None,
    subject: Annotated[
        str | None,
        typer.Option(metavar="ID", help="Only this patient: at that clinic, or else at all."),
    ] = None,
    kind: Annotated[
        Literal["wearable", "scan"] | None,
        typer.Option(help="Needed if the id is both a device's and a clinic's, or not yet known."),
    ] = None,
    yes: Yes = False,
    db: Db = None,
    config: ConfigFile = None,
    broker: IgnoredBroker = None,
) -> None:
    """Remove a person for good, and refuse their later events.

    A running worker follows at once. Kafka's topics and your backups are not touched.
    """
    from driftward.alarms.reviewing import is_storable
    from driftward.store.erasure import scrub

    ids = [each for each in (source, subject) if each is not None]
    if not ids or not all(each and is_storable(each) for each in ids):
        raise InputError("Name a device or a clinic to erase, or a patient with --subject.")
    with named_database(db, config) as database:
        if subject is None:
            done = _erase_source(database, ids[0], kind, yes)
        else:
            done = _erase_subject(database, subject, source, kind == "scan", yes)
        scrub(database)
    say(f"{done} Copies may remain in Kafka, in your files and in backups.")


@app.command()
def prune(yes: Yes = False, db: Db = None, config: ConfigFile = None) -> None:
    """Drop the results that are older than `retention.keep`. A worker does this by itself."""
    from driftward.config.loading import load_config
    from driftward.store.database import open_database
    from driftward.store.retention import apply_retention

    settings = load_config(config, db=db)
    if not (period := settings.retention.period):
        raise InputError("Retention is off. Set `keep` under [retention] in the configuration.")
    with open_database(settings.db) as database:
        confirm(f"Drop the results older than {period.days:,} days from {database.name}?", yes)
        busy = apply_retention(database, period)
    say(f"Left for next time, since they were in use: {', '.join(busy)}." if busy else "Pruned.")


def _erase_source(database: "Database", source: str, kind: "Kind | None", yes: bool) -> str:
    from driftward.store import erasure

    if kind is None:
        with database.read() as connection:
            kinds = erasure.kinds_of(connection, source)
        if len(kinds) > 1:
            raise InputError(f"A device and a clinic are both {source!r}. Say which with --kind.")
        if not kinds:
            raise InputError(
                f"There is no source {source!r} in {database.name}. A patient needs --subject. "
                "To bar an id that has sent nothing yet, pass --kind."
            )
        (kind,) = kinds
    what = f"{_NOUNS[kind]} {source!r}"
    confirm(f"Erase {what} from {database.name}, and refuse its events for good?", yes)
    with database.write(alone=True) as connection:
        erasure.erase_source(connection, kind, source)
    return f"Erased {what}."


def _erase_subject(
    database: "Database", subject: str, clinic: str | None, even_if_unknown: bool, yes: bool
) -> str:
    from driftward.store import erasure

    what = f"subject {subject!r} at {'any clinic' if clinic is None else repr(clinic)}"
    with database.read() as connection:
        if not even_if_unknown and not erasure.knows_subject(connection, subject, clinic):
            raise InputError(
                f"{database.name} has no scan of {what}. To erase and bar the id all the same, "
                "pass --kind scan."
            )
    confirm(f"Erase {what} from {database.name}, and refuse their scans for good?", yes)
    with database.write(alone=True) as connection:
        scans = erasure.erase_subject(connection, subject, clinic)
    return f"Erased {counted(scans, 'scan')} of {what}."
