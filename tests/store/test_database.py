import gc
import socket
import stat
from datetime import UTC, datetime
from pathlib import Path

import numpy as np
import pytest
import sqlalchemy as sa
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from driftward.errors import InputError
from driftward.records.cases import Scan
from driftward.records.pipeline import StatePart
from driftward.store import rows
from driftward.store.database import open_database
from driftward.store.migrating import VERSION_TABLE
from driftward.store.schema import TABLES, metadata
from tests.support.commands import run
from tests.support.workers import dump_tables, query

AWKWARD = 'Robert\'); DROP TABLE scans; -- "%s" :name \\ 東京'


@pytest.fixture
def rising_csv(tmp_path):
    rates = np.random.default_rng(0).normal(np.repeat([62, 72], [16 * 24, 8 * 24]), 3).round()
    lines = [f"w-1,{1772409600 + 3_600 * hour},{rate}" for hour, rate in enumerate(rates)]
    path = tmp_path / "rising.csv"
    path.write_text("\n".join(["device_id,time,heart_rate", *lines, "w-2,1772409600,60"]))
    return path


@pytest.fixture
def closed_port():
    with socket.socket() as unlistening:
        unlistening.bind(("127.0.0.1", 0))
        yield unlistening.getsockname()[1]


@pytest.mark.filterwarnings("ignore::sqlalchemy.exc.SAWarning")
def test_the_migrations_give_the_tables_that_the_records_describe(db_url):
    def is_ours(name, kind, _):
        return kind != "index" or "_by_" in name  # TimescaleDB adds an index on time.

    with open_database(db_url, create=True) as database, database.read() as connection:
        options = {"version_table": VERSION_TABLE, "include_name": is_ours}
        context = MigrationContext.configure(connection, opts=options)

        assert compare_metadata(context, metadata) == []


def test_hypertables_and_comments(timescale_url):
    open_database(timescale_url, create=True).close()

    found = query(timescale_url, "SELECT hypertable_name FROM timescaledb_information.hypertables")

    assert {row["hypertable_name"] for row in found} == {k.table for k in TABLES if k.hypertable_on}
    assert all(column.comment for table in TABLES.values() for column in table.c)


def test_records_come_back_as_they_went_in_and_the_last_for_a_key_wins(db_url):
    moment = datetime.fromisoformat("2026-03-02T09:15:00.000123+01:00")
    scan = Scan(moment, "scan", AWKWARD, "007", 0.1 + 0.2, True, None, "2.10", {AWKWARD: AWKWARD})
    stale = Scan(moment, "scan", AWKWARD, "007", np.nan, None, None, None, {})
    part = StatePart("scan", AWKWARD, "head", bytes(range(256)))

    with open_database(db_url, create=True) as database, database.write() as connection:
        rows.write(connection, [stale])
        assert rows.fetch(connection, Scan)[0].score is None
        rows.write(connection, [stale, scan, part])

        assert rows.fetch(connection, Scan) == [scan]
        assert rows.fetch(connection, Scan)[0].time.tzinfo == UTC
        assert rows.fetch(connection, StatePart) == [part]
        rows.delete_keys(connection, StatePart, [("scan", AWKWARD, "head")])
        assert rows.fetch(connection, StatePart) == []


def test_the_views_answer_the_first_questions_and_a_second_replay_changes_nothing(
    db_url, rising_csv
):
    assert run("replay", rising_csv, "--db", db_url).code == 0
    first = dump_tables(db_url, ("weekly_drift", "alarm_events"))

    assert run("replay", rising_csv, "--db", db_url, "--json")[:2] == (0, "")

    assert dump_tables(db_url, first) == first
    assert query(db_url, "SELECT source_id, feature FROM drifting_now") == [
        {"source_id": "w-1", "feature": "heart_rate"}
    ]
    assert query(db_url, "SELECT source_id FROM open_alarms") == [{"source_id": "w-1"}]
    assert "w-2: warming up, 0 of 7 days" in run("status", "--db", db_url).out
    assert "Heart rate is" in run("alarms", "--db", db_url).out


