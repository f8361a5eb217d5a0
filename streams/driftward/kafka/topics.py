"""Creating the topics, and asking the broker how they stand."""

from collections.abc import Collection, Iterator
from contextlib import closing, contextmanager, suppress
from typing import Any, NamedTuple

from kafka import KafkaAdminClient, TopicPartition
from kafka.admin import OffsetSpec
from kafka.errors import TopicAlreadyExistsError

from driftward import limits
from driftward.config.deployment import Config
from driftward.errors import InputError
from driftward.kafka.connection import connect, reaching

# A reject holds a whole message as a JSON text, in which one byte may take six.
LARGEST_REJECT = 7 * limits.MESSAGE_BYTES
_FRAMING_BYTES = 65_536


class PartitionFacts(NamedTuple):
    topic: str
    partition: int
    topic_id: str | None
    first_offset: int
    end_offset: int


def input_topics(config: Config) -> list[str]:
    return [*map(config.topic_of, config.monitors), config.labels_topic]


@contextmanager
def admin_client(config: Config) -> Iterator[Any]:
    with closing(connect(KafkaAdminClient, config, request_timeout_ms=10_000)) as admin:
        yield admin


def ensure_topics(config: Config) -> list[str]:
    """Create those of our own that are missing, and say which. One named by `topic` must exist."""
    named = {settings.topic for settings in config.monitors.values() if settings.topic}
    inputs = {
        "num_partitions": config.kafka.partitions,
        "configs": {"max.message.bytes": str(limits.MESSAGE_BYTES + _FRAMING_BYTES)},
    }
    wanted: dict[str, dict[str, Any]] = dict.fromkeys(input_topics(config), inputs)
    wanted[config.alarms_topic] = {"num_partitions": 1}
    wanted[config.rejects_topic] = {
        "num_partitions": 1,
        "configs": {"max.message.bytes": str(LARGEST_REJECT)},
    }
    with admin_client(config) as admin, reaching(config):
        missing = sorted(wanted.keys() - set(admin.list_topics()))
        if absent := named.intersection(missing):
            raise InputError(
                f"Topic {min(absent)!r} does not exist on {config.broker}. A topic that the "
                "configuration names is never created: create it, or correct its name."
            )
        replication = {"replication_factor": config.kafka.replication or -1}
        for topic in missing:
            with suppress(TopicAlreadyExistsError):  # Another worker is starting too.
                admin.create_topics({topic: wanted[topic] | replication})
        if missing:
            admin.wait_for_topics(missing)
    return missing


def describe(admin: Any, topics: Collection[str]) -> list[PartitionFacts]:
    ids = {
        TopicPartition(topic["name"], partition["partition_index"]): topic.get("topic_id")
        for topic in admin.describe_topics(list(topics))
        for partition in topic["partitions"]
    }
    first, end = (
        admin.list_partition_offsets(dict.fromkeys(ids, spec), isolation_level=1)  # committed
        for spec in (OffsetSpec.EARLIEST, OffsetSpec.LATEST)
    )
    return [
        PartitionFacts(at.topic, at.partition, id_ and str(id_), first[at].offset, end[at].offset)
        for at, id_ in ids.items()
    ]
