"""One pane's rows, laid out by the minute so that context joins whatever event brought it."""

import numpy as np

from driftward.arrays import Bools, Floats
from driftward.events.rows import Rows
from driftward.monitors.wearable.hours import MINUTES
from driftward.times import MINUTE


class Day:
    """Every minute counts as one at rest until a context feature takes it out of `resting`."""

    def __init__(self, number: int, start: int, rows: Rows) -> None:
        self.number = number
        self.minute = np.minimum((rows.time - start) // MINUTE, MINUTES - 1)
        self.cells: dict[str, Floats] = dict(
            zip(rows.names, np.ascontiguousarray(rows.values), strict=True)
        )
        self.resting: Bools = np.ones(MINUTES, np.bool_)
