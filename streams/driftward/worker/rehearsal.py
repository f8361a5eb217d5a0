"""Compiling and importing ahead of the first real event, so that no alarm waits for it."""

from collections.abc import Iterable

import numpy as np

from driftward.engine import Engine
from driftward.events.rows import Rows
from driftward.monitors.judge import Monitor
from driftward.times import HOUR

_READINGS = 1_000


def rehearse(monitors: Iterable[Monitor]) -> None:
    """Each wearable monitor judges a made-up shift, and the results are thrown away."""
    readings = np.random.default_rng(0).normal(62, 4, (1, _READINGS))
    readings[:, -_READINGS // 4 :] += 20
    rows = Rows(np.arange(_READINGS) * (HOUR // 2), ("heart_rate",), readings)
    for monitor in monitors:
        if monitor.settings.kind == "wearable":
            engine = Engine(Monitor(monitor.name, monitor.settings))
            engine.absorb("rehearsal", rows)
            engine.settle()
