"""Making the topics, the tables and the monitors ready: `init`, and the start of each worker."""

from typing import Any

from driftward.config.deployment import Config
from driftward.drivers.startup import start_monitor
from driftward.kafka.connection import reaching
from driftward.kafka.topics import PartitionFacts, describe, input_topics
from driftward.monitors.judge import Monitor
from driftward.store.database import Database
from driftward.worker import continuity


def start_monitors(database: Database, config: Config) -> list[Monitor]:
    return [start_monitor(database, name, each) for name, each in config.monitors.items()]


def survey_topics(database: Database, config: Config, admin: Any) -> list[PartitionFacts]:
    """Note new partitions, and refuse to go on where Kafka has lost what the offsets point to."""
    with database.read() as connection:
        stored = continuity.stored_offsets(connection)
    with reaching(config):
        partitions = describe(admin, input_topics(config))
    continuity.check(stored, partitions)
    if new := [facts for facts in partitions if facts[:2] not in stored]:
        with database.write() as connection:
            continuity.add_new_partitions(connection, new)
    return partitions
