"""`driftward compare`."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from driftward.cli import reading, tables
from driftward.cli.options import ConfigFile, Json
from driftward.cli.output import print_table, say, writing
from driftward.errors import InputError

if TYPE_CHECKING:
    from driftward.comparison import Comparison

app = typer.Typer()

_LEVELS = ("none", "minor", "moderate", "major", "unknown")

Test = Annotated[
    Literal["ks", "psi", "mmd", "classifier"],
    typer.Option(
        "--test",
        help="psi also wants a PSI of 0.2. mmd and classifier add a test of all features at once.",
    ),
]
FailOn = Annotated[
    Literal["minor", "moderate", "major"] | None,
    typer.Option("--fail-on", help="Exit 1 at this level or worse, or with too little data."),
]
Html = Annotated[
    Path | None, typer.Option("--html", metavar="FILE", help="Write a report with plots.")
]


@app.command()
def compare(
    reference: Annotated[Path, typer.Argument(help="The table that counts as normal.")],
    current: Annotated[Path, typer.Argument(help="The table to check.")],
    feature: reading.Features = None,
    ignore: reading.Ignore = None,
    categorical: tables.Categorical = None,
    subject: tables.Subject = None,
    test: Test = "ks",
    alpha: tables.Alpha = None,
    fail_on: FailOn = None,
    html: Html = None,
    as_json: Json = False,
    config: ConfigFile = None,
    monitor: tables.ScanMonitor = None,
    seed: tables.Seed = 0,
    encoding: reading.Encoding = None,
    decimal: reading.Decimal = None,
    missing: reading.Missing = None,
    sheet: reading.Sheet = None,
) -> None:
    """Measure the drift between two tables. It reads what `replay` reads."""
    import driftward
    from driftward.config.loading import load_config

    rules = tables.scan_monitor(load_config(config), monitor)[1].governance
    options = tables.table_options(feature, ignore, subject, encoding, decimal, missing, sheet)
    before, left_out = tables.read_columns(reference, options)
    after, also_left_out = tables.read_columns(current, options, like=before)
    result = driftward.compare(
        before,
        after,
        features=before if feature else (),
        categorical=categorical or (),
        subject=subject,
        test=test,
        alpha=rules.alpha if alpha is None else alpha,
        thresholds=(rules.minor, rules.moderate, rules.major),
        seed=seed,
    )
    result = replace(result, left_out=left_out | also_left_out | result.left_out)
    if html:
        _write_report(
            html, result.to_html(f"{current.name} against {reference.name}"), (reference, current)
        )
    if as_json:
        typer.echo(result.to_json())
    else:
        _print(result)
    if fail_on and _LEVELS.index(result.level) >= _LEVELS.index(fail_on):
        raise typer.Exit(1)


def _write_report(path: Path, page: str, inputs: tuple[Path, Path]) -> None:
    if path.resolve() in (each.resolve() for each in inputs):
        raise InputError(f"--html would overwrite {path}, which is being compared.")
    with writing(path):
        path.write_text(page, encoding="utf-8")
    say(f"Wrote {path}", aside=True)


def _print(result: "Comparison") -> None:
    from driftward.comparison.columns import COLUMNS

    rows = ([cell(feature) for cell in COLUMNS.values()] for feature in result.ranked)
    print_table(list(COLUMNS), rows, text=2)
    for line in ("", *result.remarks, result.summary):
        say(line)
