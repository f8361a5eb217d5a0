"""One wearable's readings through the real engine."""

import csv
from collections import defaultdict

import numpy as np

from driftward.config.wearable import WearableSettings
from driftward.engine import Engine
from driftward.events.rows import Rows
from driftward.monitors.judge import Monitor
from driftward.records.wearable import DailyLevel
from driftward.simulate.wearables import FIRST_DAY
from driftward.times import DAY, MINUTE, to_micros

START = FIRST_DAY * DAY


class Days:
    """A clock of readings. `day` and `hour` say when each falls."""

    def __init__(self, days, every=10, seed=0):
        self.time = START + np.arange(0, round(days * DAY), round(every * MINUTE))
        self.day, self.hour = (self.time - START) / DAY, self.time % DAY / DAY * 24
        self.rng = np.random.default_rng(seed)

    def normal(self, mean, sd):
        return self.rng.normal(mean, sd, len(self.time))

    def rows(self, **features):
        values = [np.broadcast_to(column, self.time.shape) for column in features.values()]
        return Rows(self.time, tuple(features), np.array(values, float))


class Run:
    def __init__(self, rows=None, **settings):
        self.engine = Engine(Monitor("wearable", WearableSettings(**settings)))
        self.records, self.messages = [], []
        if rows is not None:
            self.feed(rows)

    def feed(self, rows):
        self.engine.absorb("w-1", rows)
        changes = self.engine.settle()
        self.records += changes.records
        self.messages += changes.alarms
        return self

    @property
    def raised(self):
        return [message for message in self.messages if message.state == "raised"]

    @property
    def warnings(self):
        return [message for message in self.raised if message.severity != "info"]

    @property
    def kinds(self):
        return [message.kind for message in self.warnings]

    def levels(self, feature):
        return [r for r in self.records if isinstance(r, DailyLevel) and r.feature == feature]


def day_of(message, start=START):
    return (to_micros(message.time) - start) / DAY


def read_devices(path, *features):
    with path.open(newline="") as file:
        lines = defaultdict(list)
        for line in csv.DictReader(file):
            lines[line["device_id"]].append(line)
    return [
        Rows(
            np.array([line["time"] for line in own], "datetime64[us]").astype(np.int64),
            features,
            np.array([[float(line[name] or "nan") for line in own] for name in features]),
        )
        for own in lines.values()
    ]
