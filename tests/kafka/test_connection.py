import threading

import pytest
from kafka import KafkaAdminClient, KafkaConsumer, KafkaProducer

from driftward.config.deployment import Config
from driftward.errors import UnreachableError
from driftward.kafka.connection import connect
from infra.servers.server import HOST, free_port


@pytest.mark.parametrize("kind", [KafkaAdminClient, KafkaConsumer, KafkaProducer])
def test_a_failed_attempt_leaves_no_thread_behind(kind):
    before = set(threading.enumerate())
    with pytest.raises(UnreachableError):
        connect(kind, Config(broker=f"{HOST}:{free_port()}"), bootstrap_timeout_ms=50)
    assert set(threading.enumerate()) <= before
