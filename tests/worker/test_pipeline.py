"""The spine on real servers: a producer, Kafka, the Faust worker, hypertables, the alarm topic."""

import json
import time
from datetime import UTC, datetime, timedelta

import numpy as np
import pandas as pd
import pytest
from kafka import KafkaConsumer, KafkaProducer

from tests.support.commands import run
from tests.support.load import Load
from tests.support.workers import Deployment, dump_tables, query

START = datetime(2026, 3, 2, tzinfo=UTC)


@pytest.fixture
def deployment(broker, timescale_url, tmp_path):
    with Deployment(broker, timescale_url, tmp_path) as deployment:
        yield deployment


def produce(deployment, events, key=None, to="wearable"):
    """As a newcomer would, with kafka-python's defaults."""
    producer = KafkaProducer(bootstrap_servers=deployment.broker)
    for event in events:
        producer.send(f"{deployment.prefix}.{to}", json.dumps(event).encode(), key=key)
    producer.close()


def first_alarm(deployment):
    consumer = KafkaConsumer(
        deployment.config.alarms_topic,
        bootstrap_servers=deployment.broker,
        auto_offset_reset="earliest",
        consumer_timeout_ms=90_000,
    )
    try:
        return next(a for m in consumer if (a := json.loads(m.value))["severity"] != "info")
    finally:
        consumer.close()


def heart_rates(device, times, rates):
    return [
        {"device_id": device, "time": moment, "values": {"heart_rate": rate}}
        for moment, rate in zip(times, rates.tolist(), strict=False)
    ]


def stamped_now():
    while True:
        yield time.time()


def test_real_minutes_raise_an_alarm_live_and_replay_agrees(deployment, real_data, tmp_path):
    minutes = pd.read_csv(real_data / "fitbit_minutes.csv", parse_dates=["time"])
    last = minutes.groupby("device_id").time.transform("max")
    minutes.loc[minutes.time > last - pd.Timedelta(days=10), "heart_rate"] += 8
    file = tmp_path / "raised.csv"
    minutes.to_csv(file, index=False)
    deployment.start_worker().wait_until_ready()

    where = "--broker", deployment.broker, "--config", deployment.config_file
    assert run("send", file, *where)[0] == 0

    alarm = first_alarm(deployment)
    assert (alarm["state"], alarm["evidence"]["feature"]) == ("raised", "heart_rate")
    deployment.wait_until_stored(int(minutes.heart_rate.count()))
    deployment.wait_until_caught_up()
    hypertables = deployment.query(
        "SELECT hypertable_name FROM timescaledb_information.hypertables"
    )
    assert {"weekly_drift", "alarm_events"} <= {row["hypertable_name"] for row in hypertables}
    embedded = str(tmp_path / "replayed.db")
    code, printed, _ = run("replay", file, "--db", embedded, "--json")
    assert code == 0
    assert sorted(printed.splitlines()) == sorted(
        message.decode() for message in deployment.topics.read(deployment.config.alarms_topic)
    )
    weekly = """SELECT CAST(week AS TEXT) AS week, source_id, feature, n, missing, mean, std, p50,
        psi, ks, p_value, status, reference_version FROM weekly_drift ORDER BY 1, 2, 3"""
    assert deployment.query(weekly) == query(embedded, weekly)


