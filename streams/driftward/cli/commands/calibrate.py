"""`driftward calibrate`."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Literal

import typer

from driftward.cli import reading, tables
from driftward.cli.options import ConfigFile, Json
from driftward.cli.output import print_json, say

app = typer.Typer()

Split = Annotated[
    Literal["random", "temporal"],
    typer.Option("--split", help="Halve the rows at random, or cut them in the file's order."),
]


@app.command()
def calibrate(
    reference: Annotated[Path, typer.Argument(help="The table that counts as normal.")],
    split: Split = "random",
    splits: Annotated[int, typer.Option("--splits", help="How many to score.")] = 100,
    seed: tables.Seed = 0,
    feature: reading.Features = None,
    ignore: reading.Ignore = None,
    categorical: tables.Categorical = None,
    subject: tables.Subject = None,
    alpha: tables.Alpha = None,
    as_json: Json = False,
    config: ConfigFile = None,
    monitor: tables.ScanMonitor = None,
    encoding: reading.Encoding = None,
    decimal: reading.Decimal = None,
    missing: reading.Missing = None,
    sheet: reading.Sheet = None,
) -> None:
    """Fit drift-score thresholds to a reference. Prints configuration to paste."""
    import driftward
    from driftward.config.loading import load_config

    name, settings = tables.scan_monitor(load_config(config), monitor)
    options = tables.table_options(feature, ignore, subject, encoding, decimal, missing, sheet)
    columns, _ = tables.read_columns(reference, options)
    found = driftward.calibrate(
        columns,
        features=columns if feature else (),
        categorical=categorical or (),
        subject=subject,
        split=split,
        splits=splits,
        alpha=settings.governance.alpha if alpha is None else alpha,
        seed=seed,
    )
    for note in found.notes:
        say(note, aside=True)
    if as_json:
        print_json(asdict(found) | {"thresholds": found.thresholds._asdict()})
    else:
        typer.echo(found.to_toml(name))
