"""The fleet jobs in real workers."""

from driftward.drivers.embedded import EmbeddedRun
from driftward.drivers.fleet import judge_fleet
from driftward.events.encoding import encode_rows
from driftward.simulate.wearables import Fleet, Injection
from driftward.store.database import open_database
from tests.support.alarms import WEARABLE
from tests.support.workers import Deployment

FAULT = Injection("offset", day=14.3, cohort={"firmware": "4.2"})
TOML = """
monitors.wearable = { kind = "wearable" }
monitors.scan = { kind = "scan", silent_after = "3s" }
"""


def replayed(devices, path):
    with open_database(str(path), create=True) as database:
        run = EmbeddedRun(database, lambda _: WEARABLE)
        list(run.feed((WEARABLE.name, device.id, device.rows) for device in devices))
        return judge_fleet(database, WEARABLE.name, WEARABLE.settings)


def test_two_workers_raise_one_incident_as_replay_does_and_one_alarm_for_a_silent_clinic(
    broker, timescale_url, tmp_path
):
    devices = list(Fleet(36, 22, every=30, faults=(FAULT,), late_syncs=False))
    with Deployment(broker, timescale_url, tmp_path, toml=TOML) as deployment:
        workers = [deployment.start_worker() for _ in range(2)]
        (expected,) = replayed(devices, tmp_path / "replayed.db")
        deployment.wait_for_members(2)
        for worker in workers:
            worker.wait_until_ready()
        scan = b'{"clinic_id": "leeds", "scan_id": "s-1", "time": "2026-03-02T08:15:00Z"}'
        deployment.send([("leeds", scan)], to="scan")
        deployment.send(
            (device.id, message)
            for device in devices
            for message in encode_rows("wearable", device.id, device.rows)
        )
        shared = "SELECT count(*) FROM alarms WHERE rule LIKE 'incident%' OR rule = 'silence'"
        deployment.wait_for(lambda: deployment.scalar(shared) == 2, "both alarms", interval=0.5)
        deployment.wait_until_caught_up()

        published = deployment.published()
        assert [m["alarm_id"] for m in published if m["kind"] == "cohort_drift"] == [
            expected.alarm_id
        ]
        silent = [m["source_id"] for m in published if m["evidence"].get("fault") == "silence"]
        assert silent == ["leeds"]
        homes = deployment.query(
            "SELECT DISTINCT partition FROM incident_alarms JOIN owners USING (monitor, source_id)"
        )
        assert len(homes) > deployment.config.kafka.partitions / 2  # more than one worker holds
