"""The worker's speed on a large fleet, against that on a tenth of it."""

from dataclasses import replace

from benchmarks.harness.consumers import Cost, measure_worker
from benchmarks.harness.options import load_from_arguments
from benchmarks.harness.report import show
from benchmarks.harness.rig import running_servers
from tests.support.load import Load


def main() -> None:
    large = load_from_arguments(__doc__, Load(devices=20_000, days=1, interval=1))
    small = replace(large, devices=large.devices // 10)
    with running_servers() as rig:
        costs = {load: measure_worker(rig, load, [Load.singles])[0] for load in (small, large)}
    rows = [
        [f"{load.devices:,}", *cost.figures(), f"{cost.rate / costs[small].rate:.0%}"]
        for load, cost in costs.items()
    ]
    show(str(large), ["Devices", *Cost.HEADINGS, "Of the small fleet's"], rows)


if __name__ == "__main__":
    main()
