import base64
import hashlib
import hmac
import json
import logging
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import pytest

from driftward.config.loading import load_config
from driftward.config.notifications import Webhook
from driftward.errors import InputError
from driftward.notifications import queue
from driftward.notifications.courier import Courier
from driftward.notifications.signing import signed_headers
from driftward.records.notifications import Delivery
from driftward.records.pipeline import Outgoing
from driftward.store import reviews, rows
from tests.support.alarms import make_live, raise_alarm, stored
from tests.support.commands import run
from tests.support.receivers import TRICKLE, Receiver

SECRET = b"a secret of more than 24 bytes"


@pytest.fixture(autouse=True)
def _secret(monkeypatch):
    monkeypatch.setenv("DRIFTWARD_WEBHOOK_SECRET", "whsec_" + base64.b64encode(SECRET).decode())


@pytest.fixture
def database(database):
    return make_live(database)


@pytest.fixture
def sqlite(sqlite):
    return make_live(sqlite)


def publish(database, **webhooks):
    with database.write() as connection:
        queue.enqueue(connection, webhooks, rows.fetch(connection, Outgoing))
        rows.delete(connection, Outgoing)


def deliver(database, webhook, **later):
    Courier(database, "hook", webhook, lambda: datetime.now(UTC) + timedelta(**later)).deliver_due()


def resolve(database, alarm):
    with database.write() as connection:
        reviews.resolve(connection, alarm.alarm_id, by="Ada", reason="Mended")


def test_a_receiver_can_verify_the_message_with_the_secret(sqlite):
    alarm = raise_alarm(sqlite, "w\r\nX-Forged: 1")
    with Receiver() as receiver:
        publish(sqlite, hook=Webhook(url=receiver.url))
        deliver(sqlite, Webhook(url=receiver.url))
    ((_, headers, body),) = receiver.requests
    signed = f"{headers['webhook-id']}.{headers['webhook-timestamp']}.".encode() + body
    expected = base64.b64encode(hmac.new(SECRET, signed, hashlib.sha256).digest()).decode()
    assert headers["webhook-signature"] == f"v1,{expected}"
    assert headers["webhook-id"] == f"{alarm.alarm_id}-1"
    assert json.loads(body)["source_id"] == alarm.source_id
    assert "x-forged" not in headers
    assert stored(sqlite, Delivery) == []


def test_the_signature_is_the_one_that_the_standardwebhooks_library_gives():
    headers = signed_headers(SECRET, "a1-1", 1_767_571_200, b'{"sequence":1}')
    assert headers["webhook-signature"] == "v1,+KXRMZsTuSy64fyt1Y6wxZL5GrVobGBWPaCJJcp0D3w="


def test_messages_are_routed_by_monitor_kind_and_severity(sqlite):
    raise_alarm(sqlite, "worn", kind="sensor_drift")
    raise_alarm(sqlite, "fever", kind="acute_change", severity="critical")
    raise_alarm(sqlite, "slight", kind="sensor_drift", severity="info")
    url = "http://127.0.0.1/unused"
    publish(
        sqlite,
        engineers=Webhook(url=url, kinds=("sensor_drift", "data_quality")),
        clinicians=Webhook(url=url, kinds=("acute_change", "physiological_drift")),
        pager=Webhook(url=url, severities=("critical",)),
        clinics=Webhook(url=url, monitors=("scan",)),
    )
    assert {(each.webhook, each.source_id) for each in stored(sqlite, Delivery)} == {
        ("engineers", "worn"),
        ("clinicians", "fever"),
        ("pager", "fever"),
    }


def test_whoever_heard_of_an_alarm_hears_its_end_though_its_kind_has_changed(sqlite):
    raise_alarm(sqlite, kind="input_drift")
    resolve(sqlite, raise_alarm(sqlite, kind="sensor_drift"))
    url = "http://127.0.0.1/unused"
    triage, support = (Webhook(url=url, kinds=(k,)) for k in ("input_drift", "sensor_drift"))
    publish(sqlite, triage=triage, support=support)
    heard = sorted((each.webhook, each.sequence) for each in stored(sqlite, Delivery))
    assert heard == [("support", 2), ("support", 3), ("triage", 1), ("triage", 2), ("triage", 3)]


