"""How long each page takes over HTTP, with a year of weekly rows for a large fleet.

The engine judges 20 simulated devices and 10 clinics for a year. SQL then copies their rows under
other ids, up to 10,000 devices and 200 clinics. Daily levels and state are not copied.
"""

import argparse
import re
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import median

import httpx
import sqlalchemy as sa

from benchmarks.harness.report import show
from driftward.config.scan import ScanSettings
from driftward.config.sites import Place
from driftward.config.wearable import WearableSettings
from driftward.drivers.embedded import EmbeddedRun
from driftward.drivers.fleet import judge_fleet
from driftward.drivers.startup import share_monitor
from driftward.monitors.judge import Monitor
from driftward.records.alarms import Alarm, AlarmEvent
from driftward.records.cases import Label, Scan
from driftward.records.clinic import WeeklyEvidence, WeeklyPerformance
from driftward.records.drift import SourceStatus, WeeklyDrift
from driftward.simulate.clinics import SITES, simulate_clinics
from driftward.simulate.wearables import Fleet, Injection
from driftward.store.database import Database, open_database
from driftward.store.schema import table
from tests.support import servers
from tests.support.processes import Process
from tests.support.workers import DRIFTWARD

FEATURES = ("heart_rate", "spo2", "skin_temperature", "steps")
FAULTS = (
    Injection("decline", 300, devices=(0,)),
    Injection("offset", 350, cohort={"firmware": "4.2"}),
)
FLEET = Fleet(devices=20, days=364, every=60, faults=FAULTS)
COPIED = (
    SourceStatus,
    WeeklyDrift,
    Alarm,
    AlarmEvent,
    WeeklyPerformance,
    WeeklyEvidence,
    Scan,
    Label,
)
CLINIC_COPIES = 20
REQUESTS = 15


def judge_a_year(database: Database) -> None:
    validation, cutoff, clinics = simulate_clinics(weeks=52)
    places = {
        f"{site.name}-{copy}": Place(site.latitude + copy, site.longitude)
        for site in SITES
        for copy in range(1, CLINIC_COPIES)
    }
    monitors = {
        "wearable": Monitor("wearable", WearableSettings()),
        "scan": Monitor("scan", ScanSettings(cutoff=cutoff, sites=places), validation),
    }
    shared = {name: share_monitor(database, monitor) for name, monitor in monitors.items()}
    run = EmbeddedRun(database, shared.__getitem__)
    run.add_labels([label for clinic in clinics for label in clinic.labels()])
    list(run.feed(("wearable", device.id, device.rows.aligned(FEATURES)) for device in FLEET))
    list(run.feed(("scan", clinic.site.name, clinic.scans) for clinic in clinics))
    judge_fleet(database, "wearable", WearableSettings())


def multiply(database: Database, devices: int) -> None:
    numbers = sa.select(sa.literal(1).label("n")).cte(recursive=True, nesting=True)
    for kind in COPIED:
        target = table(kind)
        is_device = target.c.source_id.startswith("w-")
        is_clinic = target.c.source_id.in_([site.name for site in SITES])
        for own, copies in (is_device, devices // FLEET.devices), (is_clinic, CLINIC_COPIES):
            each = numbers.union_all(sa.select(numbers.c.n + 1).where(numbers.c.n < copies - 1))
            suffix = "-" + sa.cast(each.c.n, sa.Text)
            cells = (c + suffix if c.name in ("source_id", "alarm_id") else c for c in target.c)
            copy = sa.select(*cells).join_from(target, each, sa.true()).where(own)
            with database.write() as connection:
                connection.execute(target.insert().from_select(target.c.keys(), copy))
    if database.is_postgres:  # as autovacuum would
        with database.write() as connection:
            connection.exec_driver_sql("ANALYZE")


def addresses(client: httpx.Client) -> dict[str, str]:
    def alarm_of(source_id: str) -> str:
        found = client.get("/api/alarms", params={"source_id": source_id, "state": "all"})
        return f"/alarms/{found.json()['items'][0]['alarm_id']}"

    clinic = "monitor=scan&source_id=ivy-gate"
    return {
        "Overview": "/",
        "Overview, all alarms, last page": "/?state=all&page=9999",
        "Overview, search": "/?state=all&q=heart+4.2",
        "Devices": "/devices",
        "Devices, search": "/devices?q=0007",
        "Device": "/device?monitor=wearable&source_id=w-0000",
        "Clinics, other costs": "/clinics?review=90000",
        "Clinic, other costs": f"/clinic?{clinic}&review=90000",
        "Clinic's drift": f"/clinic/drift?{clinic}",
        "A device's alarm": alarm_of("w-0000"),
        "A clinic's alarm": alarm_of("ivy-gate"),
        "Cohorts": "/cohorts",
        "Backtests": "/backtests",
        "Pipeline": "/pipeline",
        "Pipeline, counting labels": "/pipeline?labels=true",
    }


def time_pages(db: str, folder: Path) -> Iterator[tuple[str, ...]]:
    server = Process([DRIFTWARD, "serve", "--port", "0", "--db", db], folder / "serve.log")
    try:
        address = server.wait_for(lambda: re.search(r"http://\S+", server.log), "the server")[0]
        with httpx.Client(base_url=address, timeout=60, trust_env=False) as client:
            for name, path in addresses(client).items():
                cpu, waits = server.cpu_seconds, []
                for _ in range(REQUESTS):
                    start = time.perf_counter()
                    client.get(path).raise_for_status()
                    waits.append(time.perf_counter() - start)
                seconds = median(waits), max(waits), (server.cpu_seconds - cpu) / REQUESTS
                yield name, *(f"{1000 * each:.0f}" for each in seconds)
    finally:
        server.terminate()


@contextmanager
def empty_database(store: str, folder: Path) -> Iterator[str]:
    if store == "sqlite":
        yield str(folder / "console.db")
    else:
        with servers.any_postgres() as admin, servers.fresh_database(admin) as url:
            yield url


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--devices", type=int, default=10_000)
    parser.add_argument("--store", choices=("sqlite", "timescale"), action="append")
    options = parser.parse_args()
    for store in options.store or ("sqlite", "timescale"):
        with tempfile.TemporaryDirectory() as name, empty_database(store, Path(name)) as db:
            with open_database(db, create=True) as database:
                judge_a_year(database)
                multiply(database, options.devices)
                with database.read() as connection:
                    weeks, alarms = (
                        connection.scalar(sa.select(sa.func.count()).select_from(table(kind)))
                        for kind in (WeeklyDrift, Alarm)
                    )
            show(
                f"{store}: {options.devices:,} devices, {weeks:,} weekly rows, {alarms:,} alarms",
                ("Page", "Median, ms", f"Worst of {REQUESTS}, ms", "Server's CPU, ms"),
                list(time_pages(db, Path(name))),
            )


if __name__ == "__main__":
    main()
