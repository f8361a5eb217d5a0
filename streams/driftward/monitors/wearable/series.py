"""One number a day: its history, its baseline, and whether it has left that baseline."""

import math
from collections.abc import Callable
from itertools import pairwise
from typing import NamedTuple

import msgspec
import numpy as np
from msgspec.structs import replace

from driftward.arrays import Floats
from driftward.config.common import micros
from driftward.config.wearable import WearableSettings
from driftward.monitors.wearable.baseline import OUTLIER_SDS, Anchor, Baseline, Prior, fit
from driftward.monitors.wearable.budget import Bars
from driftward.monitors.wearable.change import Change, bar_for, graded, side_of
from driftward.monitors.wearable.shift import sudden_rise
from driftward.times import DAY

NORMAL_DAYS = 3
_REBOUND = 1.5
_SLOW_DAYS = 14
_REFIT_DAYS = 7
_LONGEST_UNCLEAR = 28
_DAY, _VALUE, _ORDINARY = range(3)
_BLANK_ROW = np.zeros((1, 3))


class Learning(NamedTuple):
    """In days: to the first baseline, in a full one, and until a day can no longer be amended."""

    warmup: int
    reference: int
    lateness: int

    @classmethod
    def of(cls, settings: WearableSettings) -> "Learning":
        sizes, lateness = settings.windows, math.ceil(micros(settings.lateness) / DAY)
        return cls(max(sizes.warmup, 2), max(sizes.reference, 2), min(lateness, _SLOW_DAYS))


class Hold(msgspec.Struct, array_like=True):
    """An open alarm. It keeps the series' days out of the baseline until they are normal again."""

    rule: str
    change: Change
    normal: float
    since: int
    normal_days: int = 0


