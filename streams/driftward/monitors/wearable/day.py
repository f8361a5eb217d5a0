"""One pane's rows, laid out by the minute so that context joins whatever event brought it."""

import numpy as np

from driftward.arrays import Bools, Floats
from driftward.events.rows import Rows
from driftward.monitors.wearable.activity import Activity, Effort
from driftward.monitors.wearable.hours import MINUTES
from driftward.times import MINUTE


class Day:
    """Every minute counts as one at rest until `exclude_exertion` says otherwise."""

    def __init__(self, number: int, start: int, rows: Rows) -> None:
        self.number = number
        self.minute = np.minimum((rows.time - start) // MINUTE, MINUTES - 1)
        self.cells: dict[str, Floats] = dict(
            zip(rows.names, np.ascontiguousarray(rows.values), strict=True)
        )
        self.resting: Bools = np.ones(MINUTES, np.bool_)

    def exclude_exertion(self, activity: Activity, effort: Effort) -> None:
        self.resting &= ~activity.exerting(effort)
