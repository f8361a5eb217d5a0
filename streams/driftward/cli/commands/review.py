"""`driftward ack`, `snooze`, `resolve` and `reviews`."""

import getpass
from collections.abc import Callable
from datetime import timedelta
from enum import StrEnum
from functools import partial
from typing import TYPE_CHECKING, Annotated

import typer

from driftward.cli.options import Broker, ConfigFile, Db, Json
from driftward.cli.output import print_alarm, print_json, say
from driftward.errors import InputError

if TYPE_CHECKING:
    from driftward.records.alarms import AlarmEvent

app = typer.Typer()

AlarmId = Annotated[str, typer.Argument(help="As `driftward alarms` shows it.")]
By = Annotated[str | None, typer.Option("--by", metavar="NAME", help="Default: your login name.")]
Note = Annotated[str, typer.Option("--note", "--reason", metavar="TEXT", help="For the record.")]


class Verdict(StrEnum):
    RIGHT = "right"
    WRONG = "wrong"
    UNSURE = "unsure"


@app.command()
def ack(
    alarm_id: AlarmId,
    note: Note = "",
    by: By = None,
    db: Db = None,
    config: ConfigFile = None,
    broker: Broker = None,
    as_json: Json = False,
) -> None:
    """Say that you are looking into an alarm. It stays open."""
    from driftward.store import reviews

    step = partial(reviews.acknowledge, alarm_id=alarm_id, note=note)
    print_alarm(_take(step, by, db, config), as_json=as_json)


@app.command()
def snooze(
    alarm_id: AlarmId,
    length: Annotated[str, typer.Option("--for", metavar="TIME", help="As 30m, 12h, 3d.")] = "1d",
    note: Note = "",
    by: By = None,
    db: Db = None,
    config: ConfigFile = None,
    broker: Broker = None,
    as_json: Json = False,
) -> None:
    """Set an alarm aside. It comes back when the time is up, or at once if it grows worse."""
    import msgspec

    from driftward.config.common import Duration, micros
    from driftward.store import reviews

    try:
        period = timedelta(microseconds=micros(msgspec.convert(length.strip(), Duration)))
    except ValueError:
        raise InputError(
            f"--for takes a time such as 30m, 12h, 3d or 2w, not {length!r}."
        ) from None
    step = partial(reviews.snooze, alarm_id=alarm_id, length=period, note=note)
    print_alarm(_take(step, by, db, config), as_json=as_json)


@app.command()
def resolve(
    alarm_id: AlarmId,
    reason: Annotated[
        str, typer.Option("--reason", "--note", metavar="TEXT", help="What you found or did.")
    ],
    verdict: Annotated[Verdict, typer.Option(help="Was the alarm right?")] = Verdict.UNSURE,
    new_baseline: Annotated[
        bool,
        typer.Option(
            "--new-baseline/--keep-baseline",
            help="Accept the change as the new normal, or alarm again if it goes on.",
        ),
    ] = False,
    by: By = None,
    db: Db = None,
    config: ConfigFile = None,
    broker: Broker = None,
    as_json: Json = False,
) -> None:
    """Close an alarm, or give your verdict on one that ended by itself.

    On a cohort's incident, --new-baseline also closes its devices' alarms, bar critical ones.
    """
    from driftward.store import reviews

    step = partial(
        reviews.resolve,
        alarm_id=alarm_id,
        reason=reason,
        verdict=verdict.value,
        new_baseline=new_baseline,
    )
    print_alarm(_take(step, by, db, config), as_json=as_json)


@app.command("reviews")
def predictive_values(db: Db = None, config: ConfigFile = None, as_json: Json = False) -> None:
    """How often each kind of alarm was right, by its reviewers' verdicts."""
    from driftward.config.loading import load_config
    from driftward.store import reviews
    from driftward.store.database import open_database

    with open_database(load_config(config, db=db).db) as database, database.read() as connection:
        values = reviews.predictive_values(connection)
    if as_json:
        print_json(values)
        return
    for each in values:
        share = "no verdicts yet"
        if each.value is not None:
            share = f"{each.value:.0%} right (95% interval {each.low:.0%} to {each.high:.0%})"
        counts = f"{each.right:,} right, {each.wrong:,} wrong, {each.unsure:,} unsure"
        say(f"{each.monitor} {each.kind}: {share}; of {each.alarms:,} alarm(s), {counts}")
    if not values:
        say("No alarms.", aside=True)


def _take(
    step: Callable[..., "AlarmEvent"], by: str | None, db: str | None, config: str | None
) -> "AlarmEvent":
    """The message reaches the topic by way of the database, so a review needs no broker."""
    from driftward.config.loading import load_config
    from driftward.store.database import open_database

    with open_database(load_config(config, db=db).db) as database, database.write() as connection:
        return step(connection, by=_login_name() if by is None else by)


def _login_name() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):
        raise InputError("You have no login name here. Say who you are with --by.") from None
