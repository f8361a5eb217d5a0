"""`driftward backtest clinics`."""

from pathlib import Path
from typing import Annotated

import typer

from driftward.cli.backtests import FIRST_UNTUNED_SEED
from driftward.cli.costs import MissCost, ReferralCost, ReviewCost, describe, with_flags
from driftward.cli.options import ConfigFile, Json
from driftward.cli.output import print_json, print_table, say, with_progress, writing
from driftward.cli.tables import scan_monitor
from driftward.errors import InputError

app = typer.Typer()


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
    seed: Annotated[int, typer.Option(min=0, help="The first replay's.")] = FIRST_UNTUNED_SEED,
    miss_cost: MissCost = None,
    referral_cost: ReferralCost = None,
    review_cost: ReviewCost = None,
    plot: Annotated[Path | None, typer.Option(metavar="FILE.svg", help="Draw the results.")] = None,
    as_json: Json = False,
    config: ConfigFile = None,
) -> None:
    """Set the clinic monitor beside four published policies.

    Ten clinics run for twenty weeks. The first scan monitor in the configuration gives the
    costs and thresholds.
    """
    from msgspec.structs import replace

    from driftward.backtest import clinic_report
    from driftward.backtest.clinic_data import read_populations
    from driftward.backtest.clinics import backtest_clinics
    from driftward.config.loading import load_config
    from driftward.simulate.clinic_cases import simulated_populations

    if file is None and (validation or group):
        raise InputError("--validation and --group need a FILE of scores and labels.")
    if plot and (plot.suffix.lower() != ".svg" or not plot.parent.is_dir()):
        raise InputError(f"--plot takes an .svg file in a folder that exists, and not {plot}.")
    _, settings = scan_monitor(load_config(config), None)
    costs = with_flags(settings.costs, miss_cost, referral_cost, review_cost)
    populations = read_populations(file, validation, group) if file else simulated_populations()
    result = backtest_clinics(
        populations,
        replace(settings, costs=costs),
        range(seed, seed + replays),
        lambda seeds: with_progress(seeds, "Replaying"),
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
        with writing(plot):
            plot.write_text(clinic_report.plot(result), encoding="utf-8")
