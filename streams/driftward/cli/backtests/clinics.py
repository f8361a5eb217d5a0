"""`driftward backtest clinics`."""

from pathlib import Path
from typing import Annotated

import typer

from driftward.cli.costs import MissCost, ReferralCost, ReviewCost, describe, with_flags
from driftward.cli.options import ConfigFile, Json
from driftward.cli.output import print_json, say
from driftward.cli.tables import print_table
from driftward.errors import InputError

app = typer.Typer()

_FIRST_UNTUNED_SEED = 1000


@app.command()
def clinics(
    file: Annotated[
        Path | None, typer.Argument(help="Scores and labels to draw from. Default: simulated.")
    ] = None,
    validation: Annotated[
        Path | None, typer.Option(help="The validation set. Default: a part of FILE.")
    ] = None,
    group: Annotated[
        str | None,
        typer.Option(metavar="COLUMN", help="Names FILE's populations. Default: its text column."),
    ] = None,
    replays: Annotated[int, typer.Option(min=1, max=1000)] = 100,
    seed: Annotated[int, typer.Option(min=0, help="The first replay's.")] = _FIRST_UNTUNED_SEED,
    miss_cost: MissCost = None,
    referral_cost: ReferralCost = None,
    review_cost: ReviewCost = None,
    plot: Annotated[Path | None, typer.Option(metavar="FILE.svg", help="Draw the results.")] = None,
    as_json: Json = False,
    config: ConfigFile = None,
) -> None:
    """Ten clinics for twenty weeks through the engine, beside the four published policies.

    The first scan monitor in the configuration gives the costs and thresholds.
    """
    from msgspec.structs import replace
    from rich.console import Console
    from rich.progress import track

    from driftward.backtest import clinic_report
    from driftward.backtest.clinic_data import read_populations
    from driftward.backtest.clinics import backtest_clinics
    from driftward.config.loading import load_config
    from driftward.config.scan import ScanSettings
    from driftward.simulate.clinic_cases import simulated_populations

    if file is None and (validation or group):
        raise InputError("--validation and --group need a FILE of scores and labels.")
    if plot and (plot.suffix.lower() != ".svg" or not plot.parent.is_dir()):
        raise InputError(f"--plot takes an .svg file in a folder that exists, and not {plot}.")
    monitors = load_config(config).monitors.values()
    settings = next((each for each in monitors if isinstance(each, ScanSettings)), ScanSettings())
    costs = with_flags(settings.costs, miss_cost, referral_cost, review_cost)
    populations = read_populations(file, validation, group) if file else simulated_populations()
    console = Console(stderr=True)
    result = backtest_clinics(
        populations,
        replace(settings, costs=costs),
        range(seed, seed + replays),
        lambda seeds: track(
            seeds, "Replaying", console=console, transient=True, disable=not console.is_terminal
        ),
    )
    if as_json:
        print_json(result)
    else:
        say(f"Costs: {describe(costs)}.")
        say(clinic_report.caption(result))
        for header, *rows in clinic_report.tables(result):
            say()
            print_table(header, rows, text=1)
    if plot:
        try:
            plot.write_text(clinic_report.plot(result), encoding="utf-8")
        except OSError as error:
            raise InputError(f"Cannot write {plot}: {error.strerror}.") from None
