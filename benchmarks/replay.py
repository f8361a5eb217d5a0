"""`replay` of a large CSV file into SQLite, beside only sorting it, and beside pandas and SciPy.

A tenth of the rows, from a tenth of the devices, shows how time and memory grow. `--shapes` times
smaller files of other shapes instead, in a minute or two.
"""

import argparse
import sys
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.harness.exports import Cost, Export, cost_of
from benchmarks.harness.report import show
from tests.support.workers import DRIFTWARD

PEERS = {
    "duckdb": "DuckDB, only reading and sorting",
    "pandas": "pandas, only reading and sorting",
    "textbook": "pandas, textbook PSI, SciPy's KS",
}
_USUAL = Export(1_000_000, sources=20)
SHAPES = {
    "small": Export(1_000, sources=1),
    "by-time": _USUAL,
    "by-device": replace(_USUAL, order="source"),
    "shuffled": replace(_USUAL, order="shuffled"),
    "epoch-times": replace(_USUAL, times="epoch"),
    "offsets": replace(_USUAL, times="offset"),
    "american-times": replace(_USUAL, times="American"),
    "integers": replace(_USUAL, decimals=(0,)),
    "continuous": replace(_USUAL, decimals=(6,)),
    "10-devices": replace(_USUAL, sources=10),
    "10000-devices": replace(_USUAL, sources=10_000),
    "200-features": Export(50_000, sources=2, features=200),
    "embeddings": Export(10_000, sources=5, embedding=768),
}


def replay(file: Path) -> Cost:
    config = file.with_suffix(".toml")
    config.touch()  # The defaults, whatever the environment names.
    database = file.with_suffix(".db")
    return cost_of([DRIFTWARD, "replay", file, "--db", database, "--config", config])


def peer(name: str, file: Path) -> Cost:
    return cost_of([sys.executable, "-m", "benchmarks.peers.replay_app", name, file])


def time_large(folder: Path, export: Export, peers: list[str]) -> None:
    tenth = replace(export, rows=export.rows // 10, sources=max(export.sources // 10, 1))
    file = export.write(folder / "all.csv")
    whole = replay(file)
    costs = {
        "replay": whole,
        "replay, a tenth of the rows": replay(tenth.write(folder / "tenth.csv")),
        **{PEERS[name]: peer(name, file) for name in peers},
    }
    show(
        f"{export.rows:,} rows, {export.sources:,} devices, {export.features} features",
        ["", "CPU seconds", "Of replay's", "Seconds", "Peak MB"],
        [
            [name, f"{cpu:.1f}", f"{cpu / whole.cpu_seconds:.2f}", f"{wall:.1f}", f"{peak:.0f}"]
            for name, (cpu, wall, peak) in costs.items()
        ],
    )


def time_shapes(folder: Path, names: list[str]) -> None:
    rows = []
    for name in names:
        export = SHAPES[name]
        cpu, wall, peak = replay(export.write(folder / f"{name}.csv"))
        rows.append([name, f"{export.rows:,}", f"{cpu:.1f}", f"{wall:.1f}", f"{peak:.0f}"])
    show(
        "Other shapes of file, start-up included",
        ["", "Rows", "CPU seconds", "Seconds", "Peak MB"],
        rows,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=10_000_000)
    parser.add_argument("--devices", type=int, default=200)
    parser.add_argument("--features", type=int, default=4)
    parser.add_argument("--peers", nargs="*", choices=PEERS, default=list(PEERS))
    parser.add_argument("--shapes", nargs="*", choices=SHAPES, help="all, if none is named")
    size = parser.parse_args()
    with TemporaryDirectory() as name:
        folder = Path(name)
        replay(Export(20_000, sources=1).write(folder / "warm.csv"))  # fills Numba's cache
        if size.shapes is None:
            time_large(folder, Export(size.rows, size.devices, size.features), size.peers)
        else:
            time_shapes(folder, size.shapes or list(SHAPES))


if __name__ == "__main__":
    main()
