"""Silence, on a clock that the tests turn. A source is silent after ten minutes here."""

from datetime import UTC, datetime, timedelta

import pytest
import sqlalchemy as sa

from driftward.config.deployment import Config
from driftward.config.scan import ScanSettings
from driftward.config.wearable import WearableSettings
from driftward.drivers.silence import listen
from driftward.records.alarms import AlarmEvent
from driftward.records.drift import SourceStatus
from driftward.records.pipeline import Offset, Owner
from driftward.store import reviews, rows, state
from driftward.store.schema import table
from tests.support.alarms import stored

DEVICES = [f"w-{number}" for number in range(30)]


class Pipeline:
    def __init__(self, database, settings=None):
        self.database, self.now = database, datetime(2026, 3, 2, tzinfo=UTC)
        self.config = Config(monitors={"m": settings or WearableSettings(silent_after="10m")})

    def run(self, minutes, heard=(), behind=0, alive=True):
        for _ in range(minutes):
            self.now += timedelta(minutes=1)
            with self.database.write() as connection:
                state.adopt(connection, "m", dict.fromkeys(heard, 0))
                arrived = sa.update(table(Owner)).where(table(Owner).c.source_id.in_(heard))
                connection.execute(arrived.values(arrived_at=self.now))
                if alive:
                    offset = Offset("driftward.m", 0, 1, 0, 0, behind, 0, None, self.now)
                    rows.write(connection, [offset])
            listen(self.database, self.config, self.now)
        return self

    @property
    def messages(self):
        return sorted((m.source_id, m.sequence, m.state) for m in stored(self.database, AlarmEvent))


def test_a_silent_device_alarms_once_and_resolves_when_heard(database):
    pipeline = Pipeline(database).run(2, DEVICES).run(10, DEVICES[1:])
    assert pipeline.messages == []
    pipeline.run(5, DEVICES[1:])
    (message,) = stored(database, AlarmEvent)
    assert (message.source_id, message.kind, message.severity) == ("w-0", "data_quality", "warning")
    assert "for over 10 minutes, since 2026-03-02 00:02 UTC, so it is not being" in message.summary
    assert pipeline.run(1, DEVICES).messages == [("w-0", 1, "raised"), ("w-0", 2, "resolved")]


def test_a_silent_clinic_alarms_even_if_it_is_the_only_one(sqlite):
    Pipeline(sqlite, ScanSettings(silent_after="10m")).run(1, ["leeds"]).run(12)
    (message,) = stored(sqlite, AlarmEvent)
    assert message.summary.startswith("Nothing has arrived from this clinic")


@pytest.mark.parametrize("fault", [{"behind": 1_000}, {"alive": False}])
def test_a_stalled_pipeline_makes_nobody_silent_and_hides_nobody(sqlite, fault):
    pipeline = Pipeline(sqlite).run(2, DEVICES).run(30, **fault).run(3)
    assert pipeline.messages == []
    assert pipeline.run(9, DEVICES[1:]).messages == [("w-0", 1, "raised")]


def test_time_in_which_no_worker_ran_does_not_count(sqlite):
    pipeline = Pipeline(sqlite).run(2, DEVICES)
    pipeline.now += timedelta(days=3)
    assert pipeline.run(3).messages == []


def test_a_dead_gateway_is_one_alarm_and_the_device_that_never_returns_another(database):
    pipeline = Pipeline(database).run(2, DEVICES).run(2, DEVICES[:15]).run(20)
    (message,) = stored(database, AlarmEvent)
    assert (message.source_id, message.severity) == ("fleet", "critical")
    assert message.summary.startswith("30 of 30 devices have fallen silent together")
    ended = [("fleet", 1, "raised"), ("fleet", 2, "resolved")]
    assert pipeline.run(2, DEVICES[10:]).run(2, DEVICES[1:]).messages == ended
    assert pipeline.run(10, DEVICES[1:]).messages == [*ended, ("w-0", 1, "raised")]


def test_a_gateway_s_alarm_does_not_hide_a_device_elsewhere(sqlite):
    pipeline = Pipeline(sqlite).run(2, DEVICES).run(15, DEVICES[:8]).run(15, DEVICES[1:8])
    assert pipeline.messages == [("fleet", 1, "raised"), ("w-0", 1, "raised")]


def test_a_gap_that_has_happened_twice_is_a_habit(sqlite):
    pipeline = Pipeline(sqlite)
    for _ in range(4):
        pipeline.run(1, ["w-0"]).run(15)
    assert [state for *_, state in pipeline.messages].count("raised") == 2
    assert [state for *_, state in pipeline.run(11).messages].count("raised") == 3


def test_a_retired_device_stays_resolved(sqlite):
    pipeline = Pipeline(sqlite).run(1, ["w-0"]).run(12)
    with sqlite.write() as connection:
        alarm_id = rows.fetch(connection, AlarmEvent)[0].alarm_id
        reviews.resolve(connection, alarm_id, by="Fleet desk", reason="Retired.")
    assert len(pipeline.run(25).messages) == 2


def test_a_source_that_only_files_have_fed_is_never_silent(sqlite):
    with sqlite.write() as connection:
        state.adopt(connection, "m", {"w-0": None})
    assert Pipeline(sqlite).run(15).messages == []


def test_one_alarm_for_many_names_what_they_share(sqlite):
    cohorts = {device: {"site": "york" if device in DEVICES[:25] else "hull"} for device in DEVICES}
    with sqlite.write() as connection:
        statuses = (
            SourceStatus("m", device, None, None, 0, 0, None, 0, 7, "days", cohort)
            for device, cohort in cohorts.items()
        )
        rows.write(connection, statuses)
    Pipeline(sqlite).run(1, DEVICES).run(12, DEVICES[25:])
    (message,) = stored(sqlite, AlarmEvent)
    assert "They have site york." in message.summary
