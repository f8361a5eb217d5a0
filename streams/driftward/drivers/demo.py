"""The demo's run: simulated sources through the embedded driver, into a database of its own."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import sqlalchemy as sa
from msgspec.structs import replace

from driftward.config.deployment import Config
from driftward.config.scan import UNVERSIONED, ScanSettings
from driftward.config.sites import Place
from driftward.config.wearable import WearableSettings
from driftward.drivers.embedded import Chunk, EmbeddedRun
from driftward.drivers.fleet import judge_fleet
from driftward.drivers.startup import share_monitor
from driftward.errors import InputError
from driftward.monitors.judge import Monitor
from driftward.monitors.scan.golden import prepare_golden
from driftward.records.alarms import AlarmEvent
from driftward.records.cases import Label
from driftward.records.pipeline import MonitorRow
from driftward.simulate import demo
from driftward.simulate.clinics import SITES, simulate_clinics
from driftward.store.database import Database
from driftward.store.forgetting import reset
from driftward.store.schema import table

DEFAULT_FILE = Config().db
SPARE_FILE = "driftward-demo.db"


class Act(NamedTuple):
    """One monitor's part of the demo."""

    sources: int
    events: int
    stories: list[demo.Story]
    alarms: list[AlarmEvent]


def choose_database(asked: str | None, live: str | None) -> str:
    """The default file, unless it is `live` or holds anything but the demo; then a spare one."""
    taken = live and Path(live).expanduser().resolve()
    unnamed = [file for file in (DEFAULT_FILE, SPARE_FILE) if Path(file).resolve() != taken]
    for location in [asked] if asked else unnamed:
        with Database(location) as database:
            if _holds_only_the_demo(database):
                return location
    raise InputError(f"{database.name} holds other data. Give the demo a new file with --db.")


def run_wearables(database: Database) -> Act:
    devices = list(demo.FLEET)
    chunks = [(demo.WEARABLES, device.id, device.rows) for device in devices]
    monitor = Monitor(demo.WEARABLES, WearableSettings())
    return _run(database, monitor, chunks, demo.device_stories(devices))


def run_clinics(database: Database) -> Act:
    validation, cutoff, clinics = simulate_clinics()
    places = {site.name: Place(site.latitude, site.longitude) for site in SITES}
    settings = ScanSettings(cutoff=cutoff, sites=places)
    goldens = {UNVERSIONED: prepare_golden(validation, cutoff, settings)}
    monitor = Monitor(demo.CLINICS, settings, validation, goldens)
    chunks = [(demo.CLINICS, clinic.site.name, clinic.scans) for clinic in clinics]
    grades = [replace(grade, monitor=demo.CLINICS) for each in clinics for grade in each.labels()]
    return _run(database, monitor, chunks, demo.clinic_stories(SITES), grades)


def _run(
    database: Database,
    monitor: Monitor,
    chunks: list[Chunk],
    stories: list[demo.Story],
    labels: Sequence[Label] = (),
) -> Act:
    with database.write() as connection:
        reset(connection, monitor.name, None)
    shared = share_monitor(database, monitor)
    run = EmbeddedRun(database, lambda _: shared)
    run.add_labels(labels)
    alarms = [*run.feed(chunks), *judge_fleet(database, monitor.name, monitor.settings)]
    return Act(len(chunks), sum(len(events) for *_, events in chunks), stories, alarms)


def _holds_only_the_demo(database: Database) -> bool:
    if database.path and not database.path.exists():
        return True
    with database.read() as connection:
        tables = set(sa.inspect(connection).get_table_names())
        if not {MonitorRow.table, Label.table} <= tables:
            return not tables
        names = sa.union(*(sa.select(table(kind).c.monitor) for kind in (MonitorRow, Label)))
        return set(connection.scalars(names)) <= set(demo.MONITORS)
