"""The flags that many commands share."""

import functools
import inspect
from collections.abc import Callable
from typing import TYPE_CHECKING, Annotated, Any

import typer

if TYPE_CHECKING:
    from driftward.store.database import Database

Command = Callable[..., None]

Db = Annotated[
    str | None,
    typer.Option(
        "--db",
        metavar="URL|PATH",
        help="A postgresql:// URL or a SQLite file. Default: DRIFTWARD_DB, or driftward.db.",
    ),
]
Broker = Annotated[
    str | None,
    typer.Option(
        "--broker", metavar="HOST:PORT", help="Kafka. Default: DRIFTWARD_BROKER, or localhost:9092."
    ),
]
# For commands that need no Kafka, so that a script can give each of them the worker's flags.
IgnoredBroker = Annotated[str | None, typer.Option("--broker", hidden=True)]
ConfigFile = Annotated[
    str | None,
    typer.Option("--config", metavar="FILE", help="The TOML file. Default: DRIFTWARD_CONFIG."),
]
Preset = Annotated[
    str | None,
    typer.Option(
        "--preset", metavar="quick", help="Windows by count, with no warm-up in days: a first try."
    ),
]
Json = Annotated[bool, typer.Option("--json", help="Print JSON alone on standard output.")]
Yes = Annotated[bool, typer.Option("--yes", "-y", help="Do not ask.")]
OnlyMonitor = Annotated[str | None, typer.Option("--monitor", help="Only this monitor.")]
OnlySource = Annotated[str | None, typer.Option("--source", help="Only this device or clinic.")]


def flag_group(gather: Callable[..., object], name: str) -> Callable[[Command], Command]:
    """Give a command the flags of `gather`, and hand it what that returns as `name`."""
    flags = inspect.signature(gather).parameters

    def decorate(command: Command) -> Command:
        signature = inspect.signature(command)
        own = [parameter for parameter in signature.parameters.values() if parameter.name != name]

        @functools.wraps(command)
        def run(**given: Any) -> None:
            gathered = gather(**{flag: given.pop(flag) for flag in flags})
            command(**given, **{name: gathered})

        run.__signature__ = signature.replace(parameters=[*own, *flags.values()])  # type: ignore[attr-defined]
        run.__annotations__ = {each.name: each.annotation for each in [*own, *flags.values()]}
        return run

    return decorate


def named_database(db: str | None, config: str | None) -> "Database":
    """Open the database that the flags or the settings name. It must exist."""
    from driftward.config.loading import load_config
    from driftward.store.database import open_database

    return open_database(load_config(config, db=db).db)
