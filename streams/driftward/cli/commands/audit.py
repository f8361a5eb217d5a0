"""`driftward audit`."""

from typing import Annotated

import typer

from driftward.cli.options import ConfigFile, Db, Json, OnlyMonitor, OnlySource, named_database
from driftward.cli.output import print_json, print_table, say
from driftward.errors import InputError

app = typer.Typer()


@app.command()
def audit(
    decision_id: Annotated[str | None, typer.Argument(help="Only this decision.")] = None,
    source: OnlySource = None,
    monitor: OnlyMonitor = None,
    model_version: Annotated[str | None, typer.Option(help="Only this model.")] = None,
    as_json: Json = False,
    db: Db = None,
    config: ConfigFile = None,
) -> None:
    """List the stored decisions on models. With --json, export one whole audit record a line."""
    from driftward.monitors.governance.audit import exported
    from driftward.records.governance import Decision
    from driftward.store import rows

    wanted = {
        "decision_id": decision_id,
        "source_id": source,
        "monitor": monitor,
        "model_version": model_version,
    }
    query = rows.select(Decision, **{key: text for key, text in wanted.items() if text is not None})
    with named_database(db, config) as database, database.read() as connection:
        decisions = rows.fetch(connection, Decision, query.order_by("time", "decision_id"))
    if decision_id and not decisions:
        raise InputError(f"There is no decision {decision_id!r} in {database.name}.")
    if as_json:
        for decision in decisions:
            print_json(exported(decision))
    elif decisions:
        listed = (
            [
                each.decision_id,
                f"{each.time:%Y-%m-%d}",
                f"{each.monitor}/{each.source_id or 'candidate'}",
                each.model_version or "–",
                f"{each.headline}: {each.reason}",
            ]
            for each in decisions
        )
        print_table(["Id", "Date", "Where", "Model", "Decision"], listed, text=5)
    else:
        say("No decisions. A site gets them once its labels arrive; `driftward decide` makes one.")
