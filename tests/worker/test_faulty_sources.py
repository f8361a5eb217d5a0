"""What is wrong with one source costs that source's messages, and no other's."""

import json
import time
from types import SimpleNamespace

import pytest

from driftward.config.deployment import Config
from driftward.drivers.startup import start_monitor
from driftward.engine.watch import Watch
from driftward.errors import TooManyLocksError, UnreachableError
from driftward.kafka.topics import PartitionFacts
from driftward.store import state
from driftward.store.database import open_database
from driftward.worker.batches import Batch
from driftward.worker.continuity import add_new_partitions
from driftward.worker.pipeline import Pipeline
from infra.servers import Timescale
from tests.support import servers

CONFIG = Config()
EVENTS, LABELS = (CONFIG.topic_of("wearable"), 0), (CONFIG.labels_topic, 0)
HOUR, DAY = 3_600, 86_400
NOW = int(time.time())


class Worker:
    """A pipeline on a real database, given its batches by hand."""

    def __init__(self, database):
        self.database, self.rejected = database, []
        with database.write() as connection:
            facts = [PartitionFacts(*each, None, 0, 0) for each in (EVENTS, LABELS)]
            add_new_partitions(connection, facts)
        monitor = start_monitor(database, "wearable", CONFIG.monitors["wearable"])
        publisher = SimpleNamespace(publish_rejects=lambda new: self.rejected.extend(new) or [])
        self.pipeline = Pipeline(CONFIG, database, [monitor], publisher, on_alarm=lambda: None)
        self.pipeline.claims.assigned = {EVENTS, LABELS}
        self.pipeline.claim()

    def store(self, messages, partition=EVENTS):
        shard = self.pipeline.shards[partition]
        start, end = shard.position, shard.position + len(messages)
        records = [
            SimpleNamespace(offset=at, timestamp=0, key=key, value=value)
            for at, (key, value) in enumerate(messages, start)
        ]
        shard.take(Batch(partition, start, end, records, end), time.time())
        shard.cleared = end
        self.pipeline.store_labels()
        assert not self.pipeline.run(self.pipeline.errands(time.time(), everything=True), 60)
        assert self.query(f"SELECT next_offset FROM offsets WHERE topic = '{partition[0]}'") == [
            (end,)
        ]

    def query(self, sql):
        with self.database.read() as connection:
            return connection.exec_driver_sql(sql).all()

    def counted(self):
        return dict(self.query("SELECT source_id, events FROM sources"))

    def rejects(self, reason):
        assert {each.reason for each in self.rejected} <= {reason}
        return [(each.key, each.payload) for each in self.rejected]


def readings(device, times, **more):
    events = ({"device_id": device, "time": t, "values": {"heart_rate": 60}} | more for t in times)
    return [(device.encode(), json.dumps(event).encode()) for event in events]


def hours(count, since=NOW - DAY):
    return range(since, since + count * HOUR, HOUR)


def refuse_rows_of(database, device):
    refusal = f"""CREATE TRIGGER refusal BEFORE INSERT ON sources WHEN new.source_id = '{device}'
        BEGIN SELECT RAISE(ABORT, 'refused'); END"""
    if database.is_postgres:
        refusal = f"ALTER TABLE sources ADD CHECK (source_id <> '{device}') NOT VALID"
    with database.write() as connection:
        connection.exec_driver_sql(refusal)


def fail_to_report(monkeypatch, device):
    report = Watch.report
    monkeypatch.setattr(Watch, "report", lambda w: 1 / 0 if w.source.id == device else report(w))


def test_a_source_whose_rows_are_refused_is_rejected_alone(database, caplog):
    worker = Worker(database)
    worker.store(readings("w-odd", hours(2)))
    refuse_rows_of(database, "w-odd")
    refused = readings("w-odd", hours(5)[2:])

    worker.store(readings("a", hours(4)) + refused + readings("b", hours(6)))

    assert worker.counted() == {"a": 4, "w-odd": 2, "b": 6}
    assert worker.rejects("internal_error") == refused
    assert "cannot store" in worker.rejected[0].detail
    assert "w-odd" not in caplog.text


def test_a_source_on_which_the_engine_fails_counts_once_it_is_sent_again(sqlite, monkeypatch):
    worker, refused = Worker(sqlite), readings("w-odd", hours(3))
    with monkeypatch.context() as patch:
        fail_to_report(patch, "w-odd")
        worker.store(readings("a", hours(4)) + refused)
    assert worker.counted() == {"a": 4}

    worker.store(worker.rejects("internal_error"))

    assert worker.counted() == {"a": 4, "w-odd": 3}


