import contextlib
import dataclasses
import re
import shlex
import sqlite3
from functools import partial
from pathlib import Path

import pytest

from driftward.drivers import demo as driver
from driftward.simulate import demo as cast
from tests.support.commands import run
from tests.support.console import demo_run
from tests.support.workers import dump_tables, query


@pytest.fixture
def whole(tmp_path_factory, monkeypatch):
    folder, result = demo_run(tmp_path_factory.getbasetemp())
    monkeypatch.chdir(folder)
    assert result.code == 0, result.err
    return result.out


@pytest.fixture
def brief(tmp_path, monkeypatch):
    """A smaller cast in an empty folder, for tests of where the demo writes."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(cast, "FLEET", dataclasses.replace(cast.FLEET, devices=1, days=10))
    monkeypatch.setattr(driver, "simulate_clinics", partial(driver.simulate_clinics, weeks=2))


def kinds_of(source_id):
    sql = f"SELECT kind FROM open_alarms WHERE source_id = '{source_id}'"
    return {row["kind"] for row in query("driftward.db", sql)}


def replay_own_data(*flags):
    rows = (f"mine,2026-03-02T08:{minute:02}:00Z,60\n" for minute in range(10))
    Path("own.csv").write_text("device_id,time,heart_rate\n" + "".join(rows))
    result = run("replay", "own.csv", *flags)
    assert result.code == 0, result.err


def test_each_story_gets_its_alarm_and_the_runner_gets_none(whole):
    assert "simulated" in whole.splitlines()[0]
    assert "acute_change" in kinds_of("w-0000")
    assert "physiological_drift" in kinds_of("w-0001")
    assert "sensor_drift" in kinds_of("w-0002")
    assert re.search(r"w-0003: a run every evening.*\n +No alarm\.", whole)
    assert kinds_of("cohort:firmware=4.2") == {"cohort_drift"}
    assert "input_drift" in kinds_of("ivy-gate")
    assert kinds_of("juniper-sands") == {"harm"}
    assert not kinds_of("alder-bay") | kinds_of("birch-cross")


def test_the_suggested_sql_finds_rows(whole):
    statements = re.findall(r"SELECT .*;", whole)
    assert len(statements) == 3
    assert all(query("driftward.db", statement) for statement in statements)


def test_the_suggested_commands_work_with_their_flag_and_without(whole):
    suggested = re.findall(r"driftward'? ((?:alarms|status|report) .*--db \S+)", whole)
    assert len(suggested) == 3
    for command in map(shlex.split, suggested):
        named, bare = run(*command), run(*command[:-2])
        assert (named.code, bare.code) == (0, 0), named.err + bare.err
        assert "demo-clinics" in bare.out


@pytest.mark.usefixtures("brief")
def test_a_second_run_starts_afresh_and_ends_alike(db_url):
    first = run("demo", "--db", db_url)
    tables = dump_tables(db_url)
    alarm_id = tables["alarms"][0]["alarm_id"]
    assert run("ack", alarm_id, "--by", "me", "--db", db_url).code == 0
    assert run("demo", "--db", db_url) == first
    assert dump_tables(db_url) == tables
    assert not query(db_url, "SELECT * FROM reviews")


@pytest.mark.usefixtures("brief")
def test_own_data_can_follow_the_demo_and_then_is_left_alone():
    assert run("demo").code == 0
    replay_own_data("--preset", "quick")
    before = dump_tables("driftward.db")
    again = run("demo")
    assert "status --db driftward-demo.db" in again.out
    assert dump_tables("driftward.db") == before
    refused = run("demo", "--db", "driftward.db")
    assert (refused.code, refused.out) == (2, "")
    assert "holds other data" in refused.err
    assert dump_tables("driftward.db") == before


@pytest.mark.usefixtures("brief")
@pytest.mark.parametrize(
    ("live", "used"), [("live.db", "driftward.db"), ("./driftward.db", "driftward-demo.db")]
)
def test_the_live_database_is_never_written(live, used):
    Path(".env").write_text(f"DRIFTWARD_DB={live}\n")
    assert f"status --db {used}" in run("demo").out
    assert not Path(live).exists()


@pytest.mark.usefixtures("brief")
def test_files_of_other_programs_are_refused_unchanged():
    with contextlib.closing(sqlite3.connect("other.db")) as other:
        other.execute("CREATE TABLE patients (name)")
    Path("notes.txt").write_text("not a database, though long enough to be taken for one" * 9)
    for name in "other.db", "notes.txt":
        before = Path(name).read_bytes()
        assert run("demo", "--db", name).code == 2
        assert Path(name).read_bytes() == before
