"""What a device with full windows costs in the worker's memory and in the database.

The figure is the slope between two fleets, which leaves out the interpreter. In a smaller fleet
the worker's buffers are still filling, and would count as well.
"""

from dataclasses import replace

from benchmarks.harness.options import load_from_arguments
from benchmarks.harness.report import show
from benchmarks.harness.rig import Rig, running_servers
from tests.support.load import Load


def footprint(rig: Rig, load: Load) -> dict[str, float]:
    with rig.deployment() as deployment:
        worker = deployment.start_worker()
        for day in range(load.days):
            deployment.send(load.columns([day]))
            deployment.wait_until_caught_up(timeout=600)
        deployment.wait_until_stored(load.readings)
        return {
            "Worker, resident": worker.resident_bytes,
            "Packed state": deployment.scalar("SELECT sum(length(data)) FROM source_state"),
            "Database on disk": deployment.scalar("SELECT pg_database_size(current_database())"),
        }


def main() -> None:
    # 28 days of reference and 4 of allowed lateness are behind the current day by day 36.
    large = load_from_arguments(__doc__, Load(devices=2000, days=36, interval=1))
    small = replace(large, devices=large.devices // 5)
    with running_servers() as rig:
        lower, upper = footprint(rig, small), footprint(rig, large)
    added = large.devices - small.devices
    rows = []
    for name, low in lower.items():
        totals = (f"{size / 1e6:.0f} MB" for size in (low, upper[name]))
        rows.append([name, *totals, f"{(upper[name] - low) / added / 1e3:.0f} KB"])
    show(str(large), ["", f"{small.devices} devices", f"{large.devices} devices", "A device"], rows)


if __name__ == "__main__":
    main()
