"""`driftward status`."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import typer

from driftward.cli.options import ConfigFile, Db, IgnoredBroker, Json, named_database
from driftward.cli.output import print_json, say
from driftward.files.tally import counted

if TYPE_CHECKING:
    from driftward.store.status import MonitorStatus, Status

app = typer.Typer()


@app.command()
def status(
    db: Db = None, config: ConfigFile = None, broker: IgnoredBroker = None, as_json: Json = False
) -> None:
    """Show what is watched, warming up, rejected or behind."""
    from driftward.store.status import read_status

    with named_database(db, config) as database:
        with database.read() as connection:
            found = read_status(connection)
        if as_json:
            print_json(found)
            return
        say(f"Database: {database.name}")
    for monitor in found.monitors:
        for line in _monitor_lines(monitor):
            say(line)
    for line in _pipeline_lines(found):
        say(line)


def _monitor_lines(monitor: "MonitorStatus") -> Iterator[str]:
    from driftward.drivers.progress import warmup_lines

    yield ""
    if not monitor.sources:
        yield f"Monitor {monitor.monitor}: no events yet"
        return
    latest = f", up to {monitor.latest:%Y-%m-%d %H:%M} UTC" if monitor.latest else ""
    counts = f"{counted(monitor.sources, 'source')}, {counted(monitor.events, 'event')}"
    yield f"Monitor {monitor.monitor}: {counts}{latest}"
    alarms = ", ".join(f"{count:,} {severity}" for severity, count in monitor.open_alarms.items())
    judged = monitor.sources - monitor.warming_up
    yield f"  {judged:,} judged; open alarms: {alarms or 'none'}"
    if monitor.repeats:
        yield f"  {monitor.repeats:,} resent events were counted once"
    yield from (f"  {line}" for line in warmup_lines(monitor))


def _pipeline_lines(found: "Status") -> Iterator[str]:
    yield ""
    for topic in found.topics:
        if topic.is_unattended:
            state = f"NO WORKER for {topic.seconds_since_heard:,.0f} s, so it is not being watched"
        else:
            state = f"{topic.behind:,} messages behind" if topic.behind else "up to date"
        yield f"Topic {topic.topic}: {state}"
    if found.unsent_alarms:
        yield f"Waiting to be published: {counted(found.unsent_alarms, 'alarm message')}"
    if found.labels:
        yield f"Labels: {found.labels:,}, of which {found.unmatched_labels:,} match no case"
    yield f"Rejected messages: {sum(reject.count for reject in found.rejects):,}"
    for reject in found.rejects:
        last = reject.latest
        where = f"{last.topic}[{last.partition}] offset {last.kafka_offset}"
        yield f"  {reject.count:,} {reject.reason}; the latest, at {where}: {last.detail}"
        yield f"    {reject.fix}"
