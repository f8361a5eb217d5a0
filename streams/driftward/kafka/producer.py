"""Messages onto the topics, keyed by source, with nothing counted as sent until it is stored."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import Any, NamedTuple, Self

from kafka import KafkaProducer
from kafka.errors import KafkaError, MessageSizeTooLargeError
from kafka.partitioner import Partitioner, murmur2

from driftward import limits
from driftward.config.deployment import Config
from driftward.errors import InputError, UnreachableError
from driftward.events.encoding import encode_rows
from driftward.events.labels import encode_label
from driftward.events.rows import Rows
from driftward.kafka.connection import connect
from driftward.kafka.topics import ensure_topics
from driftward.records.cases import Label

_BYTES_IN_FLIGHT = 16 * 2**20  # kafka-python would buffer without limit
_BYTES_A_RECEIPT = 1_000
_PATIENCE_MS = 20_000


class Message(NamedTuple):
    topic: str
    source_id: str
    payload: bytes


class Delivery:
    """Messages on their way, for one thread to wait on."""

    def __init__(self, producer: Any, broker: str) -> None:
        self._producer, self._broker = producer, broker
        self._receipts: list[Any] = []
        self._bytes = self.sent = 0

    def send(self, messages: Iterable[Message]) -> None:
        with self._explaining():
            for topic, source_id, payload in messages:
                self._receipts.append(self._producer.send(topic, payload, key=source_id.encode()))
                self.sent += 1
                self._bytes += len(payload) + _BYTES_A_RECEIPT
                if self._bytes > _BYTES_IN_FLIGHT:
                    self.wait()

    def wait(self) -> None:
        receipts, self._receipts, self._bytes = self._receipts, [], 0
        with self._explaining():
            for receipt in receipts:
                if not receipt.succeeded():
                    receipt.get(timeout=2 * _PATIENCE_MS / 1_000)

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        try:
            yield
        except MessageSizeTooLargeError:
            raise InputError("A message is larger than its topic's max.message.bytes.") from None
        except KafkaError as error:
            raise UnreachableError(
                f"Kafka at {self._broker} did not acknowledge every message ({error}). "
                "Send them again: a repeated event counts once."
            ) from None


class CachingPartitioner(Partitioner):  # type: ignore[misc]
    """Kafka's usual choice of partition, without hashing a source's key afresh in Python."""

    def partition(self, topic: str, key: bytes, *rest: Any) -> int:
        cluster = rest[-1]
        return _hash(key) % len(cluster.partitions_for_topic(topic))


@lru_cache(2**16)
def _hash(key: bytes) -> int:
    return int(murmur2(key)) & 0x7FFFFFFF


class Publisher:
    """One connection, which threads may share."""

    def __init__(self, config: Config, linger_ms: int = 2) -> None:
        self.config = config
        # Left to the broker, a missing topic would be created with one partition.
        ensure_topics(config)
        self._producer = connect(
            KafkaProducer,
            config,
            acks="all",
            enable_idempotence=True,
            allow_auto_create_topics=False,
            batch_size=256 * 2**10,
            linger_ms=linger_ms,
            partitioner=CachingPartitioner(),
            max_request_size=limits.MESSAGE_BYTES + 2**16,
            max_block_ms=_PATIENCE_MS,
            request_timeout_ms=_PATIENCE_MS // 2,
            delivery_timeout_ms=_PATIENCE_MS,
            metrics_enabled=False,
        )

    def delivery(self) -> Delivery:
        return Delivery(self._producer, self.config.broker)

    def publish(self, messages: Iterable[Message]) -> int:
        """Return their number once every message is acknowledged, or raise."""
        delivery = self.delivery()
        delivery.send(messages)
        delivery.wait()
        return delivery.sent

    def publish_rows(self, chunks: Iterable[tuple[str, str, Rows]]) -> None:
        """Each chunk is a monitor, a source and its events."""
        config = self.config
        self.publish(
            Message(config.topic_of(monitor), source_id, payload)
            for monitor, source_id, rows in chunks
            for payload in encode_rows(config.monitors[monitor].kind, source_id, rows)
        )

    def publish_labels(self, labels: Iterable[Label]) -> int:
        topic = self.config.labels_topic
        return self.publish(
            Message(topic, label.source_id, encode_label(label)) for label in labels
        )

    def close(self) -> None:
        self._producer.close(timeout=1)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
