"""`driftward replay`."""

import typer

from driftward.cli.options import ConfigFile, Db, Json, Preset
from driftward.cli.reading import DryRun, Files, with_reading_flags
from driftward.files.options import ReadOptions

app = typer.Typer()


@app.command()
@with_reading_flags
def replay(
    files: Files,
    options: ReadOptions,
    db: Db = None,
    config: ConfigFile = None,
    preset: Preset = None,
    dry_run: DryRun = False,
    as_json: Json = False,
) -> None:
    """Run files through the monitors, with no Kafka.

    It prints the alarms. Rows may come in any order. Replaying a file twice counts nothing twice.
    """
    from driftward.cli.recordings import reading_files, with_context
    from driftward.cli.replaying import replay_files
    from driftward.config.loading import load_config

    settings = with_context(load_config(config, db=db, preset=preset), options)
    with reading_files(files, settings, options) as reading:
        if dry_run:
            reading.print_roles(as_json)
            reading.print_account(aside=as_json)
        else:
            reading.require_rows()
            replay_files(reading, settings, options, as_json)
