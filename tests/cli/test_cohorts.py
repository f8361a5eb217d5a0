"""Cohort rates in SQL and from the command, and an incident from a replayed file."""

import csv
import json

import pytest

from driftward.simulate.wearables import Fleet, Injection
from driftward.store.database import open_database
from driftward.times import to_datetime
from tests.support.commands import run
from tests.support.fleets import Verdicts
from tests.support.workers import query


def write_fleet(path, fleet):
    with path.open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["device_id", "time", "heart_rate", "steps", "firmware", "skin_tone"])
        for device in fleet:
            rows = device.rows
            readings = rows.time.tolist(), rows.feature("heart_rate"), rows.feature("steps")
            for time, *values in zip(*readings, strict=True):
                writer.writerow([device.id, to_datetime(time), *values, *device.cohort.values()])


def test_a_fault_of_one_skin_tone_is_reported_for_that_cohort_alone(tmp_path):
    fault = Injection("offset", day=16.3, cohort={"skin_tone": "V"})
    write_fleet(tmp_path / "fleet.csv", Fleet(48, 26, every=30, seed=1, faults=(fault,)))
    db, roles = ["--db", tmp_path / "fleet.db"], ["--cohort", "firmware", "--cohort", "skin_tone"]

    replayed = run("replay", tmp_path / "fleet.csv", *db, *roles, "--json")

    messages = map(json.loads, replayed.out.splitlines())
    (message,) = [each for each in messages if each["kind"] == "cohort_drift"]
    assert message["cohort"] == {"skin_tone": "V"}
    (incident,) = json.loads(run("cohorts", *db, "--json").out)["incidents"]
    assert incident["alarm_id"] == message["alarm_id"]
    assert incident["devices"] >= 8  # of 10
    assert f"Incident [{message['alarm_id']}], raised" in run("cohorts", *db).out
    assert run("replay", tmp_path / "fleet.csv", *db, *roles, "--json").out == ""


def judged(db):
    sites = ["leeds"] * 20 + ["\x1b[2Jyork"] * 4
    cohorts = {f"w-{i}": {"site": site, "serial": f"s{i}"} for i, site in enumerate(sites)}
    cohorts |= {f"x-{i}": {"serial": f"x{i}"} for i in range(40)}
    with open_database(db, create=True) as database:
        fleet = Verdicts(database, cohorts).strike(["w-0", "w-23"], day=8)
        fleet.strike(["w-1"], day=8, rule="silence").advance(13).judge()
    return db


def test_rates_are_in_sql_with_small_cohorts_suppressed_and_identifiers_left_out(db_url):
    sql = "SELECT * FROM weekly_cohorts WHERE week = '2026-01-12' ORDER BY suppressed"
    leeds, york = query(judged(db_url), sql)
    assert (leeds["value"], leeds["devices"], leeds["alarmed"]) == ("leeds", 20, 1)
    interval = [leeds[f"alarm_{part}"] for part in ("rate", "low", "high")]
    assert interval == pytest.approx([0.05, 0.00888, 0.23613], abs=1e-5)
    assert york["suppressed"]
    shown = {column for column, value in york.items() if value is not None}
    assert shown == {"week", "monitor", "source_id", "field", "value", "suppressed"}


def test_the_command_shows_the_latest_weeks_as_plain_text(db_url):
    out = run("cohorts", "--db", judged(db_url), "--weeks", 1, "--field", "site").out
    assert "5.0% (0.9%-23.6%)" in out
    assert "suppressed" in out
    assert "2026-01-05" not in out
    assert "\x1b" not in out
    assert out.endswith("No incidents.\n")


def test_an_unknown_field_is_refused_with_the_known_ones(tmp_path):
    result = run("cohorts", "--db", judged(str(tmp_path / "fleet.db")), "--field", "sight")
    assert result.code == 2
    assert "Try: site." in result.err


def test_without_cohorts_it_says_how_to_get_them(tmp_path):
    open_database(str(tmp_path / "empty.db"), create=True).close()
    assert "replay --cohort COLUMN" in run("cohorts", "--db", tmp_path / "empty.db").out
