import pytest

from tests.production import chaos, traffic
from tests.support.servers import skipping_if_unavailable


@pytest.mark.servers
def test_one_fault_of_each_kind_changes_no_result(tmp_path):
    with skipping_if_unavailable():
        chaos.run(traffic.SMALL, rounds=1, seed=0, folder=tmp_path)
