"""How often simulated fleets raise incidents and model alarms: when healthy, and with a fault."""

import argparse
import statistics
import tempfile
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

import numpy as np

from benchmarks.harness.report import show
from driftward.config.wearable import WearableSettings
from driftward.engine import Engine
from driftward.monitors.judge import Monitor
from driftward.monitors.ledger import MemoryLedger
from driftward.records.alarms import Alarm
from driftward.simulate.wearable_faults import FAULTS
from driftward.simulate.wearables import FIRST_DAY, Device, Fleet, Injection
from driftward.store.database import open_database
from driftward.times import DAY, to_micros
from tests.support.fleets import Verdicts, mixed_cohorts

MONITOR = Monitor("wearable", WearableSettings())
ONSET, YEAR, MINUTES_BETWEEN_READINGS = 42, 365, 30
Episode = tuple[str, int, int]  # rule, first day, length


def warnings_of(device: Device) -> list[Alarm]:
    engine = Engine(MONITOR, MemoryLedger(device.labels))
    engine.absorb(device.id, device.rows)
    latest = {alarm.alarm_id: alarm for alarm in engine.settle().of(Alarm)}
    return [alarm for alarm in latest.values() if alarm.severity != "info"]


def day_of(alarm: Alarm) -> int:
    return to_micros(alarm.raised_at) // DAY - FIRST_DAY


def episodes(alarms: list[Alarm]) -> list[Episode]:
    return [
        (a.rule, day_of(a), (a.changed_at - a.raised_at).days if a.state == "resolved" else YEAR)
        for a in alarms
    ]


@contextmanager
def fleet_of(devices: int, seed: int) -> Iterator[Verdicts]:
    with (
        tempfile.TemporaryDirectory() as folder,
        open_database(f"{folder}/fleet.db", create=True) as database,
    ):
        yield Verdicts(database, mixed_cohorts(devices, seed))


def deal(fleet: Verdicts, devices: list[str], lives: list[list[Episode]], seed: int) -> None:
    """Give each device the alarms that the engine raised on a different simulated wearer."""
    order = np.random.default_rng(seed).permutation(len(lives))
    for device, life in zip(devices, order, strict=False):
        for rule, day, length in lives[life]:
            fleet.strike([device], day, rule, lasts=length)


def healthy_row(lives: list[list[Episode]], devices: int, fleets: int) -> list[str]:
    raised = 0
    for seed in range(fleets):
        with fleet_of(devices, seed) as fleet:
            deal(fleet, list(fleet.cohorts), lives, seed)
            raised += sum(m.state == "raised" for m in fleet.advance(YEAR - 1).judge())
    return [str(devices), str(fleets), str(raised)]


def fault_row(
    well: list[list[Episode]], ill: list[list[Episode]], cause: dict[str, str], devices: int, n: int
) -> list[str]:
    right, wrong, delays = 0, 0, []
    for seed in range(n):
        with fleet_of(devices, seed) as fleet:
            struck = fleet.having(**cause)
            deal(fleet, struck, ill, seed)
            deal(fleet, [each for each in fleet.cohorts if each not in struck], well, seed)
            fleet.advance(ONSET + 20).judge()
            alarms = [status.alarm for status in fleet.incidents()]
        right += [alarm.cohort for alarm in alarms] == [cause]
        wrong += any(alarm.cohort != cause for alarm in alarms)
        delays += [day_of(alarm) - ONSET for alarm in alarms if alarm.cohort == cause]
    return [*cause, str(devices), f"{right} of {n}", str(wrong), _median(delays)]


def model_row(fault: str, healthy: Fleet, false_alarms: Counter[str], devices: int) -> list[str]:
    kind, within = FAULTS[fault].kind or "", FAULTS[fault].within_days
    faulty = replace(healthy, devices=devices, days=ONSET + within + 1, seed=healthy.seed + 1)
    delays = []
    for device in replace(faulty, faults=(Injection(fault, ONSET),)):
        days = [day_of(alarm) - ONSET for alarm in warnings_of(device) if alarm.kind == kind]
        delays += [day for day in days if day > 0][:1]
    a_year = f"{false_alarms[kind]} in {healthy.devices}"
    return [fault, a_year, f"{len(delays)} of {devices} within {within} days", _median(delays)]


def _median(delays: list[int]) -> str:
    return f"{statistics.median(delays):g}" if delays else ""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--devices", type=int, default=200, help="healthy device-years")
    parser.add_argument("--fleets", type=int, default=40, help="draws of the cohorts, for each row")
    parser.add_argument("--seed", type=int, default=100)
    options = parser.parse_args()
    healthy = Fleet(options.devices, YEAR, MINUTES_BETWEEN_READINGS, options.seed, scores=True)
    alarms = list(map(warnings_of, healthy))
    kinds = Counter[str](alarm.kind for own in alarms for alarm in own)
    rows = [model_row(f, healthy, kinds, options.fleets) for f in ("score_shift", "miscalibration")]
    show("One device's model", ["Fault", "False warnings, device-years", "Caught", "Days"], rows)

    well, sizes = list(map(episodes, alarms)), (options.devices // 4, options.devices)
    rows = [healthy_row(well, size, options.fleets) for size in sizes]
    show("Healthy fleets, a year each", ["Devices", "Fleets", "Incidents"], rows)

    offset = (Injection("offset", ONSET),)
    faulty = Fleet(options.devices // 2, ONSET + 21, healthy.every, options.seed + 2, offset)
    ill = [episodes(warnings_of(device)) for device in faulty]
    causes = {"skin_tone": "V"}, {"firmware": "4.2"}
    rows = [fault_row(well, ill, cause, size, options.fleets) for cause in causes for size in sizes]
    header = ["Cause", "Devices", "That cohort alone", "Another blamed", "Days"]
    show("Heart rate reads 10 bpm high in one cohort", header, rows)


if __name__ == "__main__":
    main()
