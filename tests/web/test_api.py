import csv
import io
import re
from datetime import UTC, datetime, timedelta
from pathlib import Path

import jsonschema
import pytest

from driftward.config.clinic import Costs, Safety
from driftward.records.clinic import WeeklyPerformance
from driftward.store.redeciding import redecide
from driftward.times import DAY
from tests.support.alarms import MONDAY, raise_alarm, stored
from tests.support.console import WORN_CAMERA, client_of

DOCS = Path(__file__).parents[2] / "docs"
DECLINE = {"monitor": "demo-wearables", "source_id": "w-0001"}
RATES = ("estimate", "estimate_low", "estimate_high", "belief", "p_below")


def listed(client, **query):
    return [alarm["source_id"] for alarm in client.get("/api/alarms", params=query).json()["items"]]


def review(client, alarm, action, **body):
    return client.post(f"/api/alarms/{alarm.alarm_id}/{action}", json={"by": "Reviewer", **body})


def test_alarms_are_ranked_searched_and_paged(database):
    client = client_of(database)
    raise_alarm(database, "old")
    raise_alarm(database, "new_50%", time=MONDAY + DAY)
    raise_alarm(database, "grave", severity="critical")
    raise_alarm(database, "cohort:a=b", kind="cohort_drift")
    review(client, raise_alarm(database, "asleep", severity="critical"), "snooze", hours=1)
    review(client, raise_alarm(database, "done"), "resolve", reason="Mended")

    ranked = ["cohort:a=b", "grave", "new_50%", "old", "asleep"]
    assert listed(client) == ranked
    assert listed(client, state="all") == [*ranked, "done"]
    assert listed(client, state="resolved") == ["done"]
    assert listed(client, severity="critical") == ["grave", "asleep"]
    assert listed(client, q="GRA moved") == ["grave"]
    assert listed(client, q="%") == ["new_50%"]
    assert listed(client, per_page=2, page=2) == ranked[2:4]
    assert listed(client, per_page=2, page=10**30) == ranked[4:]


def test_reviews_are_recorded_and_give_the_predictive_value(database):
    client, alarm = client_of(database), raise_alarm(database)
    assert review(client, alarm, "ack").json()["state"] == "acknowledged"
    review(client, alarm, "snooze", hours=2)
    until = client.get(f"/api/alarms/{alarm.alarm_id}").json()["alarm"]["snoozed_until"]
    left = datetime.fromisoformat(until) - datetime.now(UTC)
    assert timedelta(hours=1.9) < left <= timedelta(hours=2)
    assert review(client, alarm, "resolve", reason="Mended", verdict="right").status_code == 200
    assert review(client, alarm, "resolve", reason="Again").status_code == 409

    found = client.get(f"/api/alarms/{alarm.alarm_id}").json()
    assert [each["action"] for each in found["reviews"]] == ["ack", "snooze", "resolve"]
    assert [message["sequence"] for message in found["messages"]] == [1, 2, 3, 4]
    assert [each["value"] for each in client.get("/api/predictive-values").json()] == [1.0]


@pytest.mark.parametrize(
    ("action", "body", "named"),
    [
        ("resolve", {}, "reason"),
        ("resolve", {"reason": " "}, "reason"),
        ("resolve", {"reason": "x", "verdict": "maybe"}, "verdict"),
        ("resolve", {"reason": "x", "new_baseline": "no"}, "new_baseline"),
        ("resolve", {"reason": "x", "newbaseline": True}, "newbaseline"),
        ("snooze", {"hours": 1e300}, "hours"),
        ("ack", {"note": "a\0b"}, "NUL"),
    ],
)
def test_a_bad_review_names_its_fault_and_changes_nothing(sqlite, action, body, named):
    client, alarm = client_of(sqlite), raise_alarm(sqlite)
    answer = review(client, alarm, action, **body)
    assert answer.status_code == 422
    assert named in answer.json()["detail"]
    assert client.get(f"/api/alarms/{alarm.alarm_id}").json()["alarm"]["sequence"] == 1


def test_bad_questions_get_one_clear_line(demo):
    for path, status, named in [
        ("alarms/nothing", 404, "no alarm"),
        ("alarms?page=0", 422, "page"),
        ("alarms?q=%00", 400, "NUL"),
        ("device?monitor=demo-wearables", 422, "source_id"),
        ("device?monitor=demo-wearables&source_id=nobody", 404, "nobody"),
        ("device?monitor=demo-wearables&source_id=w-0001&feature=mood", 404, "mood"),
        ("clinics?monitor=demo-wearables", 404, "no scan monitor"),
        ("clinics?monitor=demo-clinics&miss=nan", 422, "miss"),
        ("clinics?monitor=demo-clinics&review=-1", 422, "review"),
        ("cohorts?monitor=demo-wearables&field=colour", 404, "colour"),
        ("cohorts?monitor=nothing", 404, "nothing"),
    ]:
        answer = demo.get(f"/api/{path}")
        assert (answer.status_code, named in answer.json()["detail"]) == (status, True), path


