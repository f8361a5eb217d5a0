import pytest

from driftward.alarms.book import Finding
from driftward.records.alarms import Alarm
from driftward.reports.gathering import gather_incident
from driftward.store.books import stored_book
from driftward.store.database import open_database
from tests.support.alarms import MONDAY, stored


@pytest.fixture
def database(tmp_path):
    with open_database(str(tmp_path / "driftward.db"), create=True) as opened:
        yield opened


@pytest.fixture
def alarm_named(database):
    """Raises an alarm in which a source has put this text wherever it can."""

    def raise_alarm(text, feature="heart_rate"):
        evidence = {"feature": feature, "onset": "2026-01-02", "size": 8.2, "fault": text}
        with database.write() as connection, stored_book(connection, "wearable", text) as book:
            book.cohort = {text: text}
            book.report("level", MONDAY, Finding("input_drift", "warning", text, evidence))
            return book.open["level"].alarm_id

    return raise_alarm


@pytest.fixture
def incident_of():
    """The report on a source's first warning or worse, if it has one."""

    def gather(database, source_id, **equal):
        alarms = stored(database, Alarm, source_id=source_id, **equal)
        first = min(alarms, key=lambda a: (a.severity == "info", a.raised_at))
        with database.read() as connection:
            return gather_incident(connection, first.alarm_id)

    return gather
