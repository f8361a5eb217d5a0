"""A database with alarms in it: raised by hand, or by the engine from simulated devices."""

from datetime import UTC, datetime

from driftward.alarms.book import Finding
from driftward.config.wearable import WearableSettings
from driftward.drivers.embedded import EmbeddedRun
from driftward.drivers.startup import share_monitor
from driftward.monitors.judge import Monitor
from driftward.records.pipeline import Offset
from driftward.store import rows
from driftward.store.books import stored_book
from driftward.times import DAY

WEARABLE = Monitor("wearable", WearableSettings())
MONDAY = 20_458 * DAY


def raise_alarm(
    database, source_id="w-1", rule="level", kind="sensor_drift", severity="warning", time=MONDAY
):
    with database.write() as connection, stored_book(connection, "wearable", source_id) as book:
        book.report(rule, time, Finding(kind, severity, "It moved.", {"size": 2}))
        return book.open[rule]


def make_live(database):
    """As if a worker had served it, so that alarm messages go to the outbox."""
    with database.write() as connection:
        rows.write(connection, [Offset("topic", 0, 1, 0, 0, 0, 0, None, datetime.now(UTC))])
    return database


def feed(database, source_id, events, monitor=WEARABLE):
    run = EmbeddedRun(database, lambda _: share_monitor(database, monitor))
    return list(run.feed([(monitor.name, source_id, events)]))


def stored(database, record, **equal):
    with database.read() as connection:
        return rows.fetch(connection, record, rows.select(record, **equal))