def test_a_failure_is_retried_in_order_and_holds_back_no_other_alarm(database):
    with Receiver(500, 200) as receiver:
        webhook = Webhook(url=receiver.url)
        resolve(database, raise_alarm(database, "w-1"))
        publish(database, hook=webhook)
        deliver(database, webhook)
        raise_alarm(database, "w-2")
        publish(database, hook=webhook)
        deliver(database, webhook)
        deliver(database, webhook, seconds=3)
    sent = [(message["source_id"], message["sequence"]) for message in receiver.messages]
    assert sent == [("w-1", 1), ("w-2", 1), ("w-1", 1), ("w-1", 2)]
    assert stored(database, Delivery) == []


def test_several_workers_send_each_message_once(database):
    with Receiver() as receiver, ThreadPoolExecutor(3) as pool:
        webhook = Webhook(url=receiver.url)
        alarms = [raise_alarm(database, f"w-{number}") for number in range(12)]
        publish(database, hook=webhook)
        list(pool.map(deliver, [database] * 3, [webhook] * 3))
    assert sorted(m["alarm_id"] for m in receiver.messages) == sorted(a.alarm_id for a in alarms)


def test_a_message_that_a_dead_worker_had_claimed_falls_due_again(sqlite):
    with Receiver() as receiver:
        raise_alarm(sqlite)
        publish(sqlite, hook=Webhook(url=receiver.url))
        with sqlite.write() as connection:
            queue.claim(connection, "hook", datetime.now(UTC), timedelta(seconds=25))
        deliver(sqlite, Webhook(url=receiver.url))
        assert receiver.requests == []
        deliver(sqlite, Webhook(url=receiver.url), seconds=26)
    assert len(receiver.requests) == 1


@pytest.mark.parametrize(
    ("status", "failure"), [(TRICKLE, "no answer within 0.3 s"), (307, "status 307")]
)
def test_an_endless_answer_or_a_redirect_fails_and_no_log_has_the_address(
    sqlite, caplog, status, failure
):
    caplog.set_level(logging.INFO)
    with Receiver() as elsewhere, Receiver(status, headers={"Location": elsewhere.url}) as receiver:
        webhook = Webhook(url=f"{receiver.url}/?token=hush", timeout=0.3)
        raise_alarm(sqlite)
        publish(sqlite, hook=webhook)
        deliver(sqlite, webhook)
    assert [each.failure for each in stored(sqlite, Delivery)] == [failure]
    assert elsewhere.requests == []
    assert failure in caplog.text
    assert "hush" not in caplog.text


def test_a_message_that_was_given_up_is_kept_shown_and_can_be_retried(sqlite, tmp_path):
    with Receiver(503, 200) as receiver:
        config = tmp_path / "driftward.toml"
        config.write_text(f'db = "{sqlite.name}"\nwebhooks.hook.url = "{receiver.url}"')
        webhook = load_config(config).webhooks["hook"]
        raise_alarm(sqlite)
        publish(sqlite, hook=webhook)
        deliver(sqlite, webhook, days=3)
        deliver(sqlite, webhook, days=4)
        shown = run("webhooks", "--config", config).out
        assert shown == "hook: 0 waiting, 1 given up; last failure: status 503\n"
        run("webhooks", "--retry", "hook", "--config", config)
        deliver(sqlite, webhook)
    assert (len(receiver.requests), stored(sqlite, Delivery)) == (2, [])


@pytest.mark.parametrize("secret", ["", "c2hvcnQ=", "not base64, though it is long enough to be"])
def test_nothing_is_sent_without_a_sound_secret(sqlite, monkeypatch, secret):
    monkeypatch.setenv("DRIFTWARD_WEBHOOK_SECRET", secret)
    with pytest.raises(InputError, match="needs a secret in DRIFTWARD_WEBHOOK_SECRET"):
        Courier(sqlite, "hook", Webhook(url="http://127.0.0.1/unused"))


@pytest.mark.parametrize(
    ("toml", "complaint"),
    [
        ('url = "http://hooks.example/hush"', "must use https"),
        ('url = "hooks.example/hush"', "http:// or https://"),
        ('url = "https://hooks.example"\nmonitors = ["wearables"]', "unknown monitor"),
        ('url = "https://hooks.example"\nkinds = ["sensor"]', "Invalid enum value"),
        ('url = "https://hooks.example"\nkinds = []', "length >= 1"),
    ],
)
def test_a_route_that_is_unsafe_or_could_never_match_is_refused(tmp_path, toml, complaint):
    (tmp_path / "c.toml").write_text(f"[webhooks.hook]\n{toml}")
    with pytest.raises(InputError, match=complaint) as refusal:
        load_config(tmp_path / "c.toml")
    assert "hush" not in str(refusal.value)
