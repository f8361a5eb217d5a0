"""The alarm topic, read with its repeats dropped."""

import logging
import time
from collections import OrderedDict
from collections.abc import Generator
from contextlib import closing, suppress
from typing import Any

import msgspec
from kafka import KafkaConsumer
from kafka.errors import CommitFailedError

from driftward.config.deployment import Config
from driftward.kafka.connection import connect
from driftward.kafka.topics import ensure_topics
from driftward.records.alarms import AlarmEvent

log = logging.getLogger(__name__)

_REMEMBERED = 100_000
_SECONDS_TO_CATCH_UP = 30
_decoder = msgspec.json.Decoder(AlarmEvent)


def alarm_messages(
    config: Config, *, group: str | None = None, idle_seconds: float | None = None
) -> Generator[AlarmEvent, None, None]:
    """From the topic's start, or from where `group` left off; until idle for this long.

    A group's place is saved only after its reader has come back for more, so no alarm is lost.
    """
    ensure_topics(config)
    consumer = connect(
        KafkaConsumer,
        config,
        group_id=group,
        auto_offset_reset="earliest",
        enable_auto_commit=False,
        allow_auto_create_topics=False,
    )
    seen: OrderedDict[tuple[str, int], None] = OrderedDict()
    with closing(consumer):
        consumer.subscribe([config.alarms_topic])
        # A group that forms before the partitions are known may be given none, and never rejoin.
        consumer.partitions_for_topic(config.alarms_topic)
        last_news = time.monotonic()
        while idle_seconds is None or not _is_done(consumer, last_news + idle_seconds):
            records = [one for batch in consumer.poll(200).values() for one in batch]
            alarms = filter(None, (_decode(record.value) for record in records))
            for alarm in alarms:
                if (alarm.alarm_id, alarm.sequence) not in seen:
                    seen[alarm.alarm_id, alarm.sequence] = None
                    yield alarm
            while len(seen) > _REMEMBERED:
                seen.popitem(last=False)
            if records and group:
                # After a rebalance the messages come again, and are dropped as repeats.
                with suppress(CommitFailedError):
                    consumer.commit()
            if records:
                last_news = time.monotonic()


def _is_done(consumer: Any, deadline: float) -> bool:
    """Joining a group and fetching take time, which must not pass for an empty topic."""
    overdue = time.monotonic() - deadline
    if not 0 <= overdue < _SECONDS_TO_CATCH_UP:
        return overdue > 0
    ends = consumer.end_offsets(list(consumer.assignment()))
    return bool(ends) and all(consumer.position(place) >= end for place, end in ends.items())


def _decode(payload: bytes | None) -> AlarmEvent | None:
    try:
        return _decoder.decode(payload or b"")
    except (ValueError, RecursionError) as error:
        log.warning("Passed over a message on the alarm topic that is no alarm: %s", error)
        return None
