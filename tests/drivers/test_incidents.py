"""An incident's life, and the job that follows it."""

import re
from concurrent.futures import ThreadPoolExecutor

import sqlalchemy as sa

from driftward.config.deployment import Config
from driftward.drivers.fleet import FleetKeeper
from driftward.records.alarms import Alarm
from driftward.records.cohorts import CohortIncident, IncidentAlarm, WeeklyCohort
from driftward.records.pipeline import Outgoing
from driftward.store import forgetting, reviews
from driftward.store.database import open_database
from driftward.store.incidents import incident_of, linked_alarms
from tests.support.alarms import make_live, stored
from tests.support.fleets import MONITOR, Verdicts, mixed_cohorts, moment


def faulty_firmware(database, devices=90, **fault):
    fleet = Verdicts(database, mixed_cohorts(devices))
    return fleet.strike(fleet.having(firmware="4.2"), day=20, **fault)


def results(database):
    kinds = CohortIncident, IncidentAlarm, WeeklyCohort, Alarm
    return [sorted(stored(database, kind), key=repr) for kind in kinds]


def test_a_firmware_fault_on_hundreds_of_devices_is_one_incident(database):
    fleet = faulty_firmware(make_live(database), devices=900)
    struck = fleet.having(firmware="4.2")
    fleet.strike(struck[:1], day=22, rule="acute").advance(30)
    before = stored(database, Alarm)

    (message,) = fleet.judge()

    assert (message.kind, message.severity) == ("cohort_drift", "warning")
    assert (message.source_id, message.time) == ("cohort:firmware=4.2", moment(20))
    assert f"of the {len(struck)} devices with firmware 4.2" in message.summary
    assert "w-" not in repr(message)
    with database.read() as connection:
        linked = linked_alarms(connection, message.alarm_id)
        assert incident_of(connection, linked[0].alarm_id) == message.alarm_id
        assert incident_of(connection, f"a-{len(struck)}") is None  # the one wearer's fever
    assert len(struck) > 250
    assert sorted(alarm.source_id for alarm in linked) == sorted(struck)
    assert all(alarm in before for alarm in linked)
    assert [row.alarm_id for row in stored(database, Outgoing)] == [message.alarm_id]


def test_running_again_changes_nothing(database):
    fleet = faulty_firmware(database, lasts=10).add_false_alarms(days=60).advance(60)
    assert [message.state for message in fleet.judge()] == ["raised", "resolved"]
    first = results(database)
    assert fleet.judge() == []
    with database.write() as connection:
        connection.execute(sa.text("DELETE FROM fleet_sources"))  # so that every week is read
    assert fleet.judge() == []
    assert results(database) == first


def test_day_by_day_gives_what_one_run_gives(sqlite, tmp_path):
    live = faulty_firmware(sqlite, lasts=10).add_false_alarms(days=45)
    messages = [message for day in range(45) for message in live.advance(day).judge()]
    with open_database(str(tmp_path / "replayed.db"), create=True) as other:
        replayed = faulty_firmware(other, lasts=10).add_false_alarms(days=45).advance(44)
        assert replayed.judge() == messages
        assert results(other) == results(sqlite)
    assert len(messages) == 2


def test_devices_whose_history_comes_later_join_the_same_incident(sqlite):
    fleet = faulty_firmware(sqlite, devices=150, lasts=10)
    raised, _ = fleet.advance(60, list(fleet.cohorts)[:50]).judge()
    assert fleet.advance(60).judge() == []
    (status,) = fleet.incidents()
    assert status.alarm.alarm_id == raised.alarm_id
    assert status.devices == len(fleet.having(firmware="4.2"))


def test_it_stays_open_for_as_long_as_its_devices_alarms_do(sqlite):
    fleet = faulty_firmware(sqlite)
    assert [message.state for message in fleet.advance(150).judge()] == ["raised"]


def test_one_that_a_person_resolved_returns_only_with_new_alarms(database):
    fleet = faulty_firmware(database)
    (first,) = fleet.advance(25).judge()
    with database.write() as connection:
        reviews.resolve(connection, first.alarm_id, by="Fleet desk", reason="Known.")
    assert fleet.judge() == fleet.advance(40).judge() == []
    (second,) = fleet.strike(fleet.having(firmware="4.2"), 45, "level:spo2").advance(50).judge()
    assert (second.state, second.cohort) == ("raised", first.cohort)
    assert second.alarm_id != first.alarm_id


def test_a_new_day_reads_only_the_latest_weeks(sqlite):
    fleet = faulty_firmware(sqlite).advance(200)
    fleet.judge()
    fleet.advance(201)
    dates = set()

    @sa.event.listens_for(sqlite.engine, "before_cursor_execute")
    def note_dates(_connection, _cursor, statement, parameters, *_):
        if "FROM weekly_drift" in statement:
            dates.update(re.findall(r"\d{4}-\d\d-\d\d", str(parameters)))

    fleet.judge()
    assert min(dates) >= f"{moment(201 - 21):%Y-%m-%d}"


def test_two_jobs_at_once_raise_it_once(database):
    fleet = faulty_firmware(database).advance(30)
    with ThreadPoolExecutor(2) as pool:
        runs = [pool.submit(fleet.judge) for _ in range(2)]
    assert sorted(len(run.result()) for run in runs) == [0, 1]


def test_a_reset_forgets_it_and_the_same_events_bring_it_back(database):
    messages = faulty_firmware(database).advance(30).judge()
    with database.write() as connection:
        forgetting.reset(connection, MONITOR, None)
    assert results(database) == [[], [], [], []]
    assert faulty_firmware(database).advance(30).judge() == messages


def test_a_worker_waits_for_a_lull(sqlite):
    fleet, keep = faulty_firmware(sqlite), FleetKeeper(sqlite, Config())
    for day in 21, 22, 23:
        fleet.advance(day)
        keep()
    assert not fleet.incidents()
    keep()
    assert len(fleet.incidents()) == 1
