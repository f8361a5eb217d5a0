"""The engine driven as a store would drive it, with its tables kept in memory."""

from datetime import UTC, datetime
from itertools import pairwise
from operator import attrgetter

import msgspec
import numpy as np

from driftward.config.common import WindowSettings
from driftward.config.wearable import WearableSettings
from driftward.engine import Engine
from driftward.events.reference import Reference
from driftward.events.rows import Rows
from driftward.monitors.judge import Monitor
from driftward.records.alarms import AlarmEvent
from driftward.records.drift import WeeklyDrift
from driftward.times import MINUTE, to_micros

MONDAY = to_micros(datetime(2026, 3, 2, tzinfo=UTC))


def readings(every=MINUTE, start=MONDAY, time=None, **features):
    values = np.array(list(features.values()), float)
    time = start + every * np.arange(values.shape[1]) if time is None else np.array(time, np.int64)
    return Rows(time, tuple(features), values)


def wearable(reference=None, windows=None, **settings):
    settings = WearableSettings(
        windows=windows or WindowSettings(), reference=reference and "reference.csv", **settings
    )
    return Monitor("wearable", settings, reference and Reference(reference, np.empty(0)))


class Run:
    """Feeds `rows`, cut at `cuts`. After each piece the source is stored and loaded again."""

    def __init__(self, rows=None, cuts=(), monitor=None):
        self.engine = Engine(monitor or wearable())
        self.parts, self.rows, self.refused, self.repeats, self.wrong_clocks = {}, {}, [], 0, 0
        for start, end in pairwise(sorted({0, *cuts, len(rows)})) if rows else ():
            self.feed(rows[start:end])

    def feed(self, rows):
        outcome = self.engine.absorb("w-1", rows)
        self.refused += [(int(rows.time[r.position]), r.reason) for r in outcome.refusals]
        self.repeats += outcome.repeats
        self.wrong_clocks += len(outcome.wrong_clock)
        changes = self.engine.settle()
        for kind, where in changes.retractions:
            self.rows = {
                key: row
                for key, row in self.rows.items()
                if type(row) is not kind or any(getattr(row, k) != v for k, v in where.items())
            }
        for record in changes.records:
            self.rows[record.table, attrgetter(*record.key)(record)] = record
        self.parts |= self.engine.flush()["w-1"]
        self.parts = {name: blob for name, blob in self.parts.items() if blob is not None}
        self.engine.restore("w-1", dict(self.parts))
        return self

    def of(self, kind):
        return sorted((r for r in self.rows.values() if type(r) is kind), key=attrgetter(*kind.key))

    @property
    def weeks(self):
        return self.of(WeeklyDrift)

    @property
    def alarms(self):
        return sorted(self.of(AlarmEvent), key=attrgetter("time", "sequence"))

    @property
    def tables(self):
        """As JSON, in which one NaN equals another."""
        return {key: msgspec.json.encode(row, order="sorted") for key, row in self.rows.items()}
