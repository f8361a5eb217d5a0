"""Simulated fleets and clinics, from the flags that describe them to Kafka."""

import re
from pathlib import Path

import numpy as np

from driftward.cli.output import say, writing
from driftward.config.deployment import Config, Settings
from driftward.errors import InputError
from driftward.files.tally import counted
from driftward.kafka.producer import Publisher
from driftward.simulate.clinics import Network
from driftward.simulate.wearables import Fleet, Injection
from driftward.times import to_datetime


def monitor_of(config: Config, kind: type[Settings], named: str | None) -> str:
    """Simulated events must not reach a monitor by chance, so the first is no default."""
    fitting = list(config.monitors_of(kind, named))
    if len(fitting) != 1:
        choices = ", ".join(fitting) or "there is none"
        raise InputError(f"Give --monitor a {kind.kind} monitor: {choices}.")
    return fitting[0]


def parse_fault(text: str, days: int) -> Injection:
    found = re.fullmatch(r"(\w+)(?:@(\d+))?(?::(?:(1|0?\.\d+)|(\w+)=(.+)))?", text)
    if found is None or int(found[2] or 0) >= days > 0:
        raise InputError(
            f"--fault takes a name, a day below {days} and a share or cohort, as in fever, "
            f"decline@10:0.2 or offset@30:firmware=4.2, not {text!r}."
        )
    name, day, share, field, value = found.groups()
    cohort = {field: value} if field else {}
    return Injection(name, int(day or 2 * days // 3), float(share or 1), cohort)


def send_fleet(settings: Config, monitor: str, fleet: Fleet) -> None:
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


def send_clinics(settings: Config, monitor: str, network: Network) -> None:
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


def write_golden(path: Path, network: Network) -> None:
    reference = network.validation
    rows = reference.rows
    embedding = rows.fields["embedding"]
    names = ["score", "label", *rows.names, *(f"embedding_{n}" for n in range(embedding.shape[1]))]
    table = np.column_stack([rows.fields["score"], reference.labels, rows.values.T, embedding])
    with writing(path), path.open("x") as file:
        np.savetxt(file, table, fmt="%.9g", delimiter=",", header=",".join(names), comments="")
    say(f"Wrote {path}. Use it as a scan monitor's reference, with cutoff = {network.cutoff:.6g}")
