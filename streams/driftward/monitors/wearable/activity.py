"""Context: which minutes of a day were at rest, and whether the wearer does more than before."""

import math
import re
from bisect import bisect_left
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
    """One day of one context: each minute's load, the day's sum, and the minutes that reported."""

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

    def exerting(self, effort: Effort, leeway: float = 1) -> Bools:
        by_the_minute = effort.minutes >= _FEWEST_MINUTES
        return effort.load > (self.rest_limit * leeway if by_the_minute else math.inf)

    def learn(self, day: int, effort: Effort, worn: Ints) -> bool:
        """Take in a day. `worn` is the minute of each of its events.

        Returns whether rest, as it was known, has been gone so long that it is learned anew.
        """
        if effort.minutes:
            self.days = [*self.days[1 - _HISTORY_DAYS :], day]
            self.totals = [*self.totals[1 - _HISTORY_DAYS :], effort.total]
        if effort.minutes < _FEWEST_MINUTES:
            return False
        load = effort.load[worn]
        restless = np.count_nonzero(load > self.rest_limit) > 0.9 * len(load)
        self.restless_days = self.restless_days + 1 if restless else 0
        if routine_changed := self.restless_days >= _LEARNING_DAYS:
            self.learned = self.restless_days = 0
        if self.learned < _LEARNING_DAYS:
            limit = float(max(1.25 * np.median(load), load.mean() / 4))
            earlier = self.rest_limit * self.learned if self.learned else 0.0
            self.learned += 1
            self.rest_limit = (earlier + limit) / self.learned
        return routine_changed

    def change_since(self, since: int, onset: int) -> ActivityChange | None:
        """The days from `since` on, against those before `onset`."""
        before, after = bisect_left(self.days, onset), bisect_left(self.days, since)
        return _change(self.totals[:before], self.totals[after:])

    def recent_direction(self) -> int:
        """Of the last three days, against the four weeks before the last two."""
        before = max(len(self.totals) - 14, _LEARNING_DAYS)
        change = _change(self.totals[:before][-28:], self.totals[before:][-3:])
        return change.direction if change else 0


def _change(before: list[float], after: list[float]) -> ActivityChange | None:
    if len(before) < 5 or not after:
        return None
    usual, now = sum(before) / len(before), sum(after) / len(after)
    if usual <= 0:
        return ActivityChange(math.inf, _CLEAR_Z) if now > 0 else ActivityChange(1.0, 0.0)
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
    minutes = 0
    for now in range(MINUTES):
        so_far[now + 1] = total = so_far[now] + effort[now]
        minutes += reports[now] > 0
        short, long = total - so_far[max(now - 4, 0)], total - so_far[max(now - 29, 0)]
        load[now] = max(effort[now], short / 5, long / 30)
    return load, so_far[MINUTES], minutes
