import pytest

from driftward.store.database import open_database


@pytest.fixture
def database(db_url):
    """Each store in turn."""
    with open_database(db_url, create=True) as opened:
        yield opened


@pytest.fixture
def sqlite(tmp_path):
    """For rules that do not depend on the store."""
    with open_database(str(tmp_path / "fleet.db"), create=True) as opened:
        yield opened
