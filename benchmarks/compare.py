"""`driftward.compare` beside other libraries' KS checks, on the same simulated tables.

Driftward's time includes PSI, missingness and verdicts, and starts from an unprepared reference.
From 10,000 reference rows NannyML estimates the distance from bins; it never gives a p-value.
"""

import argparse
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

import driftward
from benchmarks.harness.report import show
from benchmarks.peers import compare_app, peer_environment, peer_python

PEERS = ("scipy", "frouros", "evidently", "nannyml")


class Case(NamedTuple):
    name: str
    pairs: int
    features: int
    reference: int
    current: int
    shift: float = 0.0
    decimals: int = 12

    def tables(self) -> tuple[np.ndarray, np.ndarray]:
        rng = np.random.default_rng(0)
        reference = rng.normal(70, 10, (self.pairs, self.reference, self.features))
        current = rng.normal(70 + 10 * self.shift, 10, (self.pairs, self.current, self.features))
        return reference.round(self.decimals), current.round(self.decimals)


CASES = (
    Case("34 features, 5,000 against 1,000", 1, 34, 5000, 1000),
    Case("the same, shifted by 0.3 sd", 1, 34, 5000, 1000, shift=0.3),
    Case("the same, whole numbers", 1, 34, 5000, 1000, decimals=0),
    Case("200 devices, 4 features, 2,000 against 500", 200, 4, 2000, 500),
    Case("4 features, a million rows a side", 1, 4, 1_000_000, 1_000_000),
)
WIDE_CASES = (
    Case("200 features, 7,000 against 1,300", 1, 200, 7000, 1300),
    Case("the same, whole numbers", 1, 200, 7000, 1300, decimals=0),
)


def time_peer(name: str, tables: Path) -> float:
    python = sys.executable if name == "scipy" else peer_python(name)
    command = [python, compare_app.__file__, name, tables]
    return float(subprocess.check_output(command, env=peer_environment()).split()[-1])


def measure(case: Case, peers: list[str], folder: Path) -> list[str]:
    reference, current = case.tables()
    np.savez(folder / "tables.npz", reference=reference, current=current)
    checks = [partial(driftward.compare, *pair) for pair in zip(reference, current, strict=True)]
    ours = compare_app.quickest_pass(checks)
    theirs = [time_peer(name, folder / "tables.npz") for name in peers]
    milliseconds = [f"{1000 * seconds:,.1f}" for seconds in (ours, *theirs)]
    return [case.name, *milliseconds, f"{min(theirs) / ours:.1f}x"]


def time_wide_table(case: Case) -> list[str]:
    (reference,), (current,) = case.tables()
    calls = partial(driftward.compare, reference, current), partial(driftward.calibrate, reference)
    return [case.name, *(f"{1000 * compare_app.quickest_pass([call]):,.0f}" for call in calls)]


def time_commands(folder: Path) -> list[list[str]]:
    files = [folder / "reference.csv", folder / "current.csv"]
    for path, table in zip(files, Case("", 1, 4, 2000, 500).tables(), strict=True):
        np.savetxt(path, table[0], "%.2f", ",", header="a,b,c,d", comments="")

    def wall_time(*arguments: str | Path) -> float:
        start = time.perf_counter()
        command = [Path(sys.executable).with_name("driftward"), *arguments]
        subprocess.run(command, check=True, capture_output=True)
        return time.perf_counter() - start

    commands = {"--help": [], "compare": files, "calibrate": files[:1]}
    return [
        [f"driftward {name}", f"{min(wall_time(name, *given) for _ in range(4)):.2f}"]
        for name, given in commands.items()
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peers", nargs="+", choices=PEERS, default=list(PEERS))
    peers = parser.parse_args().peers
    with tempfile.TemporaryDirectory() as folder:
        rows = [measure(case, peers, Path(folder)) for case in CASES]
        show("compare, in CPU-milliseconds", ["Case", "driftward", *peers, "Over the best"], rows)
        wide = list(map(time_wide_table, WIDE_CASES))
        show("A wide table, in CPU-milliseconds", ["Case", "compare", "calibrate"], wide)
        show("Commands on a small file, warm", ["Command", "Seconds"], time_commands(Path(folder)))


if __name__ == "__main__":
    main()
