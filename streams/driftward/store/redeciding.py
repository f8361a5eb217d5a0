"""Past weeks decided again with other costs, from the evidence that was stored for each."""

from collections.abc import Iterator
from typing import NamedTuple

import sqlalchemy as sa

from driftward.config.clinic import Costs, Safety
from driftward.monitors.clinic.decision import decide, with_decision
from driftward.records.clinic import WeeklyEvidence, WeeklyPerformance
from driftward.store.schema import table


class Redecided(NamedTuple):
    before: WeeklyPerformance
    after: WeeklyPerformance
    evidence: WeeklyEvidence | None


def redecide(
    connection: sa.Connection,
    monitor: str,
    costs: Costs,
    safety: Safety,
    source_id: str | None = None,
) -> list[Redecided]:
    """Each week that has a costed decision, by clinic and week. Writes nothing."""
    own = [] if source_id is None else [table(WeeklyPerformance).c.source_id == source_id]
    return [week for week in weeks_at(connection, monitor, costs, safety, *own) if week.evidence]


def weeks_at(
    connection: sa.Connection,
    monitor: str,
    costs: Costs,
    safety: Safety,
    *where: sa.ColumnElement[bool],
) -> Iterator[Redecided]:
    """By clinic and week. One without a costed decision, or its evidence, stays as it is."""
    performance, internal = table(WeeklyPerformance), table(WeeklyEvidence)
    same_week = sa.and_(*(performance.c[name] == internal.c[name] for name in WeeklyEvidence.key))
    query = (
        sa.select(performance, internal)
        .outerjoin(internal, same_week)
        .where(performance.c.monitor == monitor, *where)
        .order_by(performance.c.source_id, performance.c.week)
    )
    width = len(performance.c)
    for cells in connection.execute(query):
        row = WeeklyPerformance(*cells[:width])
        if row.harm is None or cells[width] is None:
            yield Redecided(row, row, None)
        else:
            evidence = WeeklyEvidence(*cells[width:])
            yield Redecided(row, with_decision(row, decide(evidence, costs, safety)), evidence)
