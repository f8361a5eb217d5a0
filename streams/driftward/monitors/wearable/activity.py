"""Context: which minutes of a day were at rest, and whether the wearer does more than before."""

import math
import re
from typing import NamedTuple

import msgspec
import numpy as np

from driftward.arrays import Bools, Floats, Ints
from driftward.cells import ABSENT, LARGEST_NUMBER
from driftward.monitors.wearable.hours import MINUTES, is_usable
from driftward.stats.jit import kernel

_RESTFUL = re.compile(r"rest|sleep|sedentary|sit|still|idle|lying|inactive|stationary|none", re.I)
_LEARNING_DAYS = 7
_HISTORY_DAYS = 84
_FEWEST_MINUTES = 4  # with fewer, the context is a daily total and says nothing about minutes
_CLEAR_Z = 2.5
_CLEAR_RATIO = 1.25


class ActivityChange(NamedTuple):
    ratio: float
    z: float

    @property
    def direction(self) -> int:
        """+1 or -1 if the change is clear, else 0."""
        clear = abs(self.z) >= _CLEAR_Z and not 1 / _CLEAR_RATIO < self.ratio < _CLEAR_RATIO
        return int(math.copysign(1, self.z)) if clear else 0


class Effort(NamedTuple):
    """One day of one context. `load` is NaN at minutes with no report in the last half hour."""

    load: Floats
    total: float
    minutes: int


class Activity(msgspec.Struct, array_like=True):
    """One context feature of one device. Its units are unknown, so rest is learned too."""

    rest_limit: float = math.inf
    learned: int = 0
    restless_days: int = 0
    usual_category: float = ABSENT
    days: list[int] = []
    totals: list[float] = []

    def effort(self, minute: Ints, cells: Floats, texts: dict[float, str]) -> Effort:
        if texts:
            labelled = cells > LARGEST_NUMBER
            calm = [cell for cell, text in texts.items() if _RESTFUL.search(text)]
            cells = np.where(labelled, ~np.isin(cells, [*calm, self.usual_category]), cells)
        return Effort(*_load(minute, cells))

    def note_categories(self, cells: Floats, texts: dict[float, str]) -> None:
        """Where no category's name says rest, the first day's commonest stands for it."""
        if texts and self.usual_category == ABSENT:
            seen, counts = np.unique(cells[cells > LARGEST_NUMBER], return_counts=True)
            if len(seen) and not any(_RESTFUL.search(texts[cell]) for cell in seen):
                self.usual_category = float(seen[counts.argmax()])

    def exerting(self, effort: Effort) -> Bools:
        return effort.load > (self.rest_limit if effort.minutes >= _FEWEST_MINUTES else math.inf)

    def learn(self, day: int, effort: Effort) -> bool:
        """Returns whether rest, as it was known, has been gone so long that it is learned anew."""
        if effort.minutes:
            self.days = [*self.days[1 - _HISTORY_DAYS :], day]
            self.totals = [*self.totals[1 - _HISTORY_DAYS :], effort.total]
        if effort.minutes < _FEWEST_MINUTES:
            return False
        at_rest = np.count_nonzero(effort.load <= self.rest_limit)
        self.restless_days = self.restless_days + 1 if at_rest < effort.minutes / 10 else 0
        if routine_changed := self.restless_days >= _LEARNING_DAYS:
            self.learned = self.restless_days = 0
        if self.learned < _LEARNING_DAYS:
            load = effort.load[~np.isnan(effort.load)]
            limit = float(max(1.25 * np.median(load), load.mean() / 4))
            earlier = self.rest_limit * self.learned if self.learned else 0.0
            self.learned += 1
            self.rest_limit = (earlier + limit) / self.learned
        return routine_changed

    def change_since(self, onset: int) -> ActivityChange:
        """The days from `onset` on, against the four weeks before it."""
        before = sum(day < onset for day in self.days)
        return _change(self.totals[:before][-28:], self.totals[before:])

    def recent_change(self) -> ActivityChange:
        """The last three days, against the weeks before the last two."""
        before = max(len(self.totals) - 14, _LEARNING_DAYS)
        return _change(self.totals[:before][-28:], self.totals[before:][-3:])


def _change(before: list[float], after: list[float]) -> ActivityChange:
    if len(before) < 5 or not after:
        return ActivityChange(1.0, 0.0)
    usual, now = sum(before) / len(before), sum(after) / len(after)
    if usual <= 0:
        return ActivityChange(math.inf, math.inf) if now > 0 else ActivityChange(1.0, 0.0)
    sd = max(math.dist(before, [usual] * len(before)) / math.sqrt(len(before) - 1), usual / 20)
    error = sd * math.sqrt(1 / len(before) + 1 / len(after))
    return ActivityChange(now / usual, (now - usual) / error)


@kernel
def _load(minute: Ints, cells: Floats) -> tuple[Floats, float, int]:
    """Each minute's load: the most of its own effort, the last 5 minutes' and the last 30's."""
    effort, reports = np.zeros(MINUTES), np.zeros(MINUTES)
    for i in range(len(cells)):
        if is_usable(cells[i], 0.0, LARGEST_NUMBER):
            effort[minute[i]] += cells[i]
            reports[minute[i]] += 1
    load, so_far = np.empty(MINUTES), np.zeros(MINUTES + 1)
    minutes, last_report = 0, -MINUTES
    for now in range(MINUTES):
        so_far[now + 1] = total = so_far[now] + effort[now]
        if reports[now]:
            minutes, last_report = minutes + 1, now
        short, long = total - so_far[max(now - 4, 0)], total - so_far[max(now - 29, 0)]
        load[now] = max(effort[now], short / 5, long / 30) if now - last_report < 30 else np.nan
    return load, so_far[MINUTES], minutes
