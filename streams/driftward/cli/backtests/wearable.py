"""`driftward backtest wearable`."""

import math
from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from driftward.cli.backtests import FIRST_UNTUNED_SEED
from driftward.cli.options import ConfigFile, Json
from driftward.cli.output import print_json, print_table, say, with_progress
from driftward.cli.reading import with_reading_flags
from driftward.errors import InputError
from driftward.files.options import ReadOptions

if TYPE_CHECKING:
    from driftward.config.deployment import Config
    from driftward.config.wearable import WearableSettings
    from driftward.events.rows import Rows

app = typer.Typer()


@app.command()
@with_reading_flags
def wearable(
    options: ReadOptions,
    files: Annotated[
        list[Path] | None,
        typer.Argument(metavar="[FILE]...", help="Recorded devices. Default: a simulated fleet."),
    ] = None,
    raised: Annotated[
        str | None,
        typer.Option(
            "--raise", metavar="FEATURE", help="What to move in FILE. Default: heart rate."
        ),
    ] = None,
    by: Annotated[float, typer.Option(help="How far to move it, in its units.")] = 8.0,
    first_onset: Annotated[int, typer.Option(min=2, help="The first day to move it on.")] = 36,
    stride: Annotated[int, typer.Option(min=1, help="Days between onsets.")] = 1,
    device_years: Annotated[int, typer.Option(min=0, help="Healthy ones to simulate.")] = 20,
    each_fault: Annotated[int, typer.Option(min=0, help="Devices to simulate for a fault.")] = 10,
    seed: Annotated[int, typer.Option(min=0)] = FIRST_UNTUNED_SEED,
    prevalence: Annotated[
        float, typer.Option(help="The share of devices with a real change in any one week.")
    ] = 0.01,
    as_json: Json = False,
    config: ConfigFile = None,
) -> None:
    """Set the wearable monitor beside the textbook rules.

    It measures false alarms, detection, delay and causes.
    """
    from driftward.backtest.wearable_fleet import FleetBacktest
    from driftward.backtest.wearable_recorded import RecordedBacktest
    from driftward.backtest.wearable_report import tables
    from driftward.cli.recordings import with_context
    from driftward.config.loading import load_config

    if not 0 < prevalence < 1:
        raise InputError("--prevalence is a share, above 0 and below 1.")
    if not by or not math.isfinite(by):
        raise InputError("--by takes a number other than 0.")
    deployment = with_context(load_config(config), options)
    monitor, settings = _wearable_monitor(deployment, options.monitor)
    if files:
        recorded = RecordedBacktest(settings, raised, by, first_onset, stride)
        for rows in with_progress(_devices(files, deployment, options, monitor), "Replaying"):
            recorded.run(rows)
        result = recorded.result(prevalence)
    else:
        simulated = FleetBacktest(settings, seed)
        for step in with_progress(simulated.steps(device_years, each_fault), "Replaying"):
            step()
        result = simulated.result(prevalence)
    if as_json:
        print_json(result)
        return
    say(result.data)
    say(f"The alert budget is {result.alert_budget:g} false alarms a device-year.")
    for headings, *lines in tables(result):
        say()
        print_table(headings, lines, text=1)


def _wearable_monitor(config: "Config", wanted: str | None) -> tuple[str, "WearableSettings"]:
    from driftward.config.wearable import WearableSettings

    for name, settings in config.monitors_of(WearableSettings, wanted).items():
        if not settings.learns_by_day:
            raise InputError(
                f"A backtest needs day panes and a learned reference: {name!r} differs."
            )
        return name, settings
    raise InputError("The configuration has no wearable monitor.")


def _devices(
    files: list[Path], config: "Config", options: ReadOptions, monitor: str
) -> Iterator["Rows"]:
    from driftward.events.rows import concatenate
    from driftward.files.recording import open_recording

    with open_recording(files, config, replace(options, monitor=monitor)) as recording:
        for _, pieces in groupby(recording.events(), key=lambda piece: piece[1]):
            yield concatenate([rows for _, _, rows in pieces])
