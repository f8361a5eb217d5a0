"""A whole fleet's labels, by the time at which they became known."""

from datetime import datetime, timedelta
from typing import NamedTuple

import numpy as np
import sqlalchemy as sa

from driftward.arrays import Floats, Ints
from driftward.records.cases import Label, Prediction
from driftward.store.ledger import label_matches
from driftward.store.schema import table


class FleetLabels(NamedTuple):
    scores: Floats
    labels: Floats
    devices: Ints  # a number for each


def count_labels(connection: sa.Connection, *span: datetime) -> int:
    """All wearable labels, or those known from one time until another."""
    query = sa.select(sa.func.count()).select_from(table(Label)).filter_by(kind="wearable")
    return connection.scalar(query.where(_known_in(*span)) if span else query) or 0


def latest_label(connection: sa.Connection, before: datetime) -> datetime | None:
    labels = table(Label).c
    latest = sa.select(sa.func.max(labels.time)).where(labels.kind == "wearable")
    return connection.scalar(latest.where(labels.time < before))


def scored_labels(
    connection: sa.Connection, monitor: str, start: datetime, end: datetime, delay: timedelta
) -> FleetLabels:
    """Each case once, with its latest label in the span. It may be up to `delay` older."""
    labels, cases = table(Label).c, table(Prediction).c
    query = (
        sa.select(cases.source_id, cases.event_id, cases.score, labels.label)
        .join_from(table(Label), table(Prediction), label_matches(Prediction))
        .where(_known_in(start, end), cases.monitor == monitor, cases.score.is_not(None))
        .where(cases.time >= start - delay)
        .order_by(labels.time, labels.monitor, cases.time)
    )
    latest = {(device, case): rest for device, case, *rest in connection.execute(query).all()}
    keys = sorted(latest)  # so that sums do not depend on the database's order
    scores, truths = np.array([latest[key] for key in keys], float).reshape(-1, 2).T
    return FleetLabels(scores, truths, np.unique([k[0] for k in keys], return_inverse=True)[1])


def _known_in(start: datetime, end: datetime) -> sa.ColumnElement[bool]:
    time = table(Label).c.time
    return (time >= start) & (time < end)
