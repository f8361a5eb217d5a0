"""`driftward serve`."""

import gc
import socket
from pathlib import Path
from typing import Annotated

import typer

from driftward.cli.options import Broker, ConfigFile, Db
from driftward.cli.output import say
from driftward.errors import InputError

app = typer.Typer()


@app.command()
def serve(
    host: Annotated[str, typer.Option(help="Any but loopback needs a token.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free one.")] = 8000,
    allow_host: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="A name by which it is reached, as through a proxy."),
    ] = None,
    backtest: Annotated[
        list[Path] | None,
        typer.Option(metavar="FILE", help="Show this output of `driftward backtest ... --json`."),
    ] = None,
    db: Db = None,
    config: ConfigFile = None,
    broker: Broker = None,
) -> None:
    """Run the web console and the HTTP API.

    With DRIFTWARD_TOKEN set, in the environment or in .env, every caller must know it.
    """
    from driftward.config.loading import environment, load_config
    from driftward.web.access import Access

    access = Access.for_server(host, environment("TOKEN"), allow_host or [])
    settings = load_config(config, db=db, broker=broker)

    import uvicorn

    from driftward.store.database import open_database
    from driftward.web.app import create_app
    from driftward.web.backtests import load_backtests

    backtests = load_backtests(backtest or [])
    with open_database(settings.db) as database, _listen(host, port) as listener:
        server = uvicorn.Config(
            create_app(database, settings, access, backtests),
            log_level="warning",  # An access log would hold ids and searches.
            server_header=False,
            ws="none",
            timeout_graceful_shutdown=5,
        )
        shown = f"[{host}]" if ":" in host else host
        say(f"The console for {database.name} is at http://{shown}:{listener.getsockname()[1]}")
        gc.freeze()  # A full collection over all these imports would hold a page up by 0.1 s.
        uvicorn.Server(server).run([listener])


def _listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family, backlog=2048)
    except OSError as error:
        raise InputError(
            f"Cannot listen: {error.strerror}. Try another --host or --port."
        ) from None
    # Each connection inherits it. Otherwise a body waits 40 ms for its headers' acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
    return listener
