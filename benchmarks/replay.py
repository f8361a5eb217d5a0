"""`replay` of a large CSV file into SQLite, beside only sorting it, and beside pandas and SciPy.

A tenth of the rows, from a tenth of the devices, shows how time and memory grow.
"""

import argparse
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.harness.exports import Cost, cost_of, write_export
from benchmarks.harness.report import show
from tests.support.workers import DRIFTWARD

PEERS = {
    "duckdb": "DuckDB, only reading and sorting",
    "pandas": "pandas, only reading and sorting",
    "textbook": "pandas, textbook PSI, SciPy's KS",
}


def replay(file: Path) -> Cost:
    config = file.with_suffix(".toml")
    config.touch()  # The defaults, whatever the environment names.
    return cost_of([DRIFTWARD, "replay", file, "--db", file.with_suffix(".db"), "--config", config])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=10_000_000)
    parser.add_argument("--devices", type=int, default=200)
    parser.add_argument("--features", type=int, default=4)
    parser.add_argument("--peers", nargs="*", choices=PEERS, default=list(PEERS))
    size = parser.parse_args()
    with TemporaryDirectory() as name:
        folder = Path(name)
        replay(write_export(folder / "warm.csv", 20_000, 1))  # fills Numba's cache
        few = max(size.devices // 10, 1)
        tenth = replay(write_export(folder / "tenth.csv", size.rows // 10, few, size.features))
        file = write_export(folder / "all.csv", size.rows, size.devices, size.features)
        whole = replay(file)
        costs = {"replay": whole, "replay, a tenth of the rows": tenth}
        for peer in size.peers:
            costs[PEERS[peer]] = cost_of(
                [sys.executable, "-m", "benchmarks.peers.replay_app", peer, file]
            )
    show(
        f"{size.rows:,} rows, {size.devices:,} devices, {size.features} features",
        ["", "CPU seconds", "Of replay's", "Seconds", "Peak MB"],
        [
            [name, f"{cpu:.1f}", f"{cpu / whole.cpu_seconds:.2f}", f"{wall:.1f}", f"{peak:.0f}"]
            for name, (cpu, wall, peak) in costs.items()
        ],
    )


if __name__ == "__main__":
    main()
