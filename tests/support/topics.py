"""A test's own view of the broker, through librdkafka: a client that the product does not use."""

from contextlib import closing, suppress

from confluent_kafka import OFFSET_BEGINNING, Consumer, KafkaError, KafkaException, TopicPartition
from confluent_kafka.admin import AdminClient, NewPartitions, NewTopic, OffsetSpec

from tests.support.processes import wait_for


class Topics:
    def __init__(self, client_settings):
        self._settings = client_settings
        self._admin = AdminClient(client_settings)

    def names(self, prefix):
        return [name for name in self._metadata() if name.startswith(prefix)]

    def create(self, topic, partitions):
        _results(self._admin.create_topics([NewTopic(topic, partitions)]))
        wait_for(lambda: self.ends(topic), f"topic {topic}")

    def grow(self, topic, partitions):
        _results(self._admin.create_partitions([NewPartitions(topic, partitions)]))
        wait_for(lambda: len(self.ends(topic)) == partitions, "the new partitions")

    def delete(self, *topics):
        if topics:
            _results(self._admin.delete_topics(list(topics)))
            wait_for(lambda: not set(topics) & set(self._metadata()), "the topics to go")

    def expire(self, topic):
        """Drop every message, as retention would."""
        ends = [TopicPartition(topic, *end) for end in self.ends(topic).items()]
        _results(self._admin.delete_records(ends))

    def ends(self, topic):
        """For each partition, the offset that its next message will get."""
        wanted = {TopicPartition(topic, n): OffsetSpec.latest() for n in self._partitions(topic)}

        def ask():
            with suppress(KafkaException):  # A new partition has no leader for a moment.
                return _results(self._admin.list_offsets(wanted))

        found = wait_for(ask, f"the leaders of {topic}") if wanted else {}
        return {place.partition: end.offset for place, end in found.items()}

    def members(self, group):
        """How many consumers the group has, or 0 while it rebalances or its broker starts."""
        admin = AdminClient(self._settings)  # An old one never finds a restarted coordinator.
        try:
            described = admin.describe_consumer_groups([group], request_timeout=2)[group].result()
        except KafkaException:
            return 0
        return len(described.members) if described.state.name == "STABLE" else 0

    def consumer(self, topic, **settings):
        consumer = Consumer(
            {**self._settings, "group.id": f"{topic}-reader", "enable.auto.commit": False}
            | settings
        )
        consumer.assign(
            [TopicPartition(topic, n, OFFSET_BEGINNING) for n in self._partitions(topic)]
        )
        return closing(consumer)

    def read(self, topic):
        """Every value that the topic holds now."""
        values, unread = [], set(self._partitions(topic))
        settings = {"enable.partition.eof": True, "fetch.wait.max.ms": 20}
        with self.consumer(topic, **settings) as consumer:
            while unread:
                message = consumer.poll(60)
                if message.error():
                    assert message.error().code() == KafkaError._PARTITION_EOF, message.error()
                    unread.discard(message.partition())
                else:
                    values.append(message.value())
        return values

    def _metadata(self):
        return self._admin.list_topics(timeout=60).topics

    def _partitions(self, topic):
        found = self._metadata().get(topic)
        return list(found.partitions) if found else []


def _results(futures):
    return {key: future.result() for key, future in futures.items()}