class Series(msgspec.Struct, array_like=True):
    """`log` has a row for each of the last `keep` days with a value: day, value, is it ordinary."""

    keep: int
    log: Floats = msgspec.field(default_factory=lambda: np.empty((0, 3)))
    baseline: Baseline | None = None
    hold: Hold | None = None
    unclear_days: int = 0
    versions: int = 0
    follows_every: int = _REFIT_DAYS  # days, once the baseline is full

    @property
    def days(self) -> Floats:
        return self.log[:, _DAY]

    @property
    def values(self) -> Floats:
        return self.log[:, _VALUE]

    @property
    def frozen(self) -> bool:
        return self.hold is not None or 0 < self.unclear_days <= _LONGEST_UNCLEAR

    @property
    def strayed(self) -> float:
        """How far its last day lay from the baseline, in minimum effects; 0 under an alarm."""
        baseline = self.baseline
        if not baseline or self.hold:
            return 0
        last, prior = self.log.item(-1, _VALUE), baseline.prior
        low, high = sorted((baseline.level, baseline.anchor.level))
        return max((last - low) / prior.min_rise, (high - last) / prior.min_fall)

    def add(self, day: int, value: float) -> None:
        if len(self.log) < self.keep:
            self.log = np.concatenate((self.log, _BLANK_ROW))
        else:
            self.log[:-1] = self.log[1:]
        log = self.log
        log[-1, _DAY], log[-1, _VALUE], log[-1, _ORDINARY] = day, value, 0.0 if self.hold else 1.0
        if self.hold and self.baseline:
            self._count_normal(self.hold, self.baseline, value)

    def amend(self, day: int, value: float) -> None:
        """Replace or insert a past day's value, after late readings."""
        place = int(self.days.searchsorted(day))
        if place < len(self.log) and self.days[place] == day:
            self.values[place] = value
        else:
            ordinary = self.hold is None or day < self.hold.since
            self.log = np.insert(self.log, place, (day, value, ordinary), axis=0)[-self.keep :]

    def forget(self) -> None:
        self.log, self.baseline, self.hold, self.unclear_days = np.empty((0, 3)), None, None, 0

    # Judging

    def judge(self, bars: Bars, learning: Learning) -> Change | None:
        """The change that the latest day shows, if any. Call it once after each `add`."""
        change = None
        if self.baseline and not self.hold and len(self.log) > 1:
            last_two = self.log.item(-2, _VALUE), self.log.item(-1, _VALUE)
            sudden = self._sudden(self.baseline, last_two, bars, learning)
            change = self._slow(self.baseline, last_two, bars)
            if sudden and (not change or sudden.rank >= change.rank):
                change = sudden
        self.unclear_days = self.unclear_days + 1 if change else 0
        return change

    def _sudden(
        self, baseline: Baseline, last_two: tuple[float, float], bars: Bars, learning: Learning
    ) -> Change | None:
        """A step or short ramp in the last few days, against the weeks just before it."""
        direction = side_of(last_two, baseline.level, baseline.prior)
        if not direction or not self.log[-2, _ORDINARY]:
            return None
        days, values = self._ordinary(self.keep)
        rises = (values - baseline.level) * (direction / baseline.sd)
        prior = baseline.prior
        z, size, first = sudden_rise(
            days, rises, learning.warmup, prior.sd / baseline.sd, prior.days, float(OUTLIER_SDS)
        )
        # A rebound from a few low days is steep, but ends no further from the baseline than this.
        size = min(size, _REBOUND * (rises[-2] + rises[-1]) / 2)
        bar = bar_for(bars, direction).sudden
        return graded(direction, z, bar, size * baseline.sd, int(days[first]), prior, slow=False)

    def _slow(self, baseline: Baseline, last_two: tuple[float, float], bars: Bars) -> Change | None:
        """The last two weeks against the anchor, which no decline can drag along."""
        anchor, prior = baseline.anchor, baseline.prior
        direction = side_of(last_two, anchor.level, prior)
        if not direction:
            return None
        days, values = self._ordinary(_SLOW_DAYS)
        start = days.searchsorted(max(anchor.last_day + 1, days[-1] - 2 * _SLOW_DAYS))
        recent = sorted((direction * (values[start:] - anchor.level)).tolist())
        if len(recent) < _SLOW_DAYS / 2:
            return None
        size = sum(recent[1:-1]) / (len(recent) - 2)
        followed = direction * (baseline.level - anchor.level)
        if size < prior.min_effect(direction) and size - followed < prior.min_effect(direction) / 2:
            return None
        z = size / baseline.error_from_anchor(len(recent))
        bar = bar_for(bars, direction).slow
        return graded(direction, z, bar, size, int(days[start]), prior, slow=True)

    def further_change(self, bars: Bars, raised: int) -> Change | None:
        """A new step on top of an open alarm, which was raised on the day `raised`."""
        hold, baseline = self.hold, self.baseline
        if not hold or not baseline:
            return None
        direction, best = hold.change.direction, None
        bar, effect = bar_for(bars, direction).sudden, baseline.prior.min_effect(direction)
        since = self.log[self.days >= raised]
        rows = since[-_REFIT_DAYS - 1 :, :_ORDINARY].tolist()
        reached = min((direction * value for _, value in rows[-2:]), default=0.0)
        for (day, value), (next_day, _) in pairwise(rows[:-1]):
            if (size := reached - direction * value) < effect:
                continue
            # As in `_sudden`, a rebound from a few low days is no step.
            usual = float(np.median(direction * since[since[:, _DAY] <= day, _VALUE]))
            size, apart = min(size, _REBOUND * (reached - usual)), rows[-2][_DAY] - day
            z = size / (baseline.sd * math.sqrt(2 * (1 - baseline.memory**apart)))
            if size >= effect and z >= bar:
                total = reached - direction * hold.normal
                best = Change("clear", direction, z, bar, total, int(next_day), slow=False)
        return best if best and best.size > hold.change.size else None

    def z_since(self, day: int, slow: bool) -> float:
        """How far the days from `day` on lie from normal. NaN if that cannot be said."""
        recent, baseline = self.values[self.days >= day], self.baseline
        if not baseline or not len(recent):
            return math.nan
        error = baseline.error_from_anchor(len(recent))
        return float(recent.mean() - (baseline.anchor.level if slow else baseline.level)) / error

    def course(self) -> tuple[Floats, Floats]:
        """The days and values of the ordinary days, and of the alarm that is open."""
        in_alarm = self.days >= (self.hold.since if self.hold else math.inf)
        rows = self.log[in_alarm | (self.log[:, _ORDINARY] > 0)]
        return rows[:, _DAY], rows[:, _VALUE]

    def _ordinary(self, most: int) -> tuple[Floats, Floats]:
        rows = self.log.compress(self.log[:, _ORDINARY] > 0, axis=0)[-most:]
        return rows[:, _DAY].copy(), rows[:, _VALUE].copy()

    # Alarms

    def start_hold(self, rule: str, change: Change, normal: float, since: int) -> None:
        self.hold, self.unclear_days = Hold(rule, change, normal, since), 0
        self.log[self.days >= since, _ORDINARY] = False

    def _count_normal(self, hold: Hold, baseline: Baseline, value: float) -> None:
        effect = baseline.prior.min_effect(hold.change.direction)
        excess = hold.change.direction * (value - hold.normal)
        # Nearer to normal than to the change, so that a lasting one does not come and go.
        ceiling = max(baseline.sd, effect / 2, min(2 * baseline.sd, hold.change.size / 2))
        hold.normal_days = hold.normal_days + 1 if excess < ceiling else 0
        if hold.normal_days >= NORMAL_DAYS:
            self.log[-NORMAL_DAYS:, _ORDINARY] = True
            self.hold = None

    def accept(self, since: int, today: int, reason: str) -> None:
        """Make the level that has held since `since` the baseline, and its anchor too."""
        self.hold, self.unclear_days = None, 0
        changed = self.days >= since
        if not self.baseline or not changed.any():
            return
        recent = self.values[changed][-_REFIT_DAYS:]
        level = float(np.median(recent))
        # Earlier days move with it, so that what they say of the variation is kept.
        earlier = ~changed & (self.log[:, _ORDINARY] > 0)
        if earlier.any():
            self.values[earlier] += level - self.values[earlier].mean()
        self.log[changed, _ORDINARY] = False
        self.versions += 1
        anchor = Anchor(level, len(recent), today - 1)
        self.baseline = replace(
            self.baseline,
            level=level,
            anchor=anchor,
            version=self.versions,
            since=today,
            reason=reason,
        )

    # Learning

    def learn(self, today: int, learning: Learning, prior_of: Callable[[Floats], Prior]) -> None:
        """Fit the first baseline, and a new one each week in which it is not frozen."""
        old = self.baseline
        if old is None:
            if len(self.log) >= learning.warmup:
                self._refit(*self._ordinary(learning.reference), today, learning, prior_of)
        elif today + 1 - old.since >= self._refit_days(old, learning) and not self.frozen:
            days, values = self._ordinary(self.keep)
            settled = int(days.searchsorted(today - learning.lateness, "right"))
            if settled >= learning.warmup:
                window = slice(max(settled - learning.reference, 0), settled)
                self._refit(days[window], values[window], today, learning, prior_of)

    def _refit_days(self, baseline: Baseline, learning: Learning) -> int:
        return _REFIT_DAYS if self._is_growing(baseline, learning) else self.follows_every

    def _is_growing(self, baseline: Baseline, learning: Learning) -> bool:
        return baseline.anchor.days < min(learning.reference, self.keep - 2 * _REFIT_DAYS)

    def _refit(
        self,
        days: Floats,
        values: Floats,
        today: int,
        learning: Learning,
        prior_of: Callable[[Floats], Prior],
    ) -> None:
        prior, old = prior_of(values), self.baseline
        level, sd, memory = fit(days, values, prior)
        anchor = Anchor(level, len(days), int(days[-1]))
        if old is None:
            reason = f"learned from its first {len(days)} days"
        elif self._is_growing(old, learning):
            reason = f"grown to {len(days)} days"
        else:
            anchor = old.anchor
            tethered = min(max(level, anchor.level - prior.min_fall), anchor.level + prior.min_rise)
            reason = (
                "followed the latest ordinary days" if level == tethered else "held by its anchor"
            )
            level = tethered
        self.versions += 1
        self.baseline = Baseline(level, sd, memory, prior, anchor, self.versions, today + 1, reason)
