"""A large CSV file of healthy readings, and what a command costs to run."""

import os
import subprocess
import time
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import NamedTuple


class Cost(NamedTuple):
    cpu_seconds: float
    seconds: float
    peak_megabytes: float


def write_export(path: Path, rows: int, devices: int, features: int = 4) -> Path:
    """A reading a minute, in order of time. Half of the features are whole numbers."""
    # In another process, since each later child would inherit this one's peak memory.
    with ProcessPoolExecutor(1) as pool:
        pool.submit(_write_export, path, rows, devices, features).result()
    return path


def _write_export(path: Path, rows: int, devices: int, features: int) -> None:
    import duckdb

    def noise(seed: int) -> str:
        return f"(hash(i, {seed}) % 1000 + hash(i, -1 - {seed}) % 1000) / 1000"

    columns = [f"(50 + 15 * {noise(0)})::INT AS heart_rate", "(hash(i) % 9 = 0)::INT * 60 AS steps"]
    columns += [
        f"round(30 + 4 * {noise(n)}, {2 if n % 2 else 1}) AS sensor_{n}" for n in range(2, features)
    ]
    minute = f"TIMESTAMP '2026-01-05' + INTERVAL (i // {devices}) MINUTE"
    duckdb.sql(f"""
        SELECT 'watch-' || i % {devices} AS device_id,
            strftime({minute}, '%Y-%m-%dT%H:%M:%SZ') AS time, {", ".join(columns)}
        FROM range({rows}) AS numbers(i)
    """).write_csv(str(path))


def cost_of(command: Sequence[str | Path], env: dict[str, str] | None = None) -> Cost:
    """The whole process, start-up included."""
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, env=env) as child:
        _, status, usage = os.wait4(child.pid, 0)
    if status:
        raise SystemExit(f"Failed: {' '.join(map(str, command))}")
    return Cost(
        usage.ru_utime + usage.ru_stime, time.perf_counter() - start, usage.ru_maxrss / 1024
    )
