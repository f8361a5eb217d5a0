import pytest

from driftward.errors import InputError
from driftward.records.alarms import Alarm
from driftward.web.access import SESSION_SECONDS, Access
from tests.support.alarms import raise_alarm, stored
from tests.support.console import TOKEN, client_of

BEARER = {"Authorization": f"Bearer {TOKEN}"}
LINK = {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"}


def every_route(client):
    described = client.get("/api/openapi.json", headers=BEARER).json()["paths"]
    api = [(method, path) for path, methods in described.items() for method in methods]
    assert ("post", "/api/labels") in api
    return [*api, ("get", "/"), ("get", "/clinics"), ("get", "/alarms/x/report")]


@pytest.mark.parametrize("host", ["127.0.0.1", "127.0.0.2", "::1", "localhost"])
def test_loopback_needs_no_token(host):
    assert Access.for_server(host, None, []).token is None


@pytest.mark.parametrize("host", ["0.0.0.0", "::", "", "192.0.2.7", "localhost.example"])
def test_any_other_address_needs_one(host):
    with pytest.raises(InputError, match="DRIFTWARD_TOKEN"):
        Access.for_server(host, None, [])
    assert Access.for_server(host, TOKEN, []).token == TOKEN


def test_a_proxy_needs_a_token_and_a_token_needs_length():
    with pytest.raises(InputError, match="needs a token"):
        Access.for_server("127.0.0.1", None, ["drift.example"])
    with pytest.raises(InputError, match="16"):
        Access.for_server("0.0.0.0", "secret", [])


@pytest.mark.parametrize(
    ("host", "without_token", "with_token"),
    [
        ("localhost:8000", True, True),
        ("[::1]:8000", True, True),
        ("192.0.2.7:8000", False, True),
        ("Drift.Example", False, True),
        ("other.example:8000", False, False),
        ("localhost.other.example", False, False),
        ("[", False, False),
        ("", False, False),
    ],
)
def test_host_headers(host, without_token, with_token):
    assert Access().knows_host(host) is without_token
    assert Access.for_server("0.0.0.0", TOKEN, ["drift.example"]).knows_host(host) is with_token


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "other.example:8000"},
        {"Origin": "https://other.example"},
        {"Origin": "http://localhost:3000"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site"},
        {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "iframe"},
    ],
)
def test_no_route_answers_another_site(sqlite, headers):
    client = client_of(sqlite)
    answers = (client.request(*route, headers=headers) for route in every_route(client))
    assert {answer.status_code for answer in answers} == {403}


def test_a_link_from_elsewhere_opens_a_page_but_not_the_api(sqlite):
    client = client_of(sqlite)
    assert client.get("/", headers=LINK).status_code == 200
    assert client.get("/api/alarms.csv", headers=LINK).status_code == 403


def test_a_plain_form_cannot_review(sqlite):
    alarm = raise_alarm(sqlite)
    answer = client_of(sqlite).post(
        f"/api/alarms/{alarm.alarm_id}/ack",
        content='{"by": "someone"}',
        headers={"Content-Type": "text/plain"},
    )
    assert answer.status_code == 422
    assert "JSON object" in answer.json()["detail"]
    assert stored(sqlite, Alarm) == [alarm]


@pytest.mark.parametrize(
    "headers",
    [{}, {"Authorization": "Bearer wrong"}, {"Cookie": "driftward_session=99999999999.00"}],
)
def test_with_a_token_no_route_answers_without_it(sqlite, headers):
    client = client_of(sqlite, Access(TOKEN))
    answers = (client.request(*route, headers=headers) for route in every_route(client))
    assert {answer.status_code for answer in answers} == {401}
    assert client.get("/healthz").status_code == 200


def test_signing_in_and_out(sqlite):
    client = client_of(sqlite, Access(TOKEN))
    for wrong in "wrong", "wröng", r"\ud800":
        body, headers = f'{{"token": "{wrong}"}}', {"Content-Type": "application/json"}
        assert client.post("/api/session", content=body, headers=headers).status_code == 401
    cookie = client.post("/api/session", json={"token": TOKEN}).headers["set-cookie"]
    assert "HttpOnly" in cookie
    assert TOKEN not in cookie
    assert client.get("/api/status").status_code == 200
    client.post("/api/session/end")
    assert client.get("/api/status").status_code == 401


def test_a_session_ends_with_time_or_with_a_new_token():
    session = Access(TOKEN).new_session(now=0)
    assert Access(TOKEN).is_session(session, now=SESSION_SECONDS - 1)
    assert not Access(TOKEN).is_session(session, now=SESSION_SECONDS)
    assert not Access(f"new-{TOKEN}").is_session(session, now=0)


@pytest.mark.parametrize("path", ["/", "/api/status", "/static/globe.js", "/nowhere"])
def test_every_answer_carries_the_policy(sqlite, path):
    headers = client_of(sqlite).get(path).headers
    assert "default-src 'none'" in headers["content-security-policy"]
    assert "unsafe" not in headers["content-security-policy"]
    assert headers["cache-control"] == "no-store"
