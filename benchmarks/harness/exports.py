"""A large CSV file of healthy readings, and what a command costs to run."""

import os
import subprocess
import time
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

_ORDERS = {"time": "", "source": "ORDER BY i % {sources}, i", "shuffled": "ORDER BY hash(i)"}
_TIMES = {
    "ISO": "strftime(moment, '%Y-%m-%dT%H:%M:%SZ')",
    "offset": "strftime(moment, '%Y-%m-%d %H:%M:%S.%g+01:00')",
    "epoch": "epoch_ms(moment)",
    "American": "strftime(moment + INTERVAL 10 DAY, '%-m/%-d/%Y %-I:%M:%S %p')",
}


class Cost(NamedTuple):
    cpu_seconds: float
    seconds: float
    peak_megabytes: float


@dataclass(frozen=True)
class Export:
    """Each source has a row a minute. With an `embedding` the rows are scans, one an hour."""

    rows: int
    sources: int = 200
    features: int = 4
    order: str = "time"  # a key of `_ORDERS`
    times: str = "ISO"  # a key of `_TIMES`
    decimals: tuple[int, ...] = (0, 0, 1, 2)  # of each feature in turn
    embedding: int = 0

    def write(self, path: Path) -> Path:
        # In another process, since each later child would inherit this one's peak memory.
        with ProcessPoolExecutor(1) as pool:
            pool.submit(_write_csv, self._query(), path).result()
        return path

    def _query(self) -> str:
        source, step = ("clinic_id", "HOUR") if self.embedding else ("device_id", "MINUTE")
        columns = [f"'source-' || i % {self.sources} AS {source}", f"{_TIMES[self.times]} AS time"]
        columns += map(self._feature, range(self.features))
        if self.embedding:
            columns += ["'scan-' || i AS scan_id", f"{_noise(-1, 4)} / 2 AS score"]
            columns += [f"{_noise(-2 - n, 4)} AS embedding_{n}" for n in range(self.embedding)]
        return f"""
            SELECT {", ".join(columns)} FROM (
                SELECT i, TIMESTAMP '2026-01-05' + INTERVAL (i // {self.sources}) {step} AS moment
                FROM range({self.rows}) AS numbers(i)
                {_ORDERS[self.order].format(sources=self.sources)}
            )
        """

    def _feature(self, at: int) -> str:
        if at == 1 and not self.embedding:
            return "(hash(i) % 9 = 0)::INT * 60 AS steps"
        decimals = self.decimals[at % len(self.decimals)]
        name, low, spread = ("heart_rate", 50, 15) if at == 0 else (f"sensor_{at}", 30, 4)
        return f"({low} + {spread} * {_noise(at, 6)})::DECIMAL(12, {decimals}) AS {name}"


def _noise(seed: int, decimals: int) -> str:
    """From 0 to 2, and commonest in the middle."""
    steps = 10**decimals
    return f"(hash(i, {seed}, 1) % {steps} + hash(i * 31, {seed}) % {steps}) / {steps}"


def _write_csv(query: str, path: Path) -> None:
    import duckdb

    duckdb.sql("SET enable_progress_bar = false; SET disabled_optimizers = 'common_subexpressions'")
    duckdb.sql(query).write_csv(str(path))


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
