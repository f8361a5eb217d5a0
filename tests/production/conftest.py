import pytest

from tests.production import traffic
from tests.support.servers import fresh_database
from tests.support.workers import Deployment


@pytest.fixture(scope="session")
def monitors(tmp_path_factory):
    return traffic.scan_monitor(tmp_path_factory.mktemp("reference"))


@pytest.fixture(scope="session")
def undisturbed(broker, postgres, monitors, tmp_path_factory):
    """What one worker, left in peace, makes of the small load."""
    folder = tmp_path_factory.mktemp("undisturbed")
    with fresh_database(postgres) as db, Deployment(broker, db, folder, toml=monitors) as calm:
        return traffic.undisturbed(calm, traffic.SMALL)


@pytest.fixture
def deployment(broker, timescale_url, monitors, tmp_path):
    with Deployment(broker, timescale_url, tmp_path, toml=monitors) as deployment:
        yield deployment
