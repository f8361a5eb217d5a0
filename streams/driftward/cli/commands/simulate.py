"""`driftward simulate`."""

import re
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from driftward.cli.options import Broker, ConfigFile
from driftward.cli.output import say
from driftward.errors import InputError
from driftward.files.tally import counted

if TYPE_CHECKING:
    from driftward.config.common import Kind
    from driftward.config.deployment import Config
    from driftward.events.reference import Reference
    from driftward.simulate.wearables import Fleet, Injection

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
    """Produce a simulated fleet with named faults, or simulated clinics, to Kafka."""
    from driftward.config.loading import load_config
    from driftward.simulate.wearable_faults import FAULTS
    from driftward.simulate.wearables import Fleet
    from driftward.times import to_date

    settings = load_config(config, broker=broker)
    first_day = (start.date() - to_date(0)).days
    if list_faults:
        for name, one in FAULTS.items():
            say(f"{name:16}{one.kind or 'no alarm':21}{one.description}")
    elif clinics or golden:
        if fault:
            raise InputError("--fault is for the fleet. The clinics come with their own faults.")
        _simulate_clinics(settings, _monitor(settings, "scan", monitor), seed, first_day, golden)
    else:
        faults = tuple(_injection(text, days) for text in fault or ())
        fleet = Fleet(devices, days, every, seed, faults, scores, first_day=first_day)
        _send_fleet(settings, _monitor(settings, "wearable", monitor), fleet)


def _monitor(settings: "Config", kind: "Kind", named: str | None) -> str:
    fitting = [name for name, one in settings.monitors.items() if one.kind == kind]
    if named in fitting or (named is None and len(fitting) == 1):
        return named or fitting[0]
    raise InputError(f"Give --monitor a {kind} monitor: {', '.join(fitting) or 'there is none'}.")


def _injection(text: str, days: int) -> "Injection":
    from driftward.simulate.wearables import Injection

    found = re.fullmatch(r"(\w+)(?:@(\d+))?(?::(?:(1|0?\.\d+)|(\w+)=(.+)))?", text)
    if found is None or int(found[2] or 0) >= days > 0:
        raise InputError(
            f"--fault takes a name, a day below {days} and a share or cohort, as in fever, "
            f"decline@10:0.2 or offset@30:firmware=4.2, not {text!r}."
        )
    name, day, share, field, value = found.groups()
    cohort = {field: value} if field else {}
    return Injection(name, int(day or 2 * days // 3), float(share or 1), cohort)


def _send_fleet(settings: "Config", monitor: str, fleet: "Fleet") -> None:
    from driftward.kafka.producer import Publisher
    from driftward.times import to_datetime

    events = 0
    with Publisher(settings) as publisher:
        for device in fleet:
            publisher.publish_labels(device.labels)
            publisher.publish_rows([(monitor, device.id, device.rows)])
            events += len(device.rows)
            for name, onset in device.onsets.items():
                say(f"{device.id}: {name} from {to_datetime(onset):%Y-%m-%d}")
    sent = f"{counted(events, 'simulated event')} of {counted(fleet.devices, 'device')}"
    say(f"Sent {sent} to {settings.topic_of(monitor)}.")


def _simulate_clinics(
    settings: "Config", monitor: str, seed: int, first_day: int, golden: Path | None
) -> None:
    from driftward.kafka.producer import Publisher
    from driftward.simulate.clinics import simulate_clinics
    from driftward.times import DAY

    network = simulate_clinics(seed, start=first_day * DAY)
    if golden:
        _write_golden(golden, network.validation)
        say(f"Wrote {golden}. Name it as `reference`, with `cutoff = {network.cutoff:.6g}`,")
        say(f"under [monitors.{monitor}]. Then start the worker, and run `simulate --clinics`.")
        return
    with Publisher(settings) as publisher:
        for clinic in network.clinics:
            publisher.publish_labels(clinic.labels())
            publisher.publish_rows([(monitor, clinic.site.name, clinic.scans)])
            if clinic.site.fault != "none":
                say(f"{clinic.site.name}: {clinic.site.fault} from week {clinic.site.onset}")
    scans = sum(len(clinic.scans) for clinic in network.clinics)
    say(f"Sent {counted(scans, 'simulated scan')} to {settings.topic_of(monitor)}.")
    if settings.monitors[monitor].reference is None:
        say("To estimate performance the monitor needs a golden set: see --golden.")


def _write_golden(path: Path, reference: "Reference") -> None:
    import numpy as np

    rows = reference.rows
    embedding = rows.fields["embedding"]
    names = ["score", "label", *rows.names, *(f"embedding_{n}" for n in range(embedding.shape[1]))]
    table = np.column_stack([rows.fields["score"], reference.labels, rows.values.T, embedding])
    try:
        with path.open("x") as file:
            np.savetxt(file, table, fmt="%.9g", delimiter=",", header=",".join(names), comments="")
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from None
