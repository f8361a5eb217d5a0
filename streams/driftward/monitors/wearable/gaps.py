"""The share of a feature's readings that are missing, as a series of its own."""

import math

import msgspec

from driftward.arrays import Floats
from driftward.cells import ABSENT
from driftward.monitors.wearable.baseline import Prior
from driftward.monitors.wearable.budget import Bar, Bars
from driftward.monitors.wearable.change import Change
from driftward.monitors.wearable.series import Learning, Series
from driftward.monitors.wearable.track import SPOT_READINGS
from driftward.stats.jit import kernel

# These alarms are outside the alert budget, so their bars are fixed.
_BARS = Bars(Bar(sudden=3.5, slow=2.5), Bar(math.inf, math.inf))
_MANY_A_DAY = Prior(sd=0.06, days=12.0, min_rise=0.2, min_fall=math.inf)
_FEW_A_DAY = Prior(sd=0.35, days=28.0, min_rise=0.3, min_fall=math.inf)
_FEWEST_EMPTY, _LASTING_DAYS = 4, 10


class Gaps(msgspec.Struct, array_like=True):
    share: Series = msgspec.field(default_factory=lambda: Series(keep=42, follows_every=28))
    most_readings: int = 0

    @property
    def is_daily(self) -> bool:
        return self.most_readings < SPOT_READINGS

    def observe(self, day: int, cells: Floats, learning: Learning) -> Change | None:
        """Take in a day. Returns a clear rise in the share, if there is one."""
        self.share.add(day, self.share_of(cells))
        change = self.share.judge(_BARS, learning)
        # A daily summary is often missing for a few days, after a night or two off the wrist.
        lasting = not self.is_daily or self.share.values[-_LASTING_DAYS:].sum() >= _FEWEST_EMPTY
        if change and change.grade == "clear" and lasting:
            return change
        prior = _FEW_A_DAY if self.is_daily else _MANY_A_DAY
        self.share.learn(day, learning, lambda _: prior)
        return None

    def share_of(self, cells: Floats) -> float:
        """A feature that a reporting device leaves out all day is wholly missing."""
        sent, nulls = _count(cells)
        self.most_readings = max(self.most_readings, sent)
        return nulls / sent if sent else 1.0


@kernel
def _count(cells: Floats) -> tuple[int, int]:
    """The cells that were sent, and the nulls among them."""
    sent = nulls = 0
    for cell in cells:
        sent += cell != ABSENT
        nulls += math.isnan(cell)
    return sent, nulls
