import json
from contextlib import contextmanager

import pytest
from fastapi import FastAPI
from fastapi.testclient import TestClient
from hypothesis import given, settings
from hypothesis import strategies as st

from driftward import limits
from driftward.config.deployment import Config
from driftward.events.decoding import Decoder
from driftward.kafka.screening import Screen
from driftward.web.ingest import ingest_router
from infra.servers.server import HOST, free_port
from tests.support.consuming import events_on, first_key, labels_on
from tests.support.workers import Deployment

TIME = "2026-03-02T08:15:00"
URL = "/api/events/wearable"
OBSERVATION = {
    "resourceType": "Observation",
    "code": {"coding": [{"system": "http://loinc.org", "code": "8867-4"}]},
    "subject": {"reference": "Patient/7"},
    "effectiveDateTime": TIME + "Z",
    "valueQuantity": {"value": 62, "code": "/min"},
}


def reading(device, value):
    return {"device_id": device, "time": TIME, "values": {"hr": value}}


@contextmanager
def gateway(config):
    app = FastAPI()
    app.include_router(ingest_router(config))
    with TestClient(app) as client:
        yield client


@pytest.fixture
def deployment(broker, tmp_path):
    toml = f'broker = "{broker}"'
    with Deployment(broker, "", tmp_path, kafka={"partitions": 1}, toml=toml) as deployment:
        yield deployment


@pytest.fixture
def offline():
    with gateway(Config(broker=f"{HOST}:{free_port()}")) as client:
        yield client


def refusals(response):
    return [(one["index"], one["reason"]) for one in response.json()["rejected"]]


def test_good_events_are_in_kafka_by_the_answer_and_bad_ones_are_indexed(deployment):
    events = [
        reading("a", 1),
        {"time": TIME},
        reading("b", 2),
        reading("a", 1e200),
        reading("a", 3),
    ]
    lines = f"{json.dumps(reading('c', 4))}\n{{oops\n"
    label = {"device_id": "a", "id": "e-1", "time": TIME, "label": 1}
    with gateway(deployment.config) as client:
        response = client.post(URL, json=events)
        assert (response.status_code, response.json()["accepted"]) == (207, 3)
        assert refusals(response) == [(1, "wrong_type"), (3, "not_finite")]
        stored = [(source, values["hr"]) for source, _, values in events_on(deployment)]
        assert stored == [("a", 1), ("a", 3), ("b", 2)]
        assert first_key(deployment) == b"a"

        response = client.post(URL, content=lines, headers={"content-type": "application/x-ndjson"})
        assert refusals(response) == [(1, "bad_json")]
        assert refusals(client.post("/api/labels", json=[label | {"label": 2}, label, label])) == [
            (0, "wrong_type")
        ]
        assert [one.label for one in labels_on(deployment)] == [1, 1]


def test_fhir_and_open_mhealth(deployment):
    entries = [OBSERVATION | {"status": "entered-in-error"}, OBSERVATION]
    bundle = {"resourceType": "Bundle", "entry": [{"resource": one} for one in entries]}
    body = {"step_count": 60, "effective_time_frame": {"date_time": TIME + "Z"}}
    with gateway(deployment.config) as client:
        (rejected,) = client.post(URL, json=bundle).json()["rejected"]
        assert (rejected["index"], rejected["detail"]) == (0, "an Observation entered in error")
        assert client.post(URL, json=body).status_code == 422
        assert client.post(URL, json=body, params={"source": "u-1"}).status_code == 200
    assert events_on(deployment) == [
        ("Patient/7", TIME, {"heart_rate": 62}),
        ("u-1", TIME, {"steps": 60}),
    ]


def test_without_kafka_nothing_is_accepted(offline):
    response = offline.post(URL, json=reading("a", 1))
    assert (response.status_code, response.headers["retry-after"]) == (503, "5")


@pytest.mark.parametrize(
    ("url", "body", "media", "status"),
    [
        ("/api/events/watches", "{}", "application/json", 404),
        (URL, "{}", "text/plain", 415),
        (URL, "[{}", "application/json", 400),
        (URL, "[" * 100_000, "application/json", 400),
        (URL, " " * (limits.MESSAGE_BYTES + 1), "application/json", 413),
        (URL, "{}", "application/fhir+json; charset=utf-8", 422),
    ],
    ids=["monitor", "type", "syntax", "nesting", "size", "content"],
)
def test_a_bad_request_is_refused_before_kafka_is_asked(offline, url, body, media, status):
    assert offline.post(url, content=body, headers={"content-type": media}).status_code == status


GOOD = json.dumps(reading("good", 1)).encode()
SAMPLES = st.sampled_from([json.dumps(one).encode() for one in (reading("x", 2), OBSERVATION)])
DAMAGED = st.builds(
    lambda sample, at, junk: sample[:at] + junk + sample[at + len(junk) :],
    SAMPLES,
    st.integers(0, 200),
    st.binary(max_size=3) | st.text('[]{}",:0e-\\u', max_size=3).map(str.encode),
)


@settings(derandomize=True, deadline=None, max_examples=300, database=None)
@given(st.binary() | DAMAGED)
def test_no_bytes_poison_their_batch_or_reach_the_topic_undecodable(payload):
    config = Config()
    messages, refused = Screen(config).of("wearable", [GOOD, payload, GOOD])
    assert {one.position for one in refused} <= {1}
    decoder, good = Decoder(config.monitors["wearable"]), 0
    for message in messages:
        (run,), undecoded = decoder.decode([message.payload])
        assert not undecoded
        good += len(run.rows) * (message.source_id == "good")
    assert good == 2
