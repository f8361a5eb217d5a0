"""`driftward send`."""

import typer

from driftward.cli.options import Broker, ConfigFile
from driftward.cli.output import say
from driftward.cli.reading import DryRun, Files, with_reading_flags
from driftward.files.options import ReadOptions
from driftward.files.tally import counted

app = typer.Typer()


@app.command()
@with_reading_flags
def send(
    files: Files,
    options: ReadOptions,
    broker: Broker = None,
    config: ConfigFile = None,
    dry_run: DryRun = False,
) -> None:
    """Send files to Kafka, for the worker.

    Labels go first, then each source's events in order.
    """
    from driftward.cli.recordings import reading_files, with_context
    from driftward.config.loading import load_config
    from driftward.kafka.producer import Publisher

    configured = load_config(config, broker=broker)
    settings = with_context(configured, options)
    with reading_files(files, settings, options) as reading:
        if dry_run:
            reading.print_roles()
            reading.print_account()
            return
        reading.require_rows()
        with Publisher(settings) as publisher:
            labels = publisher.publish_labels(reading.recording.labels())
            publisher.publish_rows(reading.events("Sending"))
        reading.print_account()
        events = reading.recording.event_count
    if settings != configured:
        say("The worker takes --context columns as context only if its configuration lists them.")
    say(f"Sent {counted(events, 'event')} and {counted(labels, 'label')} to {settings.broker}.")
