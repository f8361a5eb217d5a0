"""The flags that many commands share."""

from typing import Annotated

import typer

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
