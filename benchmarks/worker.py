"""The whole worker, with default monitors, beside its peers on the same broker.

The worker is timed once the fleet has warmed up: on each timed day, every device's pane is closed
and judged and an older one is sealed. To save time the peers get less of the same stream: those
without state about a million events, and Faust two devices, whose last day alone it judges.
"""

from dataclasses import replace

from benchmarks.harness.consumers import Cost, measure_peer, measure_worker
from benchmarks.harness.options import load_from_arguments
from benchmarks.harness.report import show
from benchmarks.harness.rig import running_servers
from benchmarks.peers import peer_python
from tests.support.load import QUIET_DAYS, Load


def main() -> None:
    load = load_from_arguments(__doc__, Load(devices=2000, days=2, interval=1))
    one_day = replace(load, days=1, interval=max(load.interval, 3))
    two_devices = replace(load, devices=2, days=QUIET_DAYS + 1)
    with running_servers() as rig:
        singles, columns = measure_worker(rig, load, [Load.singles, Load.columns])
        costs = {
            "Driftward": singles,
            "Faust: Record, Table, textbook formulas": measure_peer(
                rig, two_devices, "faust_app.py"
            ),
            "Quix Streams: decode and count": measure_peer(
                rig, one_day, "quix_app.py", peer_python("quixstreams")
            ),
            "aiokafka and msgspec: decode": measure_peer(rig, one_day, "aiokafka_app.py"),
        }
        in_columns = {
            "Driftward": columns,
            "aiokafka and msgspec: decode": measure_peer(
                rig, load, "aiokafka_app.py", form=Load.columns
            ),
        }
    rows = [
        [name, *cost.figures(), f"{singles.rate / cost.rate:.2f}x"] for name, cost in costs.items()
    ]
    show(f"Single events: {load}", ["Program", *Cost.HEADINGS, "Driftward's ratio"], rows)
    rows = [
        [name, *cost.figures(), f"{cost.rate / singles.rate:.1f}x"]
        for name, cost in in_columns.items()
    ]
    header = ["Program", *Cost.HEADINGS, "To Driftward's singles"]
    show("Column form, 60 readings a message", header, rows)


if __name__ == "__main__":
    main()