@pytest.mark.parametrize("part", ["head", "wearable", "pane/%"])
def test_a_source_whose_stored_state_is_damaged_is_rejected_alone(sqlite, part):
    worker, noon = Worker(sqlite), NOW // DAY * DAY - DAY // 2
    worker.store(readings("w-odd", hours(2, since=noon)))
    with sqlite.write() as connection:
        damage = f"UPDATE source_state SET data = x'00' WHERE part LIKE '{part}'"
        assert connection.exec_driver_sql(damage).rowcount
    worker.pipeline.stations["wearable"].forget(["w-odd"])
    refused = readings("w-odd", hours(4, since=noon)[2:])

    worker.store(refused[:1] + readings("a", hours(4)))
    worker.store(refused[1:])

    assert worker.counted() == {"a": 4, "w-odd": 2}
    assert worker.rejects("internal_error") == refused


@pytest.mark.servers
def test_times_strewn_over_more_chunks_than_can_be_locked_stop_no_other_source():
    few_locks = {"max_locks_per_transaction": 16, "max_connections": 10, "fsync": "off"}
    strewn = readings("w-odd", range(0, 200 * 91 * DAY, 91 * DAY), score=0.5)
    strewn = [(key, b'{"id": %d, ' % n + event[1:]) for n, (key, event) in enumerate(strewn)]
    with (
        servers.skipping_if_unavailable(),
        Timescale.temporary(few_locks) as server,
        open_database(server.url(), create=True) as database,
    ):
        worker = Worker(database)
        worker.store(strewn + readings("a", hours(4)))
        assert worker.counted() == {"a": 4}

    assert worker.rejects("internal_error") == strewn
    assert "max_locks_per_transaction" in worker.rejected[0].detail


def test_locks_that_others_hold_are_not_blamed_on_a_source(sqlite, monkeypatch):
    def find_no_locks(*_, **__):
        raise TooManyLocksError

    monkeypatch.setattr(state, "save", find_no_locks)
    worker = Worker(sqlite)
    with pytest.raises(TooManyLocksError):
        worker.store(readings("a", hours(4)))

    assert worker.rejected == []


def test_an_outage_during_a_commit_rejects_nothing(timescale_url, monkeypatch):
    def hang_up(connection, *_, **__):
        connection.exec_driver_sql("SELECT pg_terminate_backend(pg_backend_pid())")

    monkeypatch.setattr(state, "save", hang_up)
    with open_database(timescale_url, create=True) as database:
        worker = Worker(database)
        with pytest.raises(UnreachableError):
            worker.store(readings("a", hours(4)))

    assert worker.rejected == []


@pytest.mark.parametrize("fault", ["database", "engine"])
def test_labels_are_stored_though_their_source_cannot_be_refreshed(sqlite, monkeypatch, fault):
    worker = Worker(sqlite)
    worker.store(readings("w-odd", hours(2)))
    if fault == "database":
        refuse_rows_of(sqlite, "w-odd")
    else:
        fail_to_report(monkeypatch, "w-odd")

    worker.store([(None, b'{"device_id": "w-odd", "id": 1, "time": 0, "label": 1}')], LABELS)

    assert worker.query("SELECT source_id, label FROM labels") == [("w-odd", 1)]


@pytest.mark.parametrize("per_commit", [1, 2, 3, 100])
@pytest.mark.parametrize("right_at_first", [1, 5])
def test_a_live_clock_that_runs_a_year_ahead_for_a_while_moves_nothing(
    sqlite, per_commit, right_at_first
):
    right, wrong = readings("w", hours(9)), readings("w", hours(4, since=NOW + 365 * DAY))
    worker, messages = Worker(sqlite), right[:right_at_first] + wrong + right[right_at_first:]

    for start in range(0, len(messages), per_commit):
        worker.store(messages[start : start + per_commit])

    assert worker.counted() == {"w": 9}
    assert worker.rejects("wrong_clock") == wrong


@pytest.mark.parametrize(
    "days",
    [
        pytest.param(range(100), id="simulated from today"),
        pytest.param(range(-90, 200, 31), id="monthly, through today"),
        pytest.param([*range(21), *range(200, 210)], id="simulated, with a long gap"),
        pytest.param([*range(-300, -290), *range(70, 80)], id="from a fixed date, with one"),
        pytest.param([-20_000, *range(40_000, 40_010)], id="shifted, after one wrong time"),
    ],
)
def test_times_beyond_the_present_count_where_a_source_does_not_keep_real_time(sqlite, days):
    worker = Worker(sqlite)

    worker.store(readings("w", [t for day in days for t in hours(2, since=NOW + day * DAY)]))

    assert (worker.counted(), worker.rejected) == ({"w": 2 * len(days)}, [])
