"""Past weeks decided again with other costs, from the evidence that was stored for each."""

from typing import NamedTuple

import sqlalchemy as sa

from driftward.config.clinic import Costs, Safety
from driftward.monitors.clinic.decision import decide, with_decision
from driftward.records.clinic import WeeklyEvidence, WeeklyPerformance
from driftward.store import rows


class Redecided(NamedTuple):
    before: WeeklyPerformance
    after: WeeklyPerformance


def redecide(
    connection: sa.Connection,
    monitor: str,
    costs: Costs,
    safety: Safety,
    source_id: str | None = None,
) -> list[Redecided]:
    """Each week that has a costed decision, by clinic and week. Writes nothing."""
    scope = {"monitor": monitor} | ({} if source_id is None else {"source_id": source_id})
    evidence = {
        (row.source_id, row.week): row
        for row in rows.fetch(connection, WeeklyEvidence, rows.select(WeeklyEvidence, **scope))
    }
    weeks = rows.select(WeeklyPerformance, **scope).order_by("source_id", "week")
    return [
        Redecided(row, with_decision(row, decide(evidence[row.source_id, row.week], costs, safety)))
        for row in rows.fetch(connection, WeeklyPerformance, weeks)
        if row.harm is not None
    ]