def test_no_exported_cell_is_a_formula(sqlite):
    ids = ["=1+1", "+1", "-1", "@SUM(A1)", "\t=1", " =1"]
    for source_id in [*ids, 'Zoë;=1,"x"']:
        raise_alarm(sqlite, source_id)
    text = client_of(sqlite).get("/api/alarms.csv").content.decode("utf-8-sig")
    exported = {row["source_id"] for row in csv.DictReader(io.StringIO(text))}
    assert exported == {f"'{source_id}" for source_id in ids} | {'Zoë;=1,"x"'}


def test_other_costs_decide_as_the_command_does_and_save_nothing(demo, demo_database):
    before, costs = stored(demo_database, WeeklyPerformance), {"miss": 900, "review": 14_000}
    weeks = demo.get("/api/clinic", params=WORN_CAMERA | costs).json()["weeks"]
    with demo_database.read() as connection:
        expected = redecide(connection, "demo-clinics", Costs(**costs), Safety(), "ivy-gate")
    shown = [week["performance"] for week in weeks]
    assert [(row["decision"], row["harm"]) for row in shown] == [
        (week.after.decision, week.after.harm) for week in expected
    ]
    assert any(week["performance"]["decision"] != week["recorded"] for week in weeks)
    assert stored(demo_database, WeeklyPerformance) == before


@pytest.mark.parametrize("costs", [{}, {"review": 0}, {"review": 1e12}])
def test_a_drifted_week_has_no_catch_rate_at_any_cost(demo, costs):
    answer = demo.get("/api/clinic", params=WORN_CAMERA | costs)
    drifted = [week for week in answer.json()["weeks"] if week["performance"]["trust"] < 0.5]
    now = demo.get("/api/clinics", params={"monitor": "demo-clinics"} | costs).json()["standings"]
    assert len(drifted) >= 10
    for week in [*drifted, now["ivy-gate"]]:
        assert week["cannot_verify"]
        assert [week["performance"][rate] for rate in RATES] == [None] * len(RATES)
    mondays = {week["performance"]["week"] for week in drifted}
    decisions = [each for each in answer.json()["decisions"] if each["week"] in mondays]
    assert {each["sensitivity"] for each in decisions} == {None}
    assert "pooled_rate" not in answer.text
    assert now["alder-bay"]["performance"]["belief"] > 0.8


def test_a_device_shows_its_decline(demo):
    found = demo.get("/api/device", params=DECLINE | {"feature": "heart_rate"}).json()
    reference, current = (
        sum(v * n for v, n in zip(side["values"], side["counts"], strict=True))
        / sum(side["counts"])
        for side in map(found["distributions"].get, ("reference", "current"))
    )
    assert current > reference + 3
    assert found["days"][-1]["frozen"]
    assert not found["history"]["has_earlier"]
    recent = demo.get("/api/device", params=DECLINE | {"weeks": 2}).json()["history"]
    assert (len({row["week"] for row in recent["drift"]}), recent["has_earlier"]) == (2, True)


def test_an_incident_leads_to_its_cohort_and_its_devices(demo):
    found = demo.get("/api/cohorts?monitor=demo-wearables&field=firmware").json()
    assert found["cohorts"]["items"][0]["value"] == "4.2"
    incident = found["incidents"]["items"][0]["alarm_id"]
    members = demo.get("/api/alarms", params={"incident": incident}).json()["items"]
    assert {alarm["cohort"]["firmware"] for alarm in members} == {"4.2"}
    assert demo.get(f"/api/alarms/{members[0]['alarm_id']}").json()["incident"] == incident


def test_every_route_is_documented_and_answers_as_described(demo):
    described = demo.get("/api/openapi.json").json()
    documented = re.findall(r"`(?:GET|POST) (/api/[^`?]+)", (DOCS / "api.md").read_text())
    assert described["paths"].keys() <= set(documented)
    alarm_id = demo.get("/api/alarms", params=WORN_CAMERA).json()["items"][0]["alarm_id"]
    for path, methods in described["paths"].items():
        if "get" in methods and not path.endswith(".csv"):
            query = WORN_CAMERA if "clinic" in path else DECLINE
            answer = demo.get(path.format(alarm_id=alarm_id), params=query)
            schema = methods["get"]["responses"]["200"]["content"]["application/json"]["schema"]
            jsonschema.validate(answer.json(), schema | {"components": described["components"]})
