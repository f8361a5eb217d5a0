"""What it costs each program to drain a topic that was filled beforehand.

Start-up is treated alike for all: each also drains the load of a single device, and that run's
cost is taken off. The clock stops when the last result is where a user would read it.
"""

import sys
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Self

from benchmarks import peers
from benchmarks.harness.rig import Rig
from tests.support.load import QUIET_DAYS, Load
from tests.support.processes import Process
from tests.support.workers import Deployment

PATIENCE_SECONDS = 3600

Form = Callable[[Load, range], Iterable[tuple[bytes, bytes]]]


@dataclass(frozen=True)
class Cost:
    HEADINGS = ("Readings", "CPU s", "Wall s", "Readings a CPU-second")

    readings: int
    cpu_seconds: float
    wall_seconds: float

    @classmethod
    def of(cls, process: Process, readings: int) -> Self:
        return cls(readings, process.cpu_seconds, time.monotonic() - process.started_at)

    def __sub__(self, other: "Cost") -> "Cost":
        return Cost(
            self.readings - other.readings,
            self.cpu_seconds - other.cpu_seconds,
            self.wall_seconds - other.wall_seconds,
        )

    @property
    def rate(self) -> float:
        return self.readings / self.cpu_seconds

    def figures(self) -> list[str]:
        seconds = (f"{self.cpu_seconds:.1f}", f"{self.wall_seconds:.1f}")
        return [f"{self.readings:,}", *seconds, f"{self.rate:,.0f}"]


def feed_history(deployment: Deployment, load: Load) -> None:
    """Take every device through its warm-up, so that each later day is judged and sealed."""
    worker = deployment.start_worker()
    deployment.send(load.columns(range(QUIET_DAYS)))
    _wait_for_days(deployment, load, QUIET_DAYS)
    worker.terminate()


def measure_worker(rig: Rig, load: Load, forms: Sequence[Form]) -> list[Cost]:
    """After the history, `load.days` more days in each form. Loading the state is included."""
    fill_numbas_cache(rig)
    start_ups = _run_worker(rig, replace(load, devices=1), forms)
    costs = _run_worker(rig, load, forms)
    return [cost - start_up for cost, start_up in zip(costs, start_ups, strict=True)]


@cache
def fill_numbas_cache(rig: Rig) -> None:
    """Compiling is paid once after installing. It must not pass for start-up and be taken off."""
    _run_worker(rig, Load(devices=1, days=6, interval=5), [Load.singles])


def _run_worker(rig: Rig, load: Load, forms: Sequence[Form]) -> list[Cost]:
    costs = []
    with rig.deployment() as deployment:
        feed_history(deployment, load)
        for number, form in enumerate(forms):
            first_day = QUIET_DAYS + number * load.days
            deployment.send(form(load, range(first_day, first_day + load.days)))
            worker = deployment.start_worker()
            _wait_for_days(deployment, load, first_day + load.days)
            costs.append(Cost.of(worker, load.readings))
            worker.terminate()
    return costs


def _wait_for_days(deployment: Deployment, load: Load, days: int) -> None:
    deployment.wait_until_stored(replace(load, days=days).readings, timeout=PATIENCE_SECONDS)


def measure_peer(
    rig: Rig,
    load: Load,
    script: str,
    python: Path | str = sys.executable,
    form: Form = Load.singles,
) -> Cost:
    command = [python, Path(peers.__file__).with_name(script)]
    start_up = _run_peer(rig, Load(devices=1, days=1, interval=60), form, command)
    return _run_peer(rig, load, form, command) - start_up


def _run_peer(rig: Rig, load: Load, form: Form, command: list[Path | str]) -> Cost:
    with rig.deployment() as deployment:
        deployment.send(form(load, range(load.days)))
        messages = sum(deployment.topics.ends(deployment.topic()).values())
        arguments = (deployment.broker, deployment.topic(), str(messages))
        peer = deployment.start(*command, *arguments, **peers.TELEMETRY_OFF)
        peer.wait_for(
            lambda: "done\n" in peer.log, "the peer", timeout=PATIENCE_SECONDS, interval=0.02
        )
        return Cost.of(peer, load.readings)
