"""The wearable judge's CPU time and state, for a device with 4 features read every minute."""

import statistics
import time
from collections import defaultdict

from benchmarks.harness.report import show
from driftward.config.wearable import WearableSettings
from driftward.engine import Engine
from driftward.monitors.judge import Monitor
from driftward.simulate.wearables import Fleet

FEATURES = ("heart_rate", "spo2", "skin_temperature", "steps")
SINGLE_EVENTS = 1_000


def time_calls(judge, method, seconds):
    untimed = getattr(judge, method)

    def timed(*arguments):
        start = time.thread_time()
        untimed(*arguments)
        seconds[method].append(time.thread_time() - start)

    setattr(judge, method, timed)


def main():
    rows = Fleet(1, 365, every=1, late_syncs=False).device(0).rows.aligned(FEATURES)
    engine = Engine(Monitor("wearable", WearableSettings()))
    engine.absorb("warm-up", rows)  # compiles the kernels
    judge, seconds = engine.touch("timed").judges[0], defaultdict(list)
    time_calls(judge, "close", seconds)
    time_calls(judge, "glance", seconds)
    engine.absorb("timed", rows[:-SINGLE_EVENTS])
    whole_days = seconds.pop("glance")
    for event in range(len(rows) - SINGLE_EVENTS, len(rows)):
        engine.absorb("timed", rows[event : event + 1])
    engine.settle()
    parts = engine.flush()["timed"]
    stored = sum(len(part) for name, part in parts.items() if name.startswith(judge.name))
    calls = {
        "Judging a day": seconds["close"],
        "Acute look, a day at once": whole_days,
        "Acute look, one event": seconds["glance"],
    }
    figures = [(name, f"{statistics.mean(each) * 1e6:.0f} µs") for name, each in calls.items()]
    show("Wearable judge", ("", "Mean"), [*figures, ("Stored state", f"{stored / 1000:.1f} kB")])


if __name__ == "__main__":
    main()
