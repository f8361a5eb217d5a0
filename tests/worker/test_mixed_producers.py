"""One source whose messages come partly with its key and partly without."""

import json

from tests.support.workers import Deployment

HOURS = 30 * 24


def messages(device, is_keyed):
    for hour in range(HOURS):
        event = {"device_id": device, "time": 1_800_000_000 + hour * 3_600, "heart_rate": 60}
        yield device.encode() if is_keyed(hour) else None, json.dumps(event).encode()


def test_a_backfill_loses_nothing_however_its_keys_are_mixed(broker, tmp_path):
    mixes = {
        "keyed-later": lambda hour: hour >= HOURS // 2,
        "keyed-first": lambda hour: hour < HOURS // 2,
        "alternating": lambda hour: hour % 2,
    }
    with Deployment(broker, str(tmp_path / "embedded.db"), tmp_path) as deployment:
        for device, is_keyed in mixes.items():
            deployment.send(messages(f"{device} before", is_keyed))
        deployment.start_worker().wait_until_ready()
        for device, is_keyed in mixes.items():
            deployment.send(messages(f"{device} live", is_keyed))
        deployment.wait_until_caught_up()

        counts = deployment.query("SELECT source_id, events FROM sources")

    assert {row["source_id"]: row["events"] for row in counts} == {
        f"{device} {when}": HOURS for device in mixes for when in ("before", "live")
    }
