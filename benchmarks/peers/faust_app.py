"""The monitor as Faust's guide would have it: a Record, a Table, and the textbook formulas.

It does less than Driftward (no repeats, late events, alarms or exactly-once results), and its
Table holds ten minutes under each key so that the changelog message of an event stays small.
"""

import os
import sys
from datetime import datetime

import faust
import numpy as np
import psycopg
from formulas import psi
from scipy.stats import ks_2samp

WARMUP_DAYS, REFERENCE_DAYS = 7, 28
SLOTS_A_DAY = 144


class Reading(faust.Record):
    device_id: str
    time: str
    values: dict


def drift_rows(slots: faust.Table, device: str, day: int) -> list[tuple]:
    def readings(first_day: int, end_day: int) -> list[dict]:
        keys = (
            f"{device}/{slot}" for slot in range(SLOTS_A_DAY * first_day, SLOTS_A_DAY * end_day)
        )
        return [values for key in keys if key in slots for values in slots[key]]

    if f"{device}/{SLOTS_A_DAY * (day - WARMUP_DAYS)}" not in slots:
        return []
    before, today = readings(day - REFERENCE_DAYS, day), readings(day, day + 1)
    rows = []
    for feature in today[0]:
        reference, current = (np.array([row[feature] for row in side]) for side in (before, today))
        test = ks_2samp(reference, current)
        rows.append((device, day, feature, psi(reference, current), test.statistic, test.pvalue))
    return rows


def main(broker: str, topic: str, expected: str) -> None:
    app = faust.App(f"{topic}-faust", broker=f"kafka://{broker}", web_enabled=False)
    slots = app.Table("slots", default=list, partitions=6)
    database = psycopg.connect(os.environ["DRIFTWARD_DB"], autocommit=True).cursor()
    database.execute(
        "CREATE TABLE drift (device text, day int, feature text, psi real, ks real, p float)"
    )

    @app.agent(app.topic(topic, value_type=Reading))
    async def monitor(readings: faust.Stream) -> None:
        async for seen, reading in readings.enumerate(1):
            slot = int(datetime.fromisoformat(reading.time).timestamp()) // 600
            key = f"{reading.device_id}/{slot}"
            if slot % SLOTS_A_DAY == 0 and key not in slots:
                rows = drift_rows(slots, reading.device_id, slot // SLOTS_A_DAY - 1)
                database.executemany("INSERT INTO drift VALUES (%s, %s, %s, %s, %s, %s)", rows)
            slots[key] = [*slots[key], reading.values]
            if seen == int(expected):
                print("done", flush=True)

    faust.Worker(app, loglevel="error", redirect_stdouts=False).execute_from_commandline()


if __name__ == "__main__":
    main(*sys.argv[1:])
