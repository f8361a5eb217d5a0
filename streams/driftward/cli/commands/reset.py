"""`driftward reset`."""

import typer

from driftward.cli.options import (
    ConfigFile,
    Db,
    IgnoredBroker,
    OnlyMonitor,
    OnlySource,
    Yes,
    named_database,
)
from driftward.cli.output import confirm, say
from driftward.errors import InputError
from driftward.files.tally import counted

app = typer.Typer()


@app.command()
def reset(
    source: OnlySource = None,
    monitor: OnlyMonitor = None,
    yes: Yes = False,
    db: Db = None,
    config: ConfigFile = None,
    broker: IgnoredBroker = None,
) -> None:
    """Forget state and results, to try the same events again.

    A running worker follows at once. Messages already read stay read: send them again.
    """
    from driftward.store import forgetting
    from driftward.store.monitors import stored_settings

    scope = " of ".join(
        f"{noun} {name!r}"
        for noun, name in (("source", source), ("monitor", monitor))
        if name is not None
    )
    with named_database(db, config) as database:
        what = f"the windows, results, labels and alarms of {scope or 'every source'}"
        confirm(f"Forget {what} in {database.name}?", yes)
        with database.write(alone=True) as connection:
            sources = forgetting.reset(connection, monitor, source)
            is_known = source is None and monitor in (None, *stored_settings(connection))
            if not sources and not is_known:
                raise InputError(f"There is no {scope} in {database.name}.")
    say(f"Forgot {counted(sources, 'source')}.")
