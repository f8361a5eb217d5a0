import pytest

from driftward.config.deployment import Config
from driftward.errors import InputError
from driftward.events.refusals import Reason
from driftward.kafka.connection import bootstrap_servers
from driftward.worker import publishing
from driftward.worker.shards import Rejected
from tests.support.workers import Deployment


def test_brokers_are_read_in_their_usual_spellings():
    config = Config(broker="a, kafka://b:1,PLAINTEXT://c.example:2, [::1]:3")

    assert bootstrap_servers(config) == ["a:9092", "b:1", "c.example:2", "[::1]:3"]


@pytest.mark.parametrize("broker", ["a:port", "a:99999", "a:1,", "SSL://a:1", "me:secret@a:1"])
def test_a_mistyped_broker_is_refused(broker):
    with pytest.raises(InputError, match="HOST:PORT"):
        bootstrap_servers(Config(broker=broker))


def test_a_reject_too_large_to_send_goes_without_its_payload(broker, tmp_path, monkeypatch):
    monkeypatch.setattr(publishing, "LARGEST_REJECT", 2_000)
    with Deployment(broker, str(tmp_path / "unused.db"), tmp_path) as deployment:
        deployment.topic("rejects")
        config = Config(broker=broker, topic_prefix=deployment.prefix)
        rejected = Rejected(("topic", 0), 7, None, b"x" * 5_000, Reason.BAD_JSON, "not JSON")

        publishing.Publisher(config).publish_rejects([rejected])

        (message,) = deployment.published("rejects")
    assert (message["offset"], message["payload"]) == (7, None)
