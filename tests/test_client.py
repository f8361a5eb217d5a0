import time
from datetime import UTC, datetime

import msgspec
import numpy as np
import pytest

from driftward.client import AlarmEvent, Producer, subscribe
from driftward.errors import InputError
from tests.support.consuming import events_on, first_key, labels_on
from tests.support.workers import Deployment

TIME = datetime(2026, 3, 2, 8, 15, tzinfo=UTC)
ISO = "2026-03-02T08:15:00"


@pytest.fixture
def deployment(broker, tmp_path):
    with Deployment(broker, "", tmp_path, kafka={"partitions": 1}) as deployment:
        yield deployment


def test_the_producer_sends_sound_events_and_refuses_others_at_once(deployment):
    with Producer(deployment.broker, config=deployment.config_file) as producer:
        producer.send_reading("w", {"hr": np.int64(62), "spo2": np.nan}, time=TIME)
        with pytest.raises(InputError, match="not ISO 8601"):
            producer.send_reading("w", {"hr": 62}, time="noon")
        with pytest.raises(InputError, match="no monitor 'watches'"):
            producer.send_reading("w", {"hr": 62}, monitor="watches")
        producer.send_scan("leeds", "s-1", time=TIME, score=0.8, embedding=np.array([0.5, 1]))
        producer.label_scan("leeds", "s-1", 1)
        producer.label_reading("w", "e-1", 0)
    with pytest.raises(InputError, match="closed"):
        producer.send_reading("w", {"hr": 62})
    assert events_on(deployment) == [("w", ISO, {"hr": 62, "spo2": None})]
    scan = {"score": 0.8, "id": "s-1", "embedding": [0.5, 1]}
    assert events_on(deployment, "scan") == [("leeds", ISO, scan)]
    assert [(one.case_id, one.label) for one in labels_on(deployment)] == [("s-1", 1), ("e-1", 0)]
    assert first_key(deployment) == b"w"


def test_events_leave_without_a_flush_and_keep_their_order(deployment):
    with Producer(deployment.broker, config=deployment.config_file) as producer:
        for beat in range(50):
            producer.send_reading("ab"[beat % 2], {"hr": beat}, time=TIME)
        deadline = time.monotonic() + 30
        while len(events := events_on(deployment)) < 50 and time.monotonic() < deadline:
            time.sleep(0.05)
    beats = [values["hr"] for _, _, values in sorted(events, key=lambda event: event[0])]
    assert beats == [*range(0, 50, 2), *range(1, 50, 2)]


def alarm(sequence):
    return AlarmEvent("a", sequence, "raised", "m", "w", "input_drift", "info", TIME, "", {}, {})


def publish(deployment, *values):
    deployment.send([(b"w", msgspec.json.encode(value)) for value in values], to="alarms")


def test_the_subscriber_drops_repeats_and_what_is_no_alarm(deployment):
    publish(deployment, alarm(1), alarm(2), "hello", alarm(1), alarm(2), alarm(3))
    alarms = subscribe(deployment.broker, config=deployment.config_file)
    assert [next(alarms) for _ in range(3)] == [alarm(1), alarm(2), alarm(3)]
    alarms.close()


def test_a_group_goes_on_from_the_last_alarm_that_it_finished_with(deployment):
    def read():
        return subscribe(
            deployment.broker,
            config=deployment.config_file,
            group=deployment.prefix,
            idle_seconds=0,
        )

    publish(deployment, alarm(1))
    interrupted = read()
    assert next(interrupted) == alarm(1)
    interrupted.close()
    assert list(read()) == [alarm(1)]
    publish(deployment, alarm(2))
    assert list(read()) == [alarm(2)]
