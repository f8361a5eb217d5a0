"""The dashboard and the alert rules, set against a running worker and its database."""

import json
import re
import secrets
import sys
from pathlib import Path

import psycopg
import pytest

from infra.servers import Timescale
from infra.servers.cache import run
from infra.servers.timescale import POSTGRES
from tests.production.traffic import SMALL, Outcome, send_everything
from tests.support.servers import QUICK_POSTGRES, changed_url, execute, skipping_if_unavailable
from tests.support.workers import Deployment, Worker, query

INFRA = Path(__file__).resolve().parents[2] / "infra"
DASHBOARD = (INFRA / "grafana/provisioning/dashboards/driftward.json").read_text()
PASSWORD = secrets.token_hex(16)


@pytest.fixture(scope="module")
def timescale():
    """A server of its own, since roles belong to the whole server."""
    with skipping_if_unavailable(), Timescale.temporary(QUICK_POSTGRES) as timescale:
        psql = [POSTGRES.program("psql"), "--set=ON_ERROR_STOP=1", timescale.url()]
        run("env", f"GRAFANA_DB_PASSWORD={PASSWORD}", *psql, "--file", INFRA / "grafana/login.sql")
        yield timescale


@pytest.fixture(scope="module")
def worker(broker, timescale, monitors, tmp_path_factory):
    folder = tmp_path_factory.mktemp("observed")
    with Deployment(broker, timescale.url(), folder, toml=monitors) as deployment:
        send_everything(deployment, SMALL)
        deployment.send([(b"w-0", b"not JSON")])
        worker = deployment.start_worker()
        Outcome.of(deployment, SMALL)
        yield worker


@pytest.fixture
def as_grafana(timescale, worker):
    return changed_url(timescale.url(), username="grafana", password=PASSWORD)


def expand_macros(sql):
    sql = re.sub(
        r"\$__timeFilter\((\w+)\)",
        r"\1 BETWEEN '2026-01-01T00:00:00Z' AND '2027-01-01T00:00:00Z'",
        sql,
    )
    return sql.replace("${monitor:sqlstring}", "'wearable','scan'")


def test_every_query_of_the_dashboard_finds_rows_as_grafanas_login(as_grafana):
    dashboard = json.loads(DASHBOARD)
    targets = [target for panel in dashboard["panels"] for target in panel["targets"]]
    queries = [target["rawSql"] for target in targets if "rawSql" in target]
    queries += [variable["query"] for variable in dashboard["templating"]["list"]]
    assert [sql for sql in queries if not query(as_grafana, expand_macros(sql))] == []


@pytest.mark.parametrize(
    "sql", ["DELETE FROM weekly_drift", "SELECT * FROM source_state", "SELECT * FROM parked"]
)
def test_the_reader_can_neither_write_nor_see_readings(as_grafana, sql):
    with pytest.raises(psycopg.errors.InsufficientPrivilege):
        execute(as_grafana, sql)


def test_the_worker_exports_every_metric_that_a_rule_or_panel_uses(worker):
    used = re.findall(r"driftward_\w+", DASHBOARD + (INFRA / "prometheus/alerts.yml").read_text())
    exported = re.findall(r"driftward_\w+", worker.get("/metrics").text)
    assert set(used) - set(exported) == set()


def test_a_database_outage_ends_readiness_but_not_liveness(timescale, worker):
    timescale.stop()
    try:
        worker.wait_for(lambda: worker.status("/readyz") == 503, "readiness to end")
        assert worker.status("/healthz") == 200
    finally:
        timescale.start()
    worker.wait_until_ready()
    assert timescale.password not in worker.log


# The real worker, but its consumer hands nothing over, and two minutes are cut to five seconds.
STALLING_WORKER = """
from driftward.cli.main import main
from driftward.worker import health, rounds
rounds.Rounds.take = lambda self, batch: None
health.SECONDS_UNTIL_STALLED = 5
main()
"""


def test_a_consumer_that_stalls_without_an_error_fails_its_health_check(deployment):
    worker = deployment.start(sys.executable, "-c", STALLING_WORKER, "worker", kind=Worker)
    worker.wait_until_ready()
    deployment.send(SMALL.singles([0]))
    worker.wait_for(lambda: worker.status("/healthz") == 503, "the health check to fail")
