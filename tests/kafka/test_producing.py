"""The shortcuts on the way to a topic give what the long way gives."""

import threading
from types import SimpleNamespace

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from kafka.partitioner import DefaultPartitioner

from driftward.config.deployment import Config
from driftward.config.wearable import WearableSettings
from driftward.errors import UnreachableError
from driftward.kafka.outbox import Outbox
from driftward.kafka.plain import is_plain_reading
from driftward.kafka.producer import CachingPartitioner
from driftward.kafka.screening import Screen

READING = {"device_id": "w", "time": "2026-03-02T08:15:00Z", "values": {"hr": 62, "at": "rest"}}
PAYLOAD = msgspec.json.encode(READING)
SCREEN = Screen(Config())
SCALARS = st.sampled_from(
    [None, True, -1, 0, 2, 1.5, 3e13, 2.2e14, 2.3e14, 1e15, 1e200, 2**64, "", "a", "\0", "a" * 300]
) | st.sampled_from(["2026-03-02", "1899-12-31T23:00Z", "9999-01-01", "2026-03-02t08:15:00z"])
ANYTHING = SCALARS | st.lists(SCALARS, max_size=2) | st.dictionaries(st.text("a\0"), SCALARS)
FIELDS = st.sampled_from([*READING, "cohort", "score", "flagged", "id", "resourceType"])


@settings(derandomize=True, deadline=None, max_examples=500, database=None)
@given(FIELDS, ANYTHING)
def test_the_worker_takes_every_plain_reading(field, value):
    payload = msgspec.json.encode(READING | {field: value})
    refusals = SCREEN.of("wearable", [payload]).refusals
    assert not (is_plain_reading(payload) and refusals)


def test_a_plain_reading_is_refused_by_a_monitor_that_reads_it_otherwise():
    mapped = WearableSettings(fields={"time": "values.at"})
    assert is_plain_reading(PAYLOAD)
    assert SCREEN.refusal_of("wearable", PAYLOAD) is None
    assert SCREEN.refusal_of("scan", PAYLOAD).reason == "wrong_type"
    assert Screen(Config(monitors={"m": mapped})).refusal_of("m", PAYLOAD).reason == "bad_time"


def test_a_source_goes_to_the_partition_that_other_clients_choose():
    cluster = SimpleNamespace(
        topics=lambda: {"t"},
        partitions_for_topic=lambda _: set(range(12)),
        available_partitions_for_topic=lambda _: {0},
    )
    for key in (f"é-{number}".encode() for number in range(100)):
        message = ("t", key, key, b"", b"", cluster)
        assert CachingPartitioner().partition(*message) == DefaultPartitioner().partition(*message)


def test_a_failure_in_the_background_is_raised_by_the_next_flush():
    tried = threading.Event()

    def send(_):
        tried.set()
        raise UnreachableError("gone")

    outbox = Outbox(SCREEN, SimpleNamespace(send=send))
    outbox.add("wearable", PAYLOAD)
    assert tried.wait(30)
    with pytest.raises(UnreachableError, match="gone"):
        outbox.flush()
