"""Each released format has a small database in `formats/`, which every later version must open.

Never remake one. After a change of format, add the next: `python -m tests.store.test_formats`.
Each holds the first half of the same simulated events, with windows full and alarms open.
"""

import gzip
import sqlite3
import tempfile
from contextlib import closing
from functools import cache
from pathlib import Path

import pytest

from driftward.config.scan import ScanSettings
from driftward.config.wearable import WearableSettings
from driftward.drivers.embedded import EmbeddedRun
from driftward.drivers.fleet import judge_fleet
from driftward.drivers.startup import start_monitor
from driftward.records.drift import SourceStatus
from driftward.simulate.clinics import simulate_clinics
from driftward.simulate.wearables import Fleet, Injection
from driftward.store import rows
from driftward.store.database import open_database
from driftward.store.migrating import REVISIONS
from driftward.store.schema import TABLES
from tests.support.commands import run
from tests.support.workers import query

FORMATS = Path(__file__).with_name("formats")
SETTINGS = {"wearable": WearableSettings(), "scan": ScanSettings()}


@cache
def simulated():
    """The events of two devices and a clinic, and the clinic's grades."""
    faults = (Injection("offset", 22, devices=(0,)),)
    fleet = Fleet(devices=2, days=60, every=30, faults=faults, scores=True, late_syncs=False)
    clinic = next(c for c in simulate_clinics().clinics if c.site.fault == "worn_camera")
    sources = [("wearable", device.id, device.rows) for device in fleet]
    return [*sources, ("scan", clinic.site.name, clinic.scans)], clinic.labels()


def feed(database, half):
    sources, grades = simulated()
    embedded = EmbeddedRun(database, lambda name: start_monitor(database, name, SETTINGS[name]))
    embedded.add_labels(grades)
    list(embedded.feed((*source, events[half(len(events) // 2)]) for *source, events in sources))
    judge_fleet(database, "wearable", SETTINGS["wearable"])
    return embedded


@pytest.mark.parametrize("stored", sorted(FORMATS.glob("*.db.gz")), ids=lambda path: path.name)
def test_a_stored_database_opens_whole_and_its_sources_carry_on(stored, tmp_path):
    path = tmp_path / "stored.db"
    path.write_bytes(gzip.decompress(stored.read_bytes()))
    db = str(path)
    names = [
        row["name"] for row in query(db, "SELECT name FROM sqlite_master WHERE type = 'table'")
    ]
    counts = {name: len(query(db, f"SELECT * FROM {name}")) for name in names}
    alarm = query(db, "SELECT alarm_id FROM open_alarms")[0]["alarm_id"]

    with open_database(db, create=True) as database:
        with database.read() as connection:
            read = {kind.table: len(rows.fetch(connection, kind)) for kind in TABLES}
        assert {name: read.get(name, 1) for name in counts} == counts
        assert run("report", alarm, "--db", db).code == 0
        assert run("resolve", alarm, "--reason", "Mended", "--db", db).code == 0
        assert not feed(database, lambda middle: slice(middle, None)).skipped
        with database.read() as connection:
            sources = rows.fetch(connection, SourceStatus)

    assert {s.source_id: s.events for s in sources} == {id_: len(e) for _, id_, e in simulated()[0]}
    assert all(source.warmup_done == source.warmup_needed for source in sources)


def test_the_current_format_has_a_stored_database():
    assert (FORMATS / f"{REVISIONS[-1]}.db.gz").exists()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "stored.db")
        with open_database(str(file), create=True) as new:
            feed(new, slice)
        with closing(sqlite3.connect(file)) as raw:
            raw.execute("VACUUM")
        with (FORMATS / f"{REVISIONS[-1]}.db.gz").open("xb") as packed:
            packed.write(gzip.compress(file.read_bytes(), mtime=0))
