"""Open files through the embedded driver, and what is printed of it."""

from collections import Counter
from collections.abc import Iterator
from itertools import islice

from driftward.alarms.book import SEVERITIES
from driftward.cli.output import print_alarm, say
from driftward.cli.recordings import Reading
from driftward.config.deployment import Config
from driftward.drivers.embedded import EmbeddedRun
from driftward.drivers.fleet import judge_fleet
from driftward.drivers.progress import warmup_lines
from driftward.drivers.startup import start_monitor
from driftward.events.refusals import FIXES, Reason
from driftward.files.options import ReadOptions
from driftward.files.tally import counted
from driftward.records.alarms import AlarmEvent, Severity
from driftward.store.database import Database, open_database
from driftward.store.status import monitor_statuses

_LABELS_PER_COMMIT = 50_000


def replay_files(reading: Reading, settings: Config, options: ReadOptions, as_json: bool) -> None:
    with open_database(settings.db, create=True) as database:
        run = EmbeddedRun(
            database, lambda name: start_monitor(database, name, settings.monitors[name], options)
        )
        gravest: dict[str, Severity] = {}  # of each alarm that this run raised
        for message in _alarms(reading, run, database, settings):
            with reading.paused():
                print_alarm(message, as_json=as_json)
            if message.state == "raised" or message.alarm_id in gravest:
                so_far = gravest.get(message.alarm_id, message.severity)
                gravest[message.alarm_id] = max(so_far, message.severity, key=SEVERITIES.index)
        with database.read() as connection:
            statuses = monitor_statuses(connection)
    reading.print_account(aside=as_json)
    replayed = {monitor for monitor, _ in reading.recording.sheets}
    warming = [line for one in statuses if one.monitor in replayed for line in warmup_lines(one)]
    for line in (*_not_counted(run), *warming, _closing(Counter(gravest.values()))):
        say(line, aside=as_json)


def _alarms(
    reading: Reading, run: EmbeddedRun, database: Database, settings: Config
) -> Iterator[AlarmEvent]:
    """Labels go first, so that each week's decision can use them. Fleets are judged last."""
    labels = reading.recording.labels()
    while batch := list(islice(labels, _LABELS_PER_COMMIT)):
        run.add_labels(batch)
    yield from run.feed(reading.events("Replaying"))
    run.refresh_labelled(settings.monitors)
    for name, monitor in settings.monitors.items():
        yield from judge_fleet(database, name, monitor)


def _closing(raised: Counter[Severity]) -> str:
    grades = ", ".join(f"{count:,} {severity}" for severity, count in raised.most_common())
    total = f"{counted(raised.total(), 'alarm')} raised{f' ({grades})' if grades else ''}"
    return f"{total}. `driftward status` shows what is being watched."


def _not_counted(run: EmbeddedRun) -> Iterator[str]:
    """The rows that were read, but that the monitors did not take."""
    if run.repeats:
        yield f"{counted(run.repeats, 'row')} repeated an earlier one, and counted only once."
    old = sum(rows for (reason, _), rows in run.skipped.items() if reason is Reason.TOO_LATE)
    if old:
        yield (
            f"{counted(old, 'row')} skipped: already replayed, or older than what the database "
            "holds of their source. To start afresh, use `driftward reset` or another --db."
        )
    for (reason, detail), rows in run.skipped.most_common():
        if reason is not Reason.TOO_LATE:
            yield f"{counted(rows, 'row')} skipped: {detail}. {FIXES[reason]}"
