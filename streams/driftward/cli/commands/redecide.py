"""`driftward redecide`."""

from typing import TYPE_CHECKING, Annotated

import typer

from driftward.cli.costs import MissCost, ReferralCost, ReviewCost, describe, with_flags
from driftward.cli.options import ConfigFile, Db, Json, OnlyMonitor, OnlySource
from driftward.cli.output import print_json, say
from driftward.errors import InputError

if TYPE_CHECKING:
    from driftward.store.redeciding import Redecided

app = typer.Typer()


@app.command()
def redecide(
    miss_cost: MissCost = None,
    referral_cost: ReferralCost = None,
    review_cost: ReviewCost = None,
    save: Annotated[bool, typer.Option("--save", help="Rewrite weekly_performance.")] = False,
    source: OnlySource = None,
    monitor: OnlyMonitor = None,
    as_json: Json = False,
    db: Db = None,
    config: ConfigFile = None,
) -> None:
    """Decide the clinics' past weeks again with other costs.

    A cost without a flag comes from the configuration file or, without one, from the last run.
    Alarms that were published stay as they are.
    """
    from driftward.config.loading import environment, load_config
    from driftward.config.scan import ScanSettings
    from driftward.store import redeciding, rows
    from driftward.store.database import open_database
    from driftward.store.monitors import stored_settings

    loaded, weeks = load_config(config, db=db), []
    configured = loaded.monitors if config or environment("CONFIG") else {}
    with open_database(loaded.db) as database:
        with database.write() if save else database.read() as connection:
            for name, settings in (stored_settings(connection) | configured).items():
                if isinstance(settings, ScanSettings) and monitor in (None, name):
                    costs = with_flags(settings.costs, miss_cost, referral_cost, review_cost)
                    own = redeciding.redecide(connection, name, costs, settings.safety, source)
                    weeks += own
                    if own and not as_json:
                        _print_changes(f"{name}, at {describe(costs)}", own)
            if save:
                rows.write(connection, [week.after for week in weeks])
        if not weeks:
            raise InputError(
                f"No week with a costed decision matches in {database.name}. "
                "A clinic gets one when its monitor has a reference with scores and labels."
            )
    if as_json:
        print_json([{"before": week.before, "after": week.after} for week in weeks])
    else:
        say("Saved." if save else "Nothing was saved; --save does that.")


def _print_changes(heading: str, weeks: "list[Redecided]") -> None:
    changed = [week for week in weeks if week.before.decision != week.after.decision]
    say(f"{heading}: {len(changed):,} of {len(weeks):,} decisions change.")
    for before, after, _ in changed:
        say(
            f"  {after.source_id}  {after.week}  {before.decision} -> {after.decision}  "
            f"harm {before.harm:,.0f} -> {after.harm:,.0f}  {after.note}"
        )