def test_plain_postgres_works_too(plain_postgres_url, rising_csv):
    assert run("replay", rising_csv, "--db", plain_postgres_url).code == 0

    assert len(query(plain_postgres_url, "SELECT * FROM open_alarms")) == 1


def test_after_a_reset_the_same_events_give_the_same_alarms(db_url, rising_csv):
    first = run("replay", rising_csv, "--db", db_url, "--json").out
    assert run("reset", "--db", db_url).code == 2

    assert run("reset", "--source", "w-1", "--yes", "--db", db_url).code == 0

    assert query(db_url, "SELECT DISTINCT source_id FROM weekly_drift") == [{"source_id": "w-2"}]
    assert run("replay", rising_csv, "--db", db_url, "--json").out == first != ""


@pytest.mark.parametrize("flag", ["--source", "--monitor"])
def test_a_reset_of_a_mistyped_name_is_an_error(tmp_path, rising_csv, flag):
    db = tmp_path / "driftward.db"
    run("replay", rising_csv, "--db", db)

    code, _, error = run("reset", flag, "wareable", "--yes", "--db", db)

    assert (code, "There is no" in error) == (2, True)


def test_a_new_threshold_keeps_the_state_and_a_new_pane_is_refused(tmp_path, rising_csv):
    db, config = str(tmp_path / "a.db"), tmp_path / "a.toml"
    config.write_text('[monitors.wearable]\nkind = "wearable"\nalert_budget = 0.5')
    run("replay", rising_csv, "--db", db)

    assert run("replay", rising_csv, "--db", db, "--config", config, "--json")[:2] == (0, "")
    refused = run("replay", rising_csv, "--db", db, "--preset", "quick")

    assert refused.code != 0
    assert "pane was 1d, is 100" in refused.err
    assert run("reset", "--monitor", "wearable", "--yes", "--db", db).code == 0
    assert run("replay", rising_csv, "--db", db, "--preset", "quick").code == 0


def test_an_older_program_refuses_a_newer_database(db_url):
    with open_database(db_url, create=True) as database, database.write() as connection:
        connection.execute(sa.text(f"UPDATE {VERSION_TABLE} SET version_num = '9999'"))

    assert "Upgrade this one" in run("status", "--db", db_url).err


def test_a_new_sqlite_file_is_private_and_reading_creates_none(tmp_path):
    path = tmp_path / "a.db"

    assert run("status", "--db", path).code == 2
    assert not path.exists()
    open_database(str(path), create=True).close()
    assert stat.S_IMODE(path.stat().st_mode) == 0o600


def test_a_file_that_is_no_database_is_left_alone(rising_csv):
    before = rising_csv.read_bytes()

    refused = run("replay", rising_csv, "--db", rising_csv)

    assert (refused.code, Path(rising_csv).read_bytes()) == (2, before)


@pytest.mark.filterwarnings("ignore::pytest.PytestUnraisableExceptionWarning")
def test_an_unreachable_service_is_one_line_without_the_password(closed_port, tmp_path):
    no_database = run("init", "--db", f"postgresql://me:hunter2@127.0.0.1:{closed_port}/drift")
    no_broker = run("init", "--db", tmp_path / "a.db", "--broker", f"127.0.0.1:{closed_port}")

    gc.collect()  # kafka-python leaves the sockets of its failed attempts unclosed.

    for result in no_database, no_broker:
        (line,) = result.err.splitlines()
        assert result.code == 1
        assert f"127.0.0.1:{closed_port}" in line
        assert "hunter2" not in line


@pytest.mark.parametrize(
    "location",
    [
        "host=127.0.0.1 password=hunter2",
        "postgresql://user:my@hunter2@127.0.0.1/db",
        "postgresql://user:hunter2@127.0.0.1/db?no_such_option=1",
        "postgresql://user:hunter2@127.0.0.1/db?connect_timeout=soon",
    ],
)
def test_a_mistyped_location_is_refused_without_its_password(location, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    with pytest.raises(InputError) as refused:
        open_database(location, create=True)

    assert "hunter2" not in str(refused.value)
    assert list(tmp_path.iterdir()) == []
