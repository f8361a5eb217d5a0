from datetime import UTC, datetime, timedelta

import pytest
import sqlalchemy as sa

from driftward.config.deployment import Config
from driftward.records.alarms import Alarm, AlarmEvent
from driftward.records.cases import Label, Scan
from driftward.records.governance import DriftScore
from driftward.records.reviews import Review
from driftward.reports.gathering import gather_incident
from driftward.store import reviews, rows
from driftward.store.database import open_database
from driftward.store.retention import apply_retention
from driftward.times import to_micros
from driftward.worker.jobs import database_jobs
from tests.support.alarms import make_live, raise_alarm, stored
from tests.support.commands import run

NOW = datetime(2028, 1, 3, tzinfo=UTC)  # a Monday
WEEK = timedelta(weeks=1)
KEEP = 20 * WEEK


def fill(database, now=NOW):
    with database.write() as connection:
        for age in range(40):
            time = now - age * WEEK
            score = DriftScore(time.date(), "scan", "leeds", 0, "none", "none", 1, 1, [], False)
            scan = Scan(time, "scan", "leeds", str(age), 0.5, None, None, None, {})
            rows.write(connection, [score, scan, Label("scan", "leeds", str(age), "", time, 1)])


def resolve(database, alarm):
    with database.write() as connection:
        reviews.resolve(connection, alarm.alarm_id, by="Ada", reason="Mended")


def chunks(database):
    with database.read() as connection:
        return connection.scalar(sa.text("SELECT count(*) FROM show_chunks('scans')"))


@pytest.mark.parametrize("store", ["sqlite", pytest.param("plain", marks=pytest.mark.servers)])
def test_plain_tables_keep_exactly_the_period(store, request, tmp_path):
    url = request.getfixturevalue("plain_postgres_url") if store == "plain" else tmp_path / "d.db"
    with open_database(str(url), create=True) as database:
        fill(database)
        apply_retention(database, KEEP, NOW + timedelta(days=3))
        counts = [len(stored(database, record)) for record in (Scan, Label, DriftScore)]
    assert counts == [20, 20, 21]  # Part of the oldest week still lies within the period.


def test_hypertables_lose_whole_chunks_and_a_busy_one_waits(timescale_url):
    with open_database(timescale_url, create=True) as database:
        fill(database)
        before = chunks(database)
        with database.read() as analyst:
            analyst.execute(rows.select(Scan)).all()
            assert apply_retention(database, KEEP, NOW) == ["scans"]
        assert apply_retention(database, KEEP, NOW) == []
        assert (before, chunks(database)) == (4, 2)
        for record in Scan, DriftScore:
            assert len(stored(database, record)) == 21
        assert {str(age) for age in range(21)} <= {s.scan_id for s in stored(database, Scan)}


def test_an_old_alarm_goes_only_once_it_has_ended_and_been_sent(db_url):
    with open_database(db_url, create=True) as database:
        still_open = raise_alarm(database, "open")
        resolve(database, raise_alarm(database, "ended"))
        resolve(database, raise_alarm(database, "recent", time=to_micros(NOW - WEEK)))
        resolve(database, raise_alarm(make_live(database), "unsent"))
        apply_retention(database, KEEP, NOW)
        for record in Alarm, AlarmEvent:
            assert {r.source_id for r in stored(database, record)} == {"open", "recent", "unsent"}
        assert {review.source_id for review in stored(database, Review)} == {"recent", "unsent"}
        with database.read() as connection:
            assert len(gather_incident(connection, still_open.alarm_id).timeline) == 1


def test_retention_is_off_until_a_sane_period_is_configured(tmp_path):
    db, config = tmp_path / "d.db", tmp_path / "c.toml"
    with open_database(str(db), create=True) as database:
        fill(database, datetime.now(UTC))
        assert "retention" not in [job.name for job in database_jobs(database, Config())]
        assert "Retention is off" in run("prune", "--yes", "--db", db).err
        config.write_text('retention.keep = "24m"')
        assert "`m` is minutes" in run("prune", "--yes", "--db", db, "--config", config).err
        assert len(stored(database, Scan)) == 40
        config.write_text('retention.keep = "8w"')
        assert run("prune", "--yes", "--db", db, "--config", config).code == 0
        assert len(stored(database, Scan)) == 8
