"""`driftward simulate`."""

from datetime import datetime
from pathlib import Path
from typing import Annotated

import typer

from driftward.cli.options import Broker, ConfigFile
from driftward.cli.output import say
from driftward.errors import InputError

app = typer.Typer()

_MONDAY = datetime.fromisoformat("2026-01-05")

Faults = Annotated[
    list[str] | None,
    typer.Option(
        "--fault",
        metavar="NAME[@DAY][:SHARE]",
        help="A fault, its first day (two thirds in) and the share of devices that it strikes "
        "(1, or give a cohort such as firmware=4.2). May be repeated.",
    ),
]
Golden = Annotated[
    Path | None,
    typer.Option("--golden", metavar="FILE", help="Write the clinics' golden set here, and stop."),
]


@app.command()
def simulate(
    fault: Faults = None,
    list_faults: Annotated[bool, typer.Option("--list-faults", help="Name the faults.")] = False,
    devices: Annotated[int, typer.Option(help="The size of the fleet.")] = 20,
    days: Annotated[int, typer.Option(help="How many days to simulate.")] = 42,
    every: Annotated[int, typer.Option(help="Minutes between readings.")] = 5,
    start: Annotated[
        datetime, typer.Option(formats=["%Y-%m-%d"], metavar="DATE", help="The first day.")
    ] = _MONDAY,
    scores: Annotated[
        bool, typer.Option("--scores", help="Add a model's scores and labels.")
    ] = False,
    clinics: Annotated[
        bool, typer.Option("--clinics", help="Ten screening clinics, in place of the fleet.")
    ] = False,
    golden: Golden = None,
    seed: Annotated[int, typer.Option(min=0, help="The same seed gives the same events.")] = 0,
    monitor: Annotated[str | None, typer.Option(help="The monitor to send to.")] = None,
    broker: Broker = None,
    config: ConfigFile = None,
) -> None:
    """Send simulated wearables or clinics, with faults, to Kafka."""
    from driftward.cli.simulating import (
        monitor_of,
        parse_fault,
        send_clinics,
        send_fleet,
        write_golden,
    )
    from driftward.config.loading import load_config
    from driftward.config.scan import ScanSettings
    from driftward.config.wearable import WearableSettings
    from driftward.simulate.clinics import simulate_clinics
    from driftward.simulate.wearable_faults import FAULTS
    from driftward.simulate.wearables import Fleet
    from driftward.times import DAY, to_day

    settings = load_config(config, broker=broker)
    first_day = to_day(start.date())
    if list_faults:
        for name, one in FAULTS.items():
            say(f"{name:16}{one.kind or 'no alarm':21}{one.description}")
    elif golden:
        write_golden(golden, simulate_clinics(seed))
    elif clinics:
        if fault:
            raise InputError("--fault is for the fleet. The clinics come with their own faults.")
        network = simulate_clinics(seed, start=first_day * DAY)
        send_clinics(settings, monitor_of(settings, ScanSettings, monitor), network)
    else:
        faults = tuple(parse_fault(text, days) for text in fault or ())
        fleet = Fleet(devices, days, every, seed, faults, scores, first_day=first_day)
        send_fleet(settings, monitor_of(settings, WearableSettings, monitor), fleet)
