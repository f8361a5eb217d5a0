import gc
import threading
import warnings

import pytest
from kafka import KafkaAdminClient, KafkaConsumer, KafkaProducer

from driftward.config.deployment import Config
from driftward.errors import UnreachableError
from driftward.kafka.connection import connect
from infra.servers.server import HOST, free_port


@pytest.mark.parametrize("kind", [KafkaAdminClient, KafkaConsumer, KafkaProducer])
def test_a_failed_attempt_leaves_no_thread_or_socket_behind(kind):
    gc.collect()
    before = set(threading.enumerate())
    with warnings.catch_warnings(record=True, action="always", category=ResourceWarning) as leaks:
        with pytest.raises(UnreachableError):
            connect(kind, Config(broker=f"{HOST}:{free_port()}"), bootstrap_timeout_ms=50)
        gc.collect()
    assert set(threading.enumerate()) <= before
    assert [str(each.message) for each in leaks] == []
