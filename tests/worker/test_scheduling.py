"""Inboxes, and the order in which the engine takes them."""

import json
from datetime import UTC, datetime
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from driftward.engine import Engine
from driftward.events.decoding import Decoder
from driftward.records.pipeline import Offset
from driftward.times import DAY, MINUTE, SECOND
from driftward.worker import pacing, scheduling
from driftward.worker.batches import Batch
from driftward.worker.inbox import Inbox
from driftward.worker.shards import EventShard
from driftward.worker.stalling import StallWatch
from tests.support.engine_runs import MONDAY, readings, wearable

NOW = 1_000.0
PER_DAY, DAYS = 48, 14
LAST_DAY, NEXT_DAY = MONDAY + DAYS * DAY, MONDAY + (DAYS + 1) * DAY

steps = st.lists(
    st.tuples(st.sampled_from(["add", "add", "compress", "drop"]), st.integers(1, 3_000))
)


@settings(max_examples=200, deadline=None, derandomize=True, database=None)
@given(steps)
def test_an_inbox_gives_back_what_it_was_given_however_it_is_compressed(steps):
    inbox, expected = Inbox("w-1", 0, 0), {}
    for offset, (step, size) in enumerate(steps):
        if step == "add":
            expected[offset] = b"%d" % offset * size
            inbox.add(offset, expected[offset])
        elif step == "compress":
            inbox.compress()
        else:
            inbox.drop_before(offset - size % 6)
            expected = {at: each for at, each in expected.items() if at >= offset - size % 6}

    assert dict(zip(inbox.offsets, inbox.payloads, strict=True)) == expected
    assert inbox.size == sum(len(payload) + 1 for payload in expected.values())
    assert not expected or inbox.last_payload() == expected[max(expected)]


class Fleet:
    """Devices in their 15th day, whose heart rates had risen for so many days before it."""

    def __init__(self, **days_risen):
        self.engine = Engine(wearable())
        offset = Offset("topic", 0, 0, 0, 0, 0, 0, None, datetime.now(UTC))
        self.shard = EventShard(offset, "wearable", Decoder(self.engine.monitor.settings))
        for device, days in days_risen.items():
            rates = np.random.default_rng(0).normal(62, 3, DAYS * PER_DAY + 1)
            rates[(DAYS - days) * PER_DAY :] += 15
            self.engine.absorb(device, readings(30 * MINUTE, heart_rate=rates))

    def read(self, *events, now=NOW, behind=0):
        start, end = self.shard.position, self.shard.position + len(events)
        records = [
            SimpleNamespace(offset=at, timestamp=0, key=device.encode(), value=_event(device, time))
            for at, (device, time) in enumerate(events, start)
        ]
        self.shard.take(Batch(self.shard.partition, start, end, records, end + behind), now)
        self.shard.take_stock()

    def due(self, now=NOW):
        due = scheduling.due_inboxes([self.shard], {"wearable": self.engine}, now, everything=False)
        return [inbox.source_id for _, inbox in due]


def _event(device, time):
    moment = time if isinstance(time, str) else time // SECOND
    return json.dumps({"device_id": device, "time": moment, "values": {"heart_rate": 60}}).encode()


def _records(count):
    return [
        SimpleNamespace(offset=at, timestamp=at, key=b"w", value=_event("w", MONDAY))
        for at in range(count)
    ]


def test_a_batch_that_breaks_off_doubles_nothing_when_it_comes_again():
    shard, records = Fleet().shard, _records(300)

    def broken():
        yield from records[:200]
        raise ValueError("the batch ends early")

    with pytest.raises(ValueError, match="ends early"):
        shard.take(Batch(shard.partition, 0, 300, broken(), 300), NOW)
    shard.take(Batch(shard.partition, 0, 300, records, 300), NOW)

    assert list(shard.inboxes[b"w"].offsets) == list(range(300))


def test_records_that_were_read_before_are_not_taken_again():
    fleet, records = Fleet(), _records(300)

    for start, end in (0, 100), (100, 200), (150, 300):
        fleet.shard.take(Batch(fleet.shard.partition, start, end, iter(records[:end]), 999), NOW)

    assert list(fleet.shard.inboxes[b"w"].offsets) == list(range(300))
    assert fleet.shard.frontier == 298


def test_at_a_shared_midnight_the_likeliest_alarms_go_first():
    fleet = Fleet(calm=0, alarming=4, strayed=1, awake=1, garbled=0)

    fleet.read(
        ("garbled", "soon"),
        ("awake", LAST_DAY + MINUTE),
        *((device, NEXT_DAY) for device in ("calm", "alarming", "strayed")),
    )

    assert fleet.due() == ["strayed", "alarming", "calm"]
    assert fleet.due(NOW + 1) == ["strayed", "alarming", "calm", "garbled", "awake"]


