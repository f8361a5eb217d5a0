"""Reviews, webhooks and erasure against a running worker."""

import base64
import json

from tests.support.commands import run
from tests.support.load import Load
from tests.support.receivers import TRICKLE, Receiver
from tests.support.traces import tables_naming
from tests.support.workers import Deployment

SECRET = base64.b64encode(bytes(32)).decode()


def command(deployment, *arguments):
    result = run(*arguments, "--db", deployment.db)
    assert result.code == 0, result.err
    return result.out


def warnings_raised(deployment):
    messages = deployment.published()
    return [m for m in messages if m["state"] == "raised" and m["severity"] != "info"]


def faulty(days):
    """Two devices that gain 15 bpm for good."""
    load = Load(devices=11, days=30, interval=30)
    return (message for message in load.columns(days) if message[0] in (b"w-0", b"w-10"))


def about(alarm_id, messages):
    return [message for message in messages if message["alarm_id"] == alarm_id]


def test_an_accepted_change_shows_on_the_topic_and_alarms_no_more(broker, timescale_url, tmp_path):
    with Receiver() as alive, Receiver(TRICKLE) as dead:
        toml = f'webhooks.dead = {{url = "{dead.url}", timeout = 60}}\n'
        toml += f'webhooks.alive.url = "{alive.url}"'
        with Deployment(broker, timescale_url, tmp_path, toml=toml) as deployment:
            deployment.start_worker(DRIFTWARD_WEBHOOK_SECRET=SECRET).wait_until_ready()
            deployment.send(faulty(range(16)))
            deployment.wait_until_caught_up()
            raised = {m["source_id"]: m["alarm_id"] for m in warnings_raised(deployment)}
            accepted, kept = raised["w-0"], raised["w-10"]

            command(deployment, "snooze", accepted, "--for", "1s")
            deployment.wait_for(lambda: "snooze_ended" in str(alive.messages), "the snooze to end")
            command(deployment, "resolve", accepted, "--reason", "New drug", "--new-baseline")
            command(deployment, "resolve", kept, "--reason", "Strap tightened")
            deployment.send(faulty(range(16, 30)))
            deployment.wait_until_caught_up()

            own = about(accepted, deployment.published())
            assert [m["sequence"] for m in own] == list(range(1, len(own) + 1))
            assert [m["state"] for m in own[-3:]] == ["acknowledged", "escalated", "resolved"]
            assert own[-1]["evidence"]["review"]["new_baseline"] is True
            sources = sorted(m["source_id"] for m in warnings_raised(deployment))
            assert sources == ["w-0", "w-10", "w-10"]
            deployment.wait_for(lambda: about(accepted, alive.messages) == own, "the webhook")
            assert len(dead.requests) == 1  # and it is still answering that one


def reading(device, minute):
    event = {"device_id": device, "time": f"2026-01-05T08:{minute:02}:00Z", "heart_rate": 60}
    return json.dumps(event).encode()


def scan(number, subject, **more):
    time = f"2026-01-05T08:{number:02}:00Z"
    event = {"clinic_id": "leeds", "scan_id": f"of-{subject}-{number}", "time": time}
    return event | {"subject_id": subject, "score": 0.5} | more


def as_message(value):
    return b"leeds", json.dumps(value).encode()


def test_a_worker_follows_an_erasure_and_republishes_nothing_of_it(broker, timescale_url, tmp_path):
    with Deployment(broker, timescale_url, tmp_path) as deployment:
        deployment.start_worker().wait_until_ready()
        devices = ("gone-device", "w-2")
        deployment.send((d.encode(), reading(d, m)) for d in devices for m in range(3))
        deployment.send(map(as_message, [scan(1, "gone-patient"), scan(2, "p-2")]), to="scan")
        deployment.wait_until_caught_up()
        command(deployment, "erase", "gone-device", "--yes")
        command(deployment, "erase", "leeds", "--subject", "gone-patient", "--yes")

        late = {"time": "2026-02-01T00:00:00Z", "label": 1}
        labels = [
            {"device_id": "gone-device", "id": "e-1"} | late,
            {"clinic_id": "leeds", "scan_id": "of-gone-patient-1"} | late,
            {"clinic_id": "leeds", "scan_id": "of-p-2-2"} | late,
        ]
        deployment.send(map(as_message, labels), to="labels")
        deployment.send((d.encode(), reading(d, 5)) for d in devices)
        deployment.send([(None, reading("gone-device", 6)), (None, reading("gone-device", 7)[:-3])])
        mixed, broken = [scan(3, "gone-patient"), scan(4, "p-2")], scan(5, "gone-patient", score=[])
        alone, unrelated = scan(6, "gone-patient"), scan(7, "p-2", score=[])
        deployment.send(map(as_message, [mixed, broken, alone, unrelated]), to="scan")
        deployment.wait_until_caught_up()

        assert tables_naming(deployment.db, "gone-") == set()
        deployment.wait_until_stored(4)
        assert deployment.scalar("SELECT count(*) FROM scans") == 2
        assert deployment.scalar("SELECT count(*) FROM labels") == 1
        rejects = deployment.published("rejects")
        assert "gone-" not in json.dumps(rejects)
        reasons = sorted(reject["reason"] for reject in rejects)
        assert reasons == ["bad_json", *["erased"] * 4, "wrong_type", "wrong_type"]
        assert [json.loads(r["payload"]) for r in rejects if r["payload"]] == [unrelated]
