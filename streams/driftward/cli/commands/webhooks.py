"""`driftward webhooks`."""

from typing import Annotated

import typer

from driftward.cli.options import ConfigFile, Db, Json
from driftward.cli.output import print_json, say
from driftward.errors import InputError

app = typer.Typer()


@app.command()
def webhooks(
    retry: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="Have the workers try all its messages again now."),
    ] = None,
    db: Db = None,
    config: ConfigFile = None,
    as_json: Json = False,
) -> None:
    """Show what each webhook has yet to accept, and why."""
    from driftward.config.loading import load_config
    from driftward.notifications import queue
    from driftward.store.database import open_database

    settings = load_config(config, db=db)
    if retry is not None and retry not in settings.webhooks:
        raise InputError(f"The configuration has no webhook {retry!r}.")
    with open_database(settings.db) as database:
        if retry is not None:
            with database.write() as connection:
                queue.retry_now(connection, retry)
        with database.read() as connection:
            backlogs = [queue.backlog(connection, name) for name in settings.webhooks]
    if as_json:
        print_json(backlogs)
        return
    for each in backlogs:
        since = f" since {each.oldest:%Y-%m-%d %H:%M} UTC" if each.oldest else ""
        failure = f"; last failure: {each.failure}" if each.failure else ""
        say(f"{each.webhook}: {each.waiting:,} waiting{since}, {each.given_up:,} given up{failure}")
    if not backlogs:
        say("The configuration has no [webhooks.NAME].", aside=True)