def test_a_newcomer_gets_alarms_with_defaults_with_or_without_a_key(deployment):
    minutes = 21 * 24 * 60
    times = [(START + timedelta(minutes=minute)).isoformat() for minute in range(minutes)]
    rates = np.random.default_rng(1).normal(62, 4, minutes).round()
    rates[minutes // 2 :] += 8
    sharpness = np.random.default_rng(2).normal(np.repeat([0.7, 0.5], 1_000), 0.1).tolist()
    scans = (
        {"clinic_id": "leeds", "scan_id": f"s-{n}", "time": time.time(), "values": {"sharpness": x}}
        for n, x in enumerate(sharpness)
    )
    assert (
        run(
            "init",
            "--config",
            deployment.config_file,
            "--broker",
            deployment.broker,
            "--db",
            deployment.db,
        )[0]
        == 0
    )
    # Sent before any worker runs: the partitions are then read far out of step.
    produce(deployment, heart_rates("keyless", times, rates))
    deployment.start_worker()
    produce(deployment, heart_rates("keyed", times, rates), key=b"keyed")
    produce(deployment, scans, to="scan")

    deployment.wait_until_stored(2 * minutes)
    deployment.wait_until_stored(2_000, "sharpness")
    deployment.wait_until_caught_up()
    raised = {a["source_id"]: a for a in deployment.published() if a["severity"] != "info"}
    assert raised.keys() == {"keyless", "keyed", "leeds"}
    assert raised["keyless"]["summary"] == raised["keyed"]["summary"]
    assert raised["leeds"]["kind"] == "input_drift"
    assert deployment.published("rejects") == []


def test_the_quick_preset_alarms_on_readings_stamped_now(deployment):
    rates = np.random.default_rng(0).normal(np.repeat([62, 70], 2_000), 4)
    deployment.start_worker("--preset", "quick").wait_until_ready()

    produce(deployment, heart_rates("keyless", stamped_now(), rates))
    produce(deployment, heart_rates("keyed", stamped_now(), rates), key=b"keyed")

    assert first_alarm(deployment)["kind"] == "input_drift"
    deployment.wait_until_stored(8_000)
    deployment.wait_until_caught_up()
    assert sorted(alarm["source_id"] for alarm in deployment.published()) == ["keyed", "keyless"]


def test_sigkill_mid_stream_changes_no_table_and_loses_no_alarm(
    deployment, broker, plain_postgres_url, tmp_path
):
    load = Load(devices=40, days=14, interval=10)
    with Deployment(broker, plain_postgres_url, tmp_path) as undisturbed:
        undisturbed.send(load.singles())
        undisturbed.start_worker()
        undisturbed.wait_until_caught_up()
        expected, alarms = dump_tables(plain_postgres_url), undisturbed.published()
    assert alarms

    worker = deployment.start_worker()
    deployment.send(load.singles(range(9)))
    deployment.wait_for(lambda: deployment.scalar("SELECT sum(events) FROM sources"), "a commit")
    deployment.send(load.singles(range(9, 14)))
    worker.kill()
    assert deployment.backlog() > 0
    deployment.start_worker()
    deployment.wait_until_caught_up()

    assert deployment.tables() == expected
    assert set(map(json.dumps, deployment.published())) == set(map(json.dumps, alarms))


def test_bad_messages_are_rejected_whole_and_stop_nothing(broker, tmp_path):
    def reading(minute, rate=60, **more):
        moment = (START + timedelta(minutes=minute)).isoformat()
        event = {"device_id": "w-1", "time": moment, "values": {"heart_rate": rate}}
        return json.dumps(event | more).encode()

    bad = {
        b'{"device_id": "w-1", ': "bad_json",
        b"\xff\xfe": "bad_json",
        None: "tombstone",
        reading(3, {"bpm": 60}): "wrong_type",
        reading(4, "high"): "wrong_type",
        reading(5, float("inf")): "not_finite",
        reading(6, id="a\0b"): "bad_text",
        reading(7, time="yesterday"): "bad_time",
        reading(-10 * 24 * 60): "too_late",
        reading(8, time="2099-01-01T00:00:00Z"): "wrong_clock",
    }
    good = [reading(minute) for minute in range(10, 50)]
    with Deployment(broker, str(tmp_path / "embedded.db"), tmp_path) as deployment:
        deployment.send((b"w-1", value) for value in [*good[:5], *bad, *good[5:], good[0]])
        deployment.send([(None, b'{"label": 1}')], to="labels")
        worker = deployment.start_worker()
        deployment.wait_until_caught_up()
        deployment.wait_until_stored(len(good))
        deployment.wait_for(lambda: "warming up, 0 of 7 days" in worker.log, "the warm-up line")
        rejects = deployment.published("rejects")

    payloads = {
        r["payload"] and r["payload"].encode(): r["reason"]
        for r in rejects
        if not r["payload_base64"]
    }
    del bad[b"\xff\xfe"]
    assert payloads == bad | {b'{"label": 1}': "wrong_type"}
    assert [r["payload_base64"] for r in rejects if r["payload_base64"]] == ["//4="]
    assert worker.log.count("as bad_json") == 1
    assert "--preset quick" in worker.log
    status = run("status", "--db", deployment.db)[1]
    assert "Rejected messages: 11" in status
    assert "1 too_late" in status
    assert "1 resent events" in status
    assert "yesterday" not in str(query(deployment.db, "SELECT * FROM rejects"))


def test_a_reset_reaches_a_running_worker(deployment):
    events = heart_rates("w-1", range(1_800_000_000, 1_900_000_000, 3_600), np.arange(240.0))
    deployment.start_worker().wait_until_ready()
    produce(deployment, events, key=b"w-1")
    deployment.wait_until_stored(240)

    assert run("reset", "--yes", "--db", deployment.db)[0] == 0
    assert deployment.scalar("SELECT count(*) FROM weekly_drift") == 0
    produce(deployment, events, key=b"w-1")

    deployment.wait_until_stored(240)
    assert deployment.published("rejects") == []
