"""What `compare`, `calibrate` and `decide` share: their flags, and files as tables."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from driftward.cli.output import say
from driftward.cli.reading import Many, One, read_options
from driftward.files.options import ReadOptions

if TYPE_CHECKING:
    from driftward.config.deployment import Config
    from driftward.config.scan import ScanSettings

Subject = Annotated[
    str | None,
    typer.Option("--subject", metavar="COLUMN", help="Rows that share its value are one unit."),
]
Categorical = Annotated[
    list[str] | None,
    typer.Option("--categorical", metavar="COLUMN", help="Its numbers are codes. May be repeated."),
]
Alpha = Annotated[
    float | None,
    typer.Option("--alpha", help="The significance level, shared among features. Default: 0.05."),
]
Seed = Annotated[int, typer.Option("--seed", min=0, help="For the random draws.")]
ScanMonitor = Annotated[
    str | None,
    typer.Option("--monitor", help="The scan monitor whose settings apply. Default: the first."),
]


def scan_monitor(config: "Config", name: str | None) -> tuple[str, "ScanSettings"]:
    from driftward.config.scan import ScanSettings

    return next(iter(config.monitors_of(ScanSettings, name).items()), ("scan", ScanSettings()))


def table_options(
    feature: Many,
    ignore: Many,
    subject: One,
    encoding: One,
    decimal: One,
    missing: Many,
    sheet: One,
) -> ReadOptions:
    options = read_options(feature=feature, ignore=ignore, missing=missing)
    return replace(options, subject=subject, encoding=encoding, decimal=decimal, sheet=sheet)


def read_columns(
    path: Path, options: ReadOptions, like: Iterable[str] = ()
) -> tuple[dict[str, Any], dict[str, str]]:
    """A file's columns, and those that the reader left out. Says what it had to skip."""
    from driftward.files.columns import read_table

    found = read_table(path, options, like)
    if found.tally.skipped or found.tally.notes:
        for line in found.tally.lines():
            say(line, aside=True)
    subjects = {options.subject: found.subjects} if options.subject else {}
    return {**found.identifiers, **found.features, **subjects}, found.left_out
