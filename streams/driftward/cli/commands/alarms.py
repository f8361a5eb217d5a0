"""`driftward alarms`."""

import time
from typing import Annotated

import typer

from driftward.cli.options import Broker, ConfigFile, Db, Json, OnlyMonitor, OnlySource
from driftward.cli.output import print_alarm, say
from driftward.errors import InputError

app = typer.Typer()

_SECONDS_BETWEEN_LOOKS = 0.5


@app.command()
def alarms(
    follow: Annotated[bool, typer.Option("--follow", "-f", help="Then wait for more.")] = False,
    only_open: Annotated[bool, typer.Option("--open", help="Leave out resolved alarms.")] = False,
    monitor: OnlyMonitor = None,
    source: OnlySource = None,
    db: Db = None,
    config: ConfigFile = None,
    broker: Broker = None,
    as_json: Json = False,
) -> None:
    """Print the alarm messages, oldest first.

    They come from the database. With --follow and --broker but no --db, from the alarm topic.
    """
    from driftward.config.loading import environment, load_config
    from driftward.records.alarms import AlarmEvent
    from driftward.store.alarms import AlarmFollower, is_open
    from driftward.store.database import open_database
    from driftward.store.schema import table

    settings = load_config(config, db=db, broker=broker)
    names_only_a_broker = not db and (broker or (environment("BROKER") and not environment("DB")))
    if follow and names_only_a_broker:
        if only_open:
            raise InputError("Only the database knows which alarms are open: --open needs --db.")
        from driftward.kafka.subscribing import alarm_messages

        for message in alarm_messages(settings):
            if monitor in (None, message.monitor) and source in (None, message.source_id):
                print_alarm(message, as_json=as_json)
    columns = table(AlarmEvent).c
    where = [is_open()] if only_open else []
    where += [columns.monitor == monitor] if monitor else []
    where += [columns.source_id == source] if source else []
    follower = AlarmFollower(*where)
    with open_database(settings.db) as database:
        while True:
            with database.read() as connection:
                messages = list(follower.new_messages(connection))
            for message in messages:
                print_alarm(message, as_json=as_json)
            if not follow:
                break
            time.sleep(_SECONDS_BETWEEN_LOOKS)
    if not messages:
        say("No alarms. `driftward status` shows what is being judged.", aside=True)
