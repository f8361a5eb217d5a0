import csv
import json
import sqlite3
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import UTC, datetime, timedelta
from pathlib import Path

import numpy as np
import pytest

from driftward.records.alarms import AlarmEvent
from driftward.records.cases import Label, Scan
from driftward.records.drift import SourceStatus
from driftward.records.pipeline import Outgoing
from driftward.records.privacy import ErasureKey
from driftward.store import erasure, rows
from driftward.store.barring import Bar
from driftward.store.database import open_database
from tests.support.alarms import make_live, raise_alarm, stored
from tests.support.commands import run
from tests.support.traces import tables_naming
from tests.support.workers import dump_tables

START = datetime(2026, 1, 5, tzinfo=UTC)
GONE = "gone-for-good"


def write_csv(path, records):
    with path.open("w", newline="") as file:
        writer = csv.DictWriter(file, list(records[0]))
        writer.writeheader()
        writer.writerows(records)
    return path


def at(hours):
    return (START + timedelta(hours=hours)).isoformat()


@pytest.fixture
def devices(tmp_path):
    cases = [
        {"device_id": d, "id": f"e-{n}", "time": at(n)} for d in (GONE, "w-2") for n in range(60)
    ]
    events = [case | {"heart_rate": 60 + n % 7, "score": 0.1} for n, case in enumerate(cases)]
    labels = [case | {"label": 0} for case in cases[::10]]
    return write_csv(tmp_path / "events.csv", events), write_csv(tmp_path / "labels.csv", labels)


def scans(folder, count, clinic="leeds", first=0, subject_of=lambda n: f"p-{n}"):
    """Eight scans a day, each with a label."""
    random = np.random.default_rng(first)
    cases = [
        {"clinic_id": clinic, "scan_id": f"{subject_of(n)}/{n}", "time": at(3 * n)}
        for n in range(first, first + count)
    ]
    events = [
        case | {"subject_id": subject_of(n), "score": random.random(), "blur": random.random()}
        for n, case in enumerate(cases, first)
    ]
    labels = [case | {"label": 1} for case in cases]
    name = f"{clinic}-{first}"
    return write_csv(folder / f"{name}.csv", events), write_csv(folder / f"{name}-y.csv", labels)


def succeed(*arguments):
    result = run(*arguments)
    assert result.code == 0, result.err
    return result.out


def read(db, record, **equal):
    with open_database(db) as database:
        return stored(database, record, **equal)


def file_bytes(db):
    return b"".join(path.read_bytes() for path in Path(db).parent.glob(f"{Path(db).name}*"))


def test_a_device_goes_whole_and_a_replay_does_not_bring_it_back(db_url, devices):
    succeed("replay", *devices, "--db", db_url)
    with open_database(db_url) as database:
        raise_alarm(make_live(database), GONE)
    assert {"labels", "outbox", "source_state", "predictions"} <= tables_naming(db_url, GONE)
    others = {
        table: [row for row in found if row["source_id"] != GONE]
        for table, found in dump_tables(db_url).items()
    }

    succeed("erase", GONE, "--yes", "--db", db_url)
    assert dump_tables(db_url) == others
    assert tables_naming(db_url, GONE) == set()

    succeed("reset", "--yes", "--db", db_url)
    assert "60 rows skipped: its source or subject has been erased" in succeed(
        "replay", *devices, "--db", db_url
    )
    assert tables_naming(db_url, GONE) == set()
    assert [source.events for source in read(db_url, SourceStatus)] == [60]


def test_no_byte_of_the_id_stays_in_the_file_or_its_log_though_a_console_has_it_open(
    tmp_path, devices
):
    db = str(tmp_path / "embedded.db")
    with open_database(db, create=True) as console:
        succeed("replay", *devices, "--db", db)
        other = raise_alarm(make_live(console), "w-2")
        succeed("ack", other.alarm_id, "--note", f"Like {GONE}, not {GONE[:-1]}.", "--db", db)
        assert GONE.encode() in file_bytes(db)
        succeed("erase", GONE, "--yes", "--db", db)
        assert GONE.encode() not in file_bytes(db)
    (message,) = read(db, AlarmEvent, sequence=2)
    assert message.summary.endswith(f"Note: Like [erased], not {GONE[:-1]}.")
    assert json.loads(read(db, Outgoing, sequence=2)[0].message)["summary"] == message.summary


def test_a_reader_that_keeps_the_old_pages_alive_is_reported(tmp_path, devices):
    db = str(tmp_path / "embedded.db")
    succeed("replay", *devices, "--db", db)
    with closing(sqlite3.connect(db)) as analyst, open_database(db) as database:
        analyst.execute("BEGIN")
        analyst.execute("SELECT count(*) FROM sources").fetchall()
        with database.write(alone=True) as connection:
            connection.exec_driver_sql("PRAGMA busy_timeout = 10")
            erasure.erase_source(connection, "wearable", GONE)
        with pytest.raises(erasure.StateError, match="run this command again"):
            erasure.scrub(database)
    succeed("erase", GONE, "--yes", "--db", db)
    assert GONE.encode() not in file_bytes(db)


