"""Send a stream twice, once in peace and once amid seeded faults, and demand the same results."""

import argparse
import itertools
import math
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from random import Random
from tempfile import mkdtemp

from infra.servers import Kafka, Timescale
from tests.production import traffic
from tests.production.faults import Faults
from tests.support.load import Load, Sender
from tests.support.proxy import DatabaseProxy
from tests.support.servers import QUICK_POSTGRES, fresh_database
from tests.support.workers import Deployment

SECONDS_OF_TRAFFIC = 2  # around each fault


def run(load, rounds, seed, folder):
    """Each round has every kind of fault once, in an order and at moments that the seed picks."""
    monitors = traffic.scan_monitor(folder)
    with Kafka.temporary() as kafka, Timescale.temporary(QUICK_POSTGRES) as timescale:
        with (
            fresh_database(timescale.url()) as db,
            Deployment(kafka.address, db, folder, toml=monitors) as calm,
        ):
            expected = traffic.undisturbed(calm, load)
        with (
            fresh_database(timescale.url()) as db,
            DatabaseProxy(db) as proxy,
            Deployment(kafka.address, db, folder, toml=monitors) as stormy,
        ):
            _storm(Faults(stormy, kafka, timescale, proxy, Random(seed)), load, rounds)
            traffic.Outcome.of(stormy, load).assert_same_as(expected)
    return expected


def _storm(faults, load, rounds):
    deployment, random, kinds = faults.deployment, faults.random, faults.kinds
    plan = [fault for _ in range(rounds) for fault in random.sample(kinds, len(kinds))]
    scans, labels = traffic.scans_and_labels()
    deployment.send(labels, to="labels")
    streams = {
        deployment.topic("wearable"): _parts(load.singles(), load.readings, len(plan)),
        deployment.topic("scan"): _parts(iter(scans), len(scans), len(plan)),
    }
    sender = Sender(deployment.client)
    with ThreadPoolExecutor() as pool:
        for number, fault in enumerate(plan, 1):
            faults.wait_for_recovery()
            share = {topic: next(parts) for topic, parts in streams.items()}
            sending = pool.submit(_trickle, sender, share)
            time.sleep(random.uniform(0.1, 0.7) * SECONDS_OF_TRAFFIC)
            print(f"{number:2}/{len(plan)} {fault.__name__.replace('_', ' ')}", flush=True)
            fault()
            sending.result()
    faults.wait_for_recovery()
    for worker in faults.workers:
        worker.wait_until_ready()


def _parts(messages, total, count):
    for _ in range(count):
        yield list(itertools.islice(messages, math.ceil(total / count)))


def _trickle(sender, messages_by_topic, steps=40):
    pieces = {
        topic: _parts(iter(all_), len(all_), steps) for topic, all_ in messages_by_topic.items()
    }
    for _ in range(steps):
        for topic, remaining in pieces.items():
            sender.enqueue(topic, next(remaining))
        time.sleep(SECONDS_OF_TRAFFIC / steps)
    sender.flush()


def main():
    parser = argparse.ArgumentParser(prog="make chaos ARGS=...", description=__doc__)
    parser.add_argument("--devices", type=int, default=300, help="each sends 4,032 events")
    parser.add_argument("--rounds", type=int, default=4, help="each has seven faults")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    load, folder = Load(options.devices, days=14, interval=5), Path(mkdtemp(prefix="chaos-"))
    print(f"{load}\nThe workers' logs are in {folder}", flush=True)
    outcome = run(load, options.rounds, options.seed, folder)
    rows = sum(map(len, outcome.tables.values()))
    print(f"All {rows:,} rows and {len(outcome.alarms)} alarm messages equal an undisturbed run's.")


if __name__ == "__main__":
    main()
