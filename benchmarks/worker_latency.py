"""From the event that closes a window to the alarm's subscriber, at half of full load.

After the warm-up one day is drained at full speed, which gives the full load. The rest are sent
at half that rate. All devices share a midnight, so the whole fleet's windows close at once.
Since likely alarms go first, the time until the last device's day is stored is given too.
"""

import bisect
import json
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime, timedelta
from threading import Event

import numpy as np
import psycopg

from benchmarks.harness.consumers import PATIENCE_SECONDS, feed_history
from benchmarks.harness.options import load_from_arguments
from benchmarks.harness.report import show
from benchmarks.harness.rig import running_servers
from tests.support.load import QUIET_DAYS, Load, Sender
from tests.support.workers import Deployment


def full_load(deployment: Deployment, load: Load) -> float:
    """Events a second of wall time, on a day's backlog."""
    deployment.send(load.singles([QUIET_DAYS]))
    deployment.start_worker().wait_until_ready()
    began = time.perf_counter()
    deployment.wait_until_caught_up(timeout=PATIENCE_SECONDS)
    return load.devices * load.readings_a_day / (time.perf_counter() - began)


def send_at(deployment: Deployment, load: Load, rate: float) -> dict[datetime, float]:
    """For each event time, the moment before its first event was handed to the producer."""
    sender, topic = Sender(deployment.client), deployment.topic()
    days = range(QUIET_DAYS + 1, QUIET_DAYS + 1 + load.days)
    began, sent = time.perf_counter(), {}
    for number, (event_time, messages) in enumerate(load.rounds(days)):
        time.sleep(max(0, began + number * load.devices / rate - time.perf_counter()))
        sent[event_time] = time.perf_counter()
        sender.enqueue(topic, messages)
    sender.flush()
    return sent


def subscribe(deployment: Deployment, finished: Event) -> list[tuple[datetime, float]]:
    """Each alarm message's event time, and the moment at which it arrived."""
    arrivals = []
    with deployment.topics.consumer(deployment.config.alarms_topic) as consumer:
        while (message := consumer.poll(1)) or not finished.is_set():
            if message:
                event_time = datetime.fromisoformat(json.loads(message.value())["time"])
                arrivals.append((event_time, time.perf_counter()))
    return arrivals


def watch_days(deployment: Deployment, load: Load, finished: Event) -> dict[datetime, float]:
    """For each midnight, the moment by which every device's verdict on the day before is stored."""
    stored, midnight = {}, load.times(QUIET_DAYS + 1)[0]
    sql = "SELECT count(*) FROM daily_levels WHERE feature = 'heart_rate' AND day = %s"
    with psycopg.connect(deployment.db, autocommit=True) as connection:
        while not finished.wait(0.25):
            day = (midnight - timedelta(days=1)).date()
            if connection.execute(sql, [day]).fetchone() == (load.devices,):
                stored[midnight] = time.perf_counter()
                midnight += timedelta(days=1)
    return stored


def main() -> None:
    load = load_from_arguments(__doc__, Load(devices=2000, days=4, interval=1))
    finished = Event()
    with running_servers() as rig, rig.deployment() as deployment, ThreadPoolExecutor() as pool:
        feed_history(deployment, load)
        rate = full_load(deployment, load) / 2
        arrivals = pool.submit(subscribe, deployment, finished)
        days = pool.submit(watch_days, deployment, load, finished)
        try:
            sent = send_at(deployment, load, rate)
            deployment.wait_until_caught_up(timeout=PATIENCE_SECONDS)
        finally:
            finished.set()
    times = list(sent)
    delays = [
        arrived - sent[times[bisect.bisect_left(times, event_time)]]
        for event_time, arrived in arrivals.result()
        if event_time >= times[0]
    ]
    seconds = [f"{delay:.2f} s" for delay in np.percentile(delays, [50, 99, 100])]
    seconds.append(f"{max(at - sent[midnight] for midnight, at in days.result().items()):.1f} s")
    header = ["Events a second", "Alarm messages", "Median", "p99", "Worst", "Whole fleet judged"]
    show(str(load), header, [[f"{rate:,.0f}", str(len(delays)), *seconds]])


if __name__ == "__main__":
    main()