def test_a_subject_goes_from_scans_labels_windows_and_the_learned_reference(db_url, tmp_path):
    files = scans(tmp_path, 300, subject_of=lambda n: f"p-{n}" if n % 20 else GONE)
    succeed("replay", *files, "--db", db_url)
    assert tables_naming(db_url, GONE) == {"scans", "labels", "source_state"}

    assert "Erased 15 scans" in succeed("erase", "leeds", "--subject", GONE, "-y", "--db", db_url)
    assert tables_naming(db_url, GONE) == set()
    assert len(read(db_url, Scan)) == len(read(db_url, Label)) == 285

    succeed("replay", *files, *scans(tmp_path, 120, first=300), "--db", db_url)
    assert tables_naming(db_url, GONE) == set()
    assert len(read(db_url, Scan)) == 405


@pytest.mark.parametrize("theirs", [range(1), range(20), range(224, 230), range(168, 230)])
def test_a_clinic_goes_on_when_an_erasure_empties_its_weeks(tmp_path, theirs):
    db, count = str(tmp_path / "embedded.db"), theirs.stop
    files = scans(tmp_path, count, subject_of=lambda n: GONE if n in theirs else f"p-{n}")
    succeed("replay", *files, "--db", db)
    succeed("erase", "--subject", GONE, "--yes", "--db", db)
    assert tables_naming(db, GONE) == set()
    assert GONE.encode() not in file_bytes(db)
    succeed("replay", files[1], "--db", db)
    succeed("replay", *scans(tmp_path, 120, first=count + 60), "--db", db)
    assert len(read(db, Scan)) == count - len(theirs) + 120


@pytest.mark.parametrize(("where", "left"), [(["leeds"], {"york"}), ([], set())])
def test_a_subject_id_is_barred_at_the_clinic_named_or_else_at_all(tmp_path, where, left):
    db = str(tmp_path / "embedded.db")
    files = [*scans(tmp_path, 5, "leeds"), *scans(tmp_path, 5, "york")]
    succeed("replay", *files, "--db", db)
    succeed("erase", *where, "--subject", "p-1", "--yes", "--db", db)
    succeed("reset", "--yes", "--db", db)
    succeed("replay", *files, "--db", db)
    assert {scan.source_id for scan in read(db, Scan, subject_id="p-1")} == left


def test_a_slip_erases_nothing(tmp_path, devices):
    db = str(tmp_path / "embedded.db")
    succeed("replay", *devices, *scans(tmp_path, 5, "w-2"), "--db", db)
    before = dump_tables(db)
    slips = {
        "Pass --yes": [GONE],
        "no source 'w-3'": ["w-3", "--yes"],
        "--kind": ["w-2", "--yes"],
        "no scan of subject 'p-9'": ["w-2", "--subject", "p-9", "--yes"],
        "Name a device": ["w-2", "--subject", "", "--yes"],
    }
    for complaint, arguments in slips.items():
        code, _, err = run("erase", *arguments, "--db", db)
        assert (code, complaint in err) == (2, True), err
    assert dump_tables(db) == before
    succeed("erase", "w-2", "--kind", "scan", "--yes", "--db", db)
    assert {(s.monitor, s.source_id) for s in read(db, SourceStatus)} == {
        ("wearable", GONE),
        ("wearable", "w-2"),
    }


def test_a_key_from_outside_is_not_stored_and_nothing_is_written_without_it(
    tmp_path, devices, monkeypatch
):
    db = str(tmp_path / "embedded.db")
    succeed("replay", *devices, "--db", db)
    monkeypatch.setenv("DRIFTWARD_ERASURE_KEY", "short")
    assert run("erase", GONE, "--yes", "--db", db).code == 2
    monkeypatch.setenv("DRIFTWARD_ERASURE_KEY", "k" * 32)
    succeed("erase", GONE, "--yes", "--db", db)
    assert [key.secret for key in read(db, ErasureKey)] == [None]
    succeed("replay", *devices, "--db", db)
    for wrong in "", "x" * 32:
        monkeypatch.setenv("DRIFTWARD_ERASURE_KEY", wrong)
        code, _, err = run("replay", *devices, "--db", db)
        assert (code, "Set DRIFTWARD_ERASURE_KEY" in err) == (1, True)
    assert tables_naming(db, GONE) == set()


def test_a_writer_that_has_already_checked_cannot_slip_a_row_past_an_erasure(timescale_url):
    label, checked = Label("wearable", GONE, "e-1", "", START, 1), threading.Event()

    def erase():
        checked.wait()
        with database.write(alone=True) as connection:
            erasure.erase_source(connection, "wearable", GONE)

    with open_database(timescale_url, create=True) as database, ThreadPoolExecutor() as pool:
        erasing = pool.submit(erase)
        with database.write() as connection:
            assert not Bar().refresh(connection).has_label(label)
            checked.set()
            with pytest.raises(TimeoutError):
                erasing.result(timeout=0.5)
            rows.write(connection, [label])
        erasing.result()
        assert stored(database, Label) == []
