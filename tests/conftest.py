"""Fixtures for the whole suite: real servers, fresh databases and a clean environment."""

import contextlib
import os
from pathlib import Path
from unittest import mock

import pytest

from driftward.store.database import open_database
from tests.support import servers

REAL_DATA = Path(__file__).resolve().parents[2] / "shared" / "data"


def pytest_configure():
    for name in list(os.environ):
        if name.startswith("DRIFTWARD_") and not name.startswith("DRIFTWARD_TEST_"):
            del os.environ[name]


@pytest.hookimpl(tryfirst=True)  # before `-m` selects
def pytest_collection_modifyitems(items):
    for item in items:
        if {"broker", "postgres"} & set(item.fixturenames):
            item.add_marker(pytest.mark.servers)


@pytest.hookimpl(trylast=True)
def pytest_terminal_summary(terminalreporter):
    reasons = [report.longrepr[-1] for report in terminalreporter.stats.get("skipped", [])]
    missing = [reason for reason in reasons if servers.UNAVAILABLE in reason]
    if missing:
        title = f"{len(missing)} TESTS THAT NEED REAL SERVERS DID NOT RUN"
        terminalreporter.write_sep("!", title, red=True, bold=True)
        for reason in sorted(set(missing)):
            terminalreporter.write_line(reason.partition(servers.UNAVAILABLE)[2].strip(), red=True)


@pytest.fixture(scope="session", autouse=True)
def _away_from_the_checkout(tmp_path_factory):
    """Commands read `.env` in the current folder, and the developer's names live servers."""
    with contextlib.chdir(tmp_path_factory.mktemp("cwd")):
        yield


@pytest.fixture(autouse=True)
def _restored_environment():
    with mock.patch.dict(os.environ):
        yield


@pytest.fixture(scope="session")
def broker():
    """`host:port` of a Kafka that other tests share: keep apart with `topic_prefix`."""
    with servers.skipping_if_unavailable(), servers.any_broker() as address:
        yield address


@pytest.fixture(scope="session")
def postgres():
    """A superuser's URL for a PostgreSQL that has TimescaleDB."""
    with servers.skipping_if_unavailable(), servers.any_postgres(servers.QUICK_POSTGRES) as url:
        yield url


@pytest.fixture
def timescale_url(postgres):
    with servers.fresh_database(postgres) as url:
        yield url


@pytest.fixture
def plain_postgres_url(postgres):
    with servers.plain_database(postgres) as url:
        yield url


@pytest.fixture(params=["sqlite", pytest.param("timescale", marks=pytest.mark.servers)])
def db_url(request, tmp_path):
    """A value for `--db`: the test runs once on each store."""
    if request.param == "sqlite":
        return str(tmp_path / "driftward.db")
    return request.getfixturevalue("timescale_url")


@pytest.fixture
def database(db_url):
    """Each store in turn, open and migrated."""
    with open_database(db_url, create=True) as opened:
        yield opened


@pytest.fixture
def sqlite(tmp_path):
    """Like `database`, for rules that do not depend on the store."""
    with open_database(str(tmp_path / "embedded.db"), create=True) as opened:
        yield opened


@pytest.fixture(scope="session")
def real_data():
    """The folder of public data sets, which their terms keep out of the repository."""
    if not REAL_DATA.is_dir():
        pytest.skip(f"the public data sets are not in {REAL_DATA}")
    return REAL_DATA
