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
    time: datetime | None = connection.scalar(latest.where(labels.time < before))
    return time


def scored_labels(
    connection: sa.Connection, monitor: str, start: datetime, end: datetime, delay: timedelta
) -> FleetLabels:
    """Each case once, with its latest label in the span. It may be up to `delay` older."""
    labels, cases = table(Label).c, table(Prediction).c
    # Not a join: on tables too new to have statistics, PostgreSQL would try every pair of rows.
    own = label_matches(Prediction), cases.monitor == monitor, cases.time >= start - delay
    score = sa.select(sa.func.max(cases.score)).where(*own).scalar_subquery()
    query = sa.select(labels.source_id, labels.case_id, score, labels.label)
    query = query.where(_known_in(start, end)).order_by(labels.time, labels.monitor)
    latest = {
        (device, case): (score, label)
        for device, case, score, label in connection.execute(query).all()
        if score is not None
    }
    keys = sorted(latest)  # so that sums do not depend on the database's order
    scores, truths = np.array([latest[key] for key in keys], float).reshape(-1, 2).T
    return FleetLabels(scores, truths, np.unique([k[0] for k in keys], return_inverse=True)[1])


def _known_in(start: datetime, end: datetime) -> sa.ColumnElement[bool]:
    labels = table(Label).c
    return (labels.kind == "wearable") & (labels.time >= start) & (labels.time < end)
