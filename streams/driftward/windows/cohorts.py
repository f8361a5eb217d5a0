"""The cohort that a source belongs to: the one on its latest event that names any."""

import msgspec
import numpy as np

from driftward.events.rows import Rows
from driftward.times import NEVER


class LatestCohort(msgspec.Struct, frozen=True, array_like=True):
    text: str = "{}"
    time: int = NEVER

    @property
    def fields(self) -> dict[str, str]:
        return msgspec.json.decode(self.text, type=dict[str, str])

    def after(self, rows: Rows) -> "LatestCohort":
        if "cohort" not in rows.fields:
            return self
        texts = rows.fields["cohort"][::-1]  # Of equal times, the last to arrive wins.
        times = np.where(texts.astype(bool), rows.time[::-1], NEVER - 1)
        latest = int(np.argmax(times))
        return (
            LatestCohort(texts[latest], int(times[latest])) if times[latest] >= self.time else self
        )
