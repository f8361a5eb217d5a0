"""The manual's commands and queries run as they are written, on the demo and on small files."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from driftward.store.database import open_database
from tests.support.commands import run
from tests.support.console import client_of, copy_of_the_demo
from tests.support.manual import PAGES, blocks, commands
from tests.support.workers import query

ALARM_ID = re.compile(r"\b[0-9a-f]{16}\b|ALARM_ID")
# These need Kafka, never end or take minutes. Each has tests of its own.
ELSEWHERE = {"send", "simulate", "worker", "serve", "demo", "backtest"}
QUERIES = [sql for page in PAGES for sql in blocks(page, "sql") if sql.startswith("SELECT")]


def quick_commands(page):
    return [call for call in commands(page, "driftward") if call[0] not in ELSEWHERE]


def write_examples():
    rng, count = np.random.default_rng(0), 400
    time = pd.date_range("2026-03-02", periods=count, freq="h")
    pulse = rng.normal(62, 4, count).round()
    label = np.arange(count) % 2
    cases = {"scan_id": np.arange(count), "score": 0.2 + 0.4 * label + 0.2 * rng.random(count)}
    patients = [f"p-{case % 10}" for case in range(count)]
    vitals = {"patient": np.arange(count) // 2, "pulse": pulse}
    fleet = {"device_id": "w-17", "time": time, "heart_rate": pulse}
    tables = {
        "export": {"Id": 17, "ActivityDate": time, "TotalSteps": pulse},
        "fleet": fleet | {"spo2": np.where(label, 97, None), "firmware": "a", "skin_tone": "V"},
        "scans": cases | {"clinic_id": "leeds", "time": time, "subject_id": patients},
        "reference": vitals,
        "current": vitals,
        "golden": cases | {"label": label},
        "candidate": cases,
    }
    for name, table in tables.items():
        pd.DataFrame(table).to_csv(f"{name}.csv", index=False)
    pd.DataFrame(vitals).to_parquet("current.parquet")


@pytest.fixture
def db(tmp_path_factory, monkeypatch):
    """The demo's database with the manual's own sources, in the working folder."""
    path = copy_of_the_demo(tmp_path_factory)
    monkeypatch.chdir(Path(path).parent)
    write_examples()
    for file in "fleet.csv", "scans.csv":
        assert run("replay", file).code == 0
    return path


def with_real_id(text, db):
    (incident,) = query(db, "SELECT alarm_id FROM open_alarms WHERE kind = 'cohort_drift'")
    return ALARM_ID.sub(incident["alarm_id"], text)


@pytest.mark.parametrize("page", list(filter(quick_commands, PAGES)), ids=lambda page: page.name)
def test_each_command_succeeds(page, db):
    calls = [[with_real_id(word, db) for word in call] for call in quick_commands(page)]
    for call in calls:
        result = run(*call, *(["--yes"] if call[0] == "erase" else []))
        assert result.code == 0, (call, result.err)


def test_each_request_of_the_api_page_succeeds(db):
    with open_database(db) as database:
        client = client_of(database)
        for address, *rest in commands("docs/api.md", "curl"):
            options = dict(zip(rest[::2], rest[1::2], strict=True))
            answer = client.request(
                "POST" if "-d" in options else "GET",
                f"http://{with_real_id(address, db)}",
                content=options.get("-d"),
                headers=[options["-H"].split(": ")] if "-H" in options else [],
            )
            assert answer.status_code == 200, answer.text
    assert query(db, "SELECT verdict FROM reviews") == [{"verdict": "right"}]


def test_each_query_finds_rows_on_sqlite(db):
    portable = [sql for sql in QUERIES if "time_bucket" not in sql]

    assert [sql for sql in portable if not query(db, with_real_id(sql, db))] == []


def test_each_query_runs_on_timescaledb(timescale_url, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_examples()
    assert run("replay", "fleet.csv", "--db", timescale_url).code == 0

    results = [query(timescale_url, sql) for sql in QUERIES]

    assert any(results)
