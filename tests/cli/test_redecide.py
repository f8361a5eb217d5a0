import json
from datetime import date

import pytest

from driftward.records.clinic import WeeklyEvidence
from driftward.simulate.clinics import SITES, simulate_clinics
from driftward.store import rows
from driftward.store.database import open_database
from tests.support.clinics import write_network
from tests.support.commands import run
from tests.support.workers import query

WEEKS = "SELECT * FROM weekly_performance ORDER BY source_id, week"


@pytest.fixture(scope="module")
def replay(tmp_path_factory):
    folder = tmp_path_factory.mktemp("clinics")
    toml = write_network(simulate_clinics(sites=SITES[-2:], weeks=13, features=False), folder)

    def into(db, costs=""):
        (folder / "c.toml").write_text(toml + costs)
        files = folder / "scans.csv", folder / "grades.csv"
        assert run("replay", *files, "--config", folder / "c.toml", "--db", db).code == 0
        return db

    return into


def test_a_changed_cost_gives_the_rows_of_a_run_with_that_cost(replay, db_url, tmp_path):
    before = query(replay(db_url), WEEKS)
    assert "0 of 26 decisions change" in run("redecide", "--db", db_url).out

    what_if = run("redecide", "--db", db_url, "--miss-cost", 500)
    assert "pull -> warn" in what_if.out
    assert "pull -> cannot_verify" in what_if.out
    assert query(db_url, WEEKS) == before

    saved = run("redecide", "--db", db_url, "--miss-cost", 500, "--save", "--json")
    fresh = query(replay(str(tmp_path / "fresh.db"), "costs.miss = 500"), WEEKS)
    decided = [(week["decision"], week["harm"], week["belief"]) for week in fresh]
    assert [(w["decision"], w["harm"], w["belief"]) for w in query(db_url, WEEKS)] == decided
    assert [week["after"]["harm"] for week in json.loads(saved.out)] == [w["harm"] for w in fresh]


def test_a_week_that_has_outlived_its_evidence_is_passed_over(replay, tmp_path):
    """Retention leaves such weeks when it finds their table busy."""
    db = replay(str(tmp_path / "d.db"))
    with open_database(db) as database, database.write() as connection:
        rows.delete(connection, WeeklyEvidence, week=date(2026, 1, 5))

    assert "0 of 24 decisions change" in run("redecide", "--db", db).out


def test_an_unknown_clinic_is_an_error(replay, tmp_path):
    code, _, err = run("redecide", "--db", replay(str(tmp_path / "d.db")), "--source", "nowhere")
    assert code == 2
    assert "No week" in err
