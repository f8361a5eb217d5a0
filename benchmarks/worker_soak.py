"""One worker through a simulated year. It fails if memory grows once the windows are full."""

import sys

from benchmarks.harness.options import load_from_arguments
from benchmarks.harness.report import show
from benchmarks.harness.rig import running_servers
from tests.support.load import Load

WEEKS_TO_FILL = 12
ALLOWED_GROWTH = 0.05


def main() -> None:
    load = load_from_arguments(__doc__, Load(devices=100, days=364, interval=5))
    resident = {}
    with running_servers() as rig, rig.deployment() as deployment:
        worker = deployment.start_worker()
        for week in range(1, load.days // 7 + 1):
            deployment.send(load.columns(range(7 * week - 7, 7 * week)))
            deployment.wait_until_caught_up(timeout=600)
            resident[week] = worker.resident_bytes
    rows = [[str(week), f"{size / 1e6:.1f}"] for week, size in resident.items() if week % 4 == 0]
    show(str(load), ["Week", "Resident MB"], rows)
    growth = resident[max(resident)] / resident[WEEKS_TO_FILL] - 1
    print(f"Growth since week {WEEKS_TO_FILL}: {growth:+.1%}")
    if growth > ALLOWED_GROWTH:
        sys.exit("Memory is not flat.")


if __name__ == "__main__":
    main()
