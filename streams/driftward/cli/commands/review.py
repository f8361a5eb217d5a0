"""`driftward ack`, `snooze`, `resolve` and `reviews`."""

import getpass
from collections.abc import Callable
from dataclasses import dataclass
from datetime import timedelta
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from driftward.cli.options import ConfigFile, Db, IgnoredBroker, Json, flag_group, named_database
from driftward.cli.output import print_alarm, print_json, say
from driftward.errors import InputError
from driftward.files.tally import counted

if TYPE_CHECKING:
    from driftward.records.alarms import AlarmEvent

app = typer.Typer()

AlarmId = Annotated[str, typer.Argument(help="As `driftward alarms` shows it.")]
By = Annotated[str | None, typer.Option("--by", metavar="NAME", help="Default: your login name.")]
Note = Annotated[str, typer.Option("--note", "--reason", metavar="TEXT", help="For the record.")]


@dataclass(frozen=True, kw_only=True)
class Reviewer:
    """The flags that every step of a review takes."""

    by: By = None
    db: Db = None
    config: ConfigFile = None
    broker: IgnoredBroker = None
    as_json: Json = False

    def take(self, step: Callable[..., "AlarmEvent"], alarm_id: str, **details: object) -> None:
        by = _login_name() if self.by is None else self.by
        with named_database(self.db, self.config) as database, database.write() as connection:
            message = step(connection, alarm_id, by=by, **details)
        print_alarm(message, as_json=self.as_json)


with_reviewer = flag_group(Reviewer, "reviewer")


@app.command()
@with_reviewer
def ack(reviewer: Reviewer, alarm_id: AlarmId, note: Note = "") -> None:
    """Say that you are looking into an alarm. It stays open."""
    from driftward.store import reviews

    reviewer.take(reviews.acknowledge, alarm_id, note=note)


@app.command()
@with_reviewer
def snooze(
    reviewer: Reviewer,
    alarm_id: AlarmId,
    length: Annotated[str, typer.Option("--for", metavar="TIME", help="As 30m, 12h, 3d.")] = "1d",
    note: Note = "",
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
    reviewer.take(reviews.snooze, alarm_id, length=period, note=note)


@app.command()
@with_reviewer
def resolve(
    reviewer: Reviewer,
    alarm_id: AlarmId,
    reason: Annotated[
        str, typer.Option("--reason", "--note", metavar="TEXT", help="What you found or did.")
    ],
    verdict: Annotated[
        Literal["right", "wrong", "unsure"], typer.Option(help="Was the alarm right?")
    ] = "unsure",
    new_baseline: Annotated[
        bool,
        typer.Option(
            "--new-baseline/--keep-baseline",
            help="Accept the change as the new normal, or alarm again if it goes on.",
        ),
    ] = False,
) -> None:
    """Close an alarm, or judge one that ended by itself.

    On a cohort's incident, --new-baseline also closes its devices' alarms, bar critical ones.
    """
    from driftward.store import reviews

    reviewer.take(
        reviews.resolve, alarm_id, reason=reason, verdict=verdict, new_baseline=new_baseline
    )


@app.command("reviews")
def predictive_values(db: Db = None, config: ConfigFile = None, as_json: Json = False) -> None:
    """Show how often reviewers found each kind of alarm right."""
    from driftward.store import reviews

    with named_database(db, config) as database, database.read() as connection:
        values = reviews.predictive_values(connection)
    if as_json:
        print_json(values)
        return
    for each in values:
        share = "no verdicts yet"
        if each.value is not None:
            share = f"{each.value:.0%} right (95% interval {each.low:.0%} to {each.high:.0%})"
        counts = f"{each.right:,} right, {each.wrong:,} wrong, {each.unsure:,} unsure"
        say(f"{each.monitor} {each.kind}: {share}; of {counted(each.alarms, 'alarm')}, {counts}")
    if not values:
        say("No alarms.", aside=True)


def _login_name() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):
        raise InputError("You have no login name here. Say who you are with --by.") from None
