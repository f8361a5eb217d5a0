"""The order in which a source's parked messages reach the engine."""

import json

import numpy as np
import pytest

from driftward.config.wearable import WearableSettings
from driftward.events.decoding import Decoder
from driftward.worker.delivery import Errand, Mail
from driftward.worker.parking import Release
from driftward.worker.shards import Stray

HOURS, SENT_IN_A_MILLISECOND, PARTITIONS = 720, 250, 4


def release(odd_hour, oddity):
    """As from a producer without keys, which deals its messages out among the partitions."""
    messages = []
    for hour in range(HOURS):
        event = {"device_id": "a", "time": 1_800_000_000 + hour * 3_600, "values": {"hr": 60}}
        payload = json.dumps(event | oddity if hour == odd_hour else event).encode()
        messages.append((Stray(hour // SENT_IN_A_MILLISECOND, hour, payload), hour % PARTITIONS))
    return Release(sorted(messages, key=lambda each: (each[0].sent, each[1])), [], [])


@pytest.mark.parametrize("odd_hour", [10, 700])
@pytest.mark.parametrize(
    ("oddity", "is_refused"),
    [
        ({}, False),
        ({"values": {"hr": 60, "spo2": 97}}, False),
        ({"score": 0.5}, False),
        ({"time": "noon"}, True),
    ],
)
def test_those_sent_in_one_millisecond_go_by_their_times(odd_hour, oddity, is_refused):
    mail = Mail.of(Errand(None, "a", release=release(odd_hour, oddity)), 0)
    hours = np.array([stray.offset for stray, _ in mail.errand.release.messages])

    runs, refusals = mail.decode(Decoder(WearableSettings()), lateness=0)

    refused = [odd_hour] if is_refused else []
    assert [hours[refusal.position] for refusal in refusals] == refused
    taken = np.concatenate([hours[run.messages] for run in runs])
    assert taken.tolist() == [hour for hour in range(HOURS) if hour not in refused]
    assert (np.diff(np.concatenate([run.rows.time for run in runs])) > 0).all()
