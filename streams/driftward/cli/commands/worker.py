"""`driftward worker` and `driftward init`."""

import logging
import os
from typing import Annotated, Literal

import typer

from driftward.cli.options import Broker, ConfigFile, Db, Preset
from driftward.cli.output import say
from driftward.errors import DriftwardError
from driftward.files.tally import counted

app = typer.Typer()


@app.command()
def worker(
    broker: Broker = None,
    db: Db = None,
    config: ConfigFile = None,
    preset: Preset = None,
    metrics_host: Annotated[str, typer.Option(help="For metrics and health.")] = "127.0.0.1",
    metrics_port: Annotated[
        int | None, typer.Option(min=0, max=65535, help="Default: 9464, or any if that is taken.")
    ] = None,
    log_format: Annotated[Literal["text", "json"], typer.Option(help="Of each line.")] = "text",
) -> None:
    """Watch the topics: write weekly aggregates, and publish alarms.

    It creates missing topics and migrates the database. Start more workers to share the load.
    """
    from driftward.config.loading import load_config
    from driftward.worker.logs import configure_logging, log_fault
    from driftward.worker.process import run_worker

    settings = load_config(config, broker=broker, db=db, preset=preset)
    configure_logging(as_json=log_format == "json")
    exit_code = 0
    try:
        run_worker(settings, metrics_host, metrics_port)
    except DriftwardError as error:
        logging.getLogger("driftward").error("%s", error)
        exit_code = error.exit_code
    except Exception as error:
        log_fault("The worker failed", error)
        exit_code = 1
    os._exit(exit_code)  # An ordinary exit can hang on Faust's threads.


@app.command()
def init(
    broker: Broker = None,
    db: Db = None,
    config: ConfigFile = None,
    preset: Preset = None,
    skip_lost: Annotated[
        bool,
        typer.Option(
            "--skip-lost", help="Go on past messages lost to retention or to a recreated topic."
        ),
    ] = False,
) -> None:
    """Create missing topics and migrate the database. A worker does so too."""
    from driftward.config.loading import load_config
    from driftward.kafka.connection import reaching
    from driftward.kafka.topics import admin_client, describe, ensure_topics, input_topics
    from driftward.store.database import open_database
    from driftward.worker import continuity
    from driftward.worker.setup import start_monitors, survey_topics

    settings = load_config(config, broker=broker, db=db, preset=preset)
    with open_database(settings.db, create=True) as database:
        created = ensure_topics(settings)
        start_monitors(database, settings)
        with admin_client(settings) as admin:
            if skip_lost:
                with reaching(settings):
                    partitions = describe(admin, input_topics(settings))
                with database.write() as connection:
                    moved = continuity.skip_lost(connection, settings, partitions)
                say(f"Moved {counted(moved, 'partition')} to the oldest message that is left.")
            survey_topics(database, settings, admin)
    say(f"Created topics: {', '.join(created) or 'none were missing'}.")
    say(f"The database at {database.name} is ready.")
