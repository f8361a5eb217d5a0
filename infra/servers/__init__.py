"""Real Apache Kafka and TimescaleDB on loopback, without Docker and without a system install."""

from infra.servers.cache import UnavailableError
from infra.servers.kafka import Kafka
from infra.servers.timescale import Timescale

__all__ = ["Kafka", "Timescale", "UnavailableError"]
