import pytest

from driftward.store.database import open_database
from tests.support.console import client_of, copy_of_the_demo


@pytest.fixture
def demo_database(tmp_path_factory):
    with open_database(copy_of_the_demo(tmp_path_factory)) as database:
        yield database


@pytest.fixture
def demo(demo_database):
    return client_of(demo_database)