@pytest.mark.parametrize(("seconds_behind", "due"), [(2, ["w"]), (20, [])])
def test_a_closing_pane_waits_only_in_a_worker_that_has_long_been_behind(seconds_behind, due):
    fleet = Fleet(w=0)
    fleet.read(now=NOW - seconds_behind)

    fleet.read(("w", NEXT_DAY), behind=1_000_000)

    assert fleet.due() == due


def test_a_closing_event_that_came_during_a_commit_is_still_due():
    fleet = Fleet(w=0)
    fleet.read(("w", LAST_DAY + MINUTE), ("w", NEXT_DAY))
    fleet.due()
    inbox, fleet.shard.cleared = fleet.shard.inboxes[b"w"], 1

    assert fleet.shard.next_offset({inbox}) == 1
    fleet.shard.finish(inbox, 1)

    assert fleet.due() == ["w"]


def test_once_too_much_waits_the_fullest_inbox_goes(monkeypatch):
    fleet = Fleet()
    fleet.read(("small", LAST_DAY), *[("large", LAST_DAY)] * 3)
    assert fleet.due() == []

    monkeypatch.setattr(scheduling, "_LEAST_ROOM", 100)
    assert fleet.due() == []  # Each source brings room of its own.
    monkeypatch.setattr(scheduling, "_ROOM_FOR_EACH_SOURCE", 50)

    assert fleet.due() == ["large"]


def test_nothing_overtakes_an_inbox_that_is_overdue():
    fleet = Fleet(old=0, strayed=1)
    fleet.read(("old", LAST_DAY + MINUTE), now=NOW - 61)

    fleet.read(("strayed", NEXT_DAY))

    assert fleet.due() == ["old", "strayed"]


def test_reading_stops_for_an_inbox_that_is_small_only_while_it_is_compressed(monkeypatch):
    monkeypatch.setattr(scheduling, "_FULL_INBOX", 10_000)
    fleet = Fleet()
    fleet.read(*[("w", LAST_DAY)] * 100)
    assert (fleet.due(), scheduling.must_stop_reading([fleet.shard])) == ([], False)

    fleet.read(*[("w", LAST_DAY)] * 3_000)

    assert fleet.shard.bytes_held < 16 * 10_000
    assert (fleet.due(), scheduling.must_stop_reading([fleet.shard])) == (["w"], True)


@pytest.mark.parametrize(("devices", "wait"), [(10, 45), (10_000, 100)])
def test_a_larger_fleets_backlog_is_gathered_for_longer(devices, wait):
    fleet = Fleet()

    fleet.read(*((f"w-{device}", LAST_DAY) for device in range(devices)), behind=1_000_000)

    assert (len(fleet.due(NOW + wait - 1)), len(fleet.due(NOW + wait + 1))) == (0, devices)


def test_a_backlog_is_read_for_as_long_as_the_engine_works_while_there_is_room(monkeypatch):
    fleet = Fleet()
    fleet.read(*[("w", LAST_DAY)] * 100, behind=1_000_000)
    work = pacing.seconds_of_work([fleet.shard], NOW, is_quiet=False)
    assert pacing.seconds_of_pause([fleet.shard], NOW, is_quiet=False, has_more=True) == work

    monkeypatch.setattr(scheduling, "_FULL_INBOX", 1_000)

    assert pacing.seconds_of_pause([fleet.shard], NOW, is_quiet=False, has_more=True) < work / 4


def test_live_traffic_waits_under_a_minute_however_large_the_fleet():
    fleet = Fleet()

    fleet.read(*((f"w-{device}", LAST_DAY) for device in range(10_000)))

    assert len(fleet.due(NOW + 46)) == 10_000


@pytest.mark.parametrize(
    ("behind", "reads", "works", "is_stuck"),
    [
        pytest.param(1_000, True, False, False, id="gathers a backlog"),
        pytest.param(1_000, False, True, False, id="waits its turn"),
        pytest.param(1_000, False, False, True, id="does nothing"),
        pytest.param(0, True, False, True, id="reads live traffic and stores none"),
    ],
)
def test_an_offset_that_stands_still_is_no_stall_while_the_worker_gets_on(
    behind, reads, works, is_stuck
):
    fleet, stalls = Fleet(), StallWatch()
    shards = {fleet.shard.partition: fleet.shard}
    fleet.read(("w", LAST_DAY), behind=behind)
    stalls.stuck(shards, shards, NOW)

    fleet.read(*[("w", LAST_DAY)] * reads, behind=behind)
    stalls.engine_has_worked = works

    assert bool(stalls.stuck(shards, shards, NOW)) == is_stuck
    assert stalls.stuck(shards, shards, NOW) == shards.keys()


def test_a_partition_that_is_not_read_is_stuck_though_the_engine_works_for_others():
    fleet, stalls = Fleet(), StallWatch()
    shards, unclaimed = {fleet.shard.partition: fleet.shard}, ("topic", 1)
    fleet.read(behind=1_000)
    stalls.stuck(shards, shards, NOW)
    stalls.engine_has_worked = True

    assert stalls.stuck([*shards, unclaimed], shards, NOW) == {*shards, unclaimed}
