"""A sliding window's KS and PSI beside river's and Frouros's incremental KS, on one feature.

They evaluate after every reading. Driftward evaluates when a pane closes, which by default is once
a day; the shorter panes show what it would cost to evaluate as often as they do.
"""

import subprocess
import sys
import tempfile
import time
from collections import deque
from pathlib import Path

import numpy as np

from benchmarks.harness.report import show
from benchmarks.peers import peer_environment, peer_python, sliding_app
from driftward.stats.contrast import contrast
from driftward.stats.tables import add, subtract, tabulate, thin

DAY = 1440
WINDOW = 3 * DAY
STEPS = 400
PANES = {"a day (1,440 readings)": DAY, "an hour (60 readings)": 60, "every reading": 1}


def time_driftward(readings: np.ndarray, pane: int) -> float:
    reference = tabulate(readings[None, :WINDOW])
    arriving = readings[WINDOW : 2 * WINDOW + STEPS * pane].reshape(-1, 1, pane)
    panes = deque(thin(tabulate(each)) for each in arriving[:-STEPS])
    window = tabulate(readings[None, WINDOW : 2 * WINDOW])
    contrast(reference, subtract(add(window, panes[0]), panes[0]))  # Load the compiled code.
    start = time.process_time()
    for each in arriving[-STEPS:]:
        panes.append(thin(tabulate(each)))
        window = subtract(add(window, panes[-1]), panes.popleft())
        contrast(reference, window)
    return (time.process_time() - start) / (STEPS * pane)


def time_peer(name: str, readings: np.ndarray) -> float:
    python = sys.executable if name == "river" else peer_python(name)
    with tempfile.NamedTemporaryFile(suffix=".npy") as file:
        np.save(Path(file.name), readings)
        command = [python, sliding_app.__file__, name, file.name, str(WINDOW)]
        return float(subprocess.check_output(command, env=peer_environment()))


def main() -> None:
    continuous = np.random.default_rng(0).normal(70, 10, 2 * WINDOW + STEPS * DAY)
    for kind, readings in (("whole numbers", continuous.round()), ("continuous", continuous)):
        river, frouros = time_peer("river", readings), time_peer("frouros", readings)
        times = [
            ("river: KS", "every reading", river),
            ("Frouros: KS, p", "every reading", frouros),
            *(("driftward: KS, p, PSI", n, time_driftward(readings, p)) for n, p in PANES.items()),
        ]
        rows = [
            [name, often, f"{1e6 * seconds:,.3f}", f"{min(river, frouros) / seconds:,.2f}x"]
            for name, often, seconds in times
        ]
        header = ["Library", "Evaluates", "CPU-µs a reading", "Over the best peer"]
        show(f"A window of {WINDOW:,} readings, {kind}", header, rows)


if __name__ == "__main__":
    main()
