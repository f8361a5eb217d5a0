"""The ways onto a topic: `send`, HTTP and the Python producer, beside plain kafka-python.

Each figure counts readings of 4 features that Kafka has acknowledged, for each CPU-second of the
process that sends them.
"""

import argparse
import json
import time
from collections.abc import Callable

import httpx
from kafka import KafkaProducer

from benchmarks.harness.exports import Export, cost_of
from benchmarks.harness.report import show
from benchmarks.harness.rig import running_servers
from driftward.client import Producer
from infra.servers.server import HOST, free_port
from tests.support.workers import DRIFTWARD, Deployment

VALUES = {"heart_rate": 62, "steps": 0, "skin_temperature": 33.7, "spo2": 97}
START = 1_767_571_200


def events(count: int, devices: int) -> list[dict]:
    return [
        {"device_id": f"w-{n % devices}", "time": START + 60 * (n // devices), "values": VALUES}
        for n in range(count)
    ]


def by_send(deployment: Deployment, rows: int) -> float:
    file = Export(rows).write(deployment.folder / "export.csv")
    flags = ["--broker", deployment.broker, "--config", deployment.config_file]
    return rows / cost_of([DRIFTWARD, "send", file, *flags]).cpu_seconds


def by_http(deployment: Deployment, requests: int) -> dict[str, float]:
    port = free_port()
    deployment.start(DRIFTWARD, "init").exit_code()
    server = deployment.start(DRIFTWARD, "serve", "--port", str(port))
    server.wait_for(lambda: "The console" in server.log, "the server")
    bodies = {
        "HTTP, 1 event a request": events(1, 1),
        "HTTP, 1,000 events of 1 device": events(1_000, 1),
        "HTTP, 1,000 events of 1,000 devices": events(1_000, 1_000),
    }
    rates = {}
    with httpx.Client(base_url=f"http://{HOST}:{port}", trust_env=False, timeout=60) as client:
        for name, body in bodies.items():
            client.post("/api/events/wearable", json=body).raise_for_status()  # to warm up
            before, accepted = server.cpu_seconds, 0
            for _ in range(requests * (5 if len(body) == 1 else 1)):
                accepted += client.post("/api/events/wearable", json=body).json()["accepted"]
            rates[name] = accepted / (server.cpu_seconds - before)
    return rates


def by_client(deployment: Deployment, waiting: list[dict]) -> float:
    with Producer(deployment.broker, config=deployment.config_file) as producer:
        return _rate(
            lambda event: producer.send_reading(event["device_id"], VALUES, time=event["time"]),
            producer.flush,
            waiting,
        )


def by_kafka_python(deployment: Deployment, waiting: list[dict]) -> float:
    topic, producer = deployment.topic(), KafkaProducer(bootstrap_servers=deployment.broker)
    return _rate(
        lambda event: producer.send(topic, json.dumps(event).encode(), event["device_id"].encode()),
        producer.close,
        waiting,
    )


def _rate(
    send: Callable[[dict], object], finish: Callable[[], object], waiting: list[dict]
) -> float:
    before = time.process_time()
    for event in waiting:
        send(event)
    finish()
    return len(waiting) / (time.process_time() - before)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=2_000_000, help="of the file for `send`")
    parser.add_argument("--requests", type=int, default=100, help="of each size, over HTTP")
    parser.add_argument("--events", type=int, default=50_000, help="for each Python producer")
    size = parser.parse_args()
    with running_servers() as rig, rig.deployment() as deployment:
        rates = {f"send, {size.rows:,} rows of CSV": by_send(deployment, size.rows)}
        rates |= by_http(deployment, size.requests)
        for devices in 200, size.events:
            waiting, fleet = events(size.events, devices), f"{devices:,} devices"
            rates[f"driftward.client.Producer, {fleet}"] = by_client(deployment, waiting)
            rates[f"kafka-python and json, no checks, {fleet}"] = by_kafka_python(
                deployment, waiting
            )
    rows = [[name, f"{rate:,.0f}"] for name, rate in rates.items()]
    show("Onto a topic", ["", "Readings a CPU-second"], rows)


if __name__ == "__main__":
    main()
