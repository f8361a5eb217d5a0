"""The deployed cut-off, as scores and referrals show it, and whether it has moved.

A moved cut-off turns an unbroken run of scans next to the old one. Overrides are scattered, and a
clinic that has many needs a longer run before it is taken for a move.
"""

import math
from typing import NamedTuple

import msgspec
import numpy as np

from driftward.arrays import Bools, Floats
from driftward.config.clinic import CutoffWatch

_PRIOR_SCANS = 10  # before any history, one override in this many is expected


class Referrals(NamedTuple):
    scores: Floats
    referred: Bools


class Bounds(NamedTuple):
    """The cut-off lies above `low`, and at or under `high`."""

    low: float
    high: float

    @classmethod
    def exactly(cls, cutoff: float) -> "Bounds":
        return cls(math.nextafter(cutoff, -math.inf), cutoff)

    @property
    def value(self) -> float:
        middle = (self.low + self.high) / 2
        return middle if middle > self.low else self.high


class Move(NamedTuple):
    raised: bool
    expected: float
    reached: float  # the furthest score that it turned
    turned: int  # scans whose referral it changed
    due: int  # referrals that the expected cut-off would have made


class Overrides(NamedTuple):
    seen: int = 0
    among: int = 0

    def plus(self, overridden: Bools) -> "Overrides":
        return Overrides(self.seen + int(overridden.sum()), self.among + len(overridden))


class CutoffHistory(msgspec.Struct):
    """What one clinic's referrals have shown so far."""

    read: Bounds | None = None
    first_weeks: list[Referrals] | None = []  # None once they are enough to fix `read`
    last_weeks: list[Referrals] = []  # newest first
    withheld: Overrides = Overrides()  # both from before `last_weeks`
    added: Overrides = Overrides()

    def find_move(
        self, week: Referrals, expected: Bounds, watch: CutoffWatch, *, alone: bool = False
    ) -> Move | None:
        """Look in the week alone, and then with the weeks before it while scans are few."""
        for reach in range(1 if alone else len(self.last_weeks) + 1):
            scans = _joined([week, *self.last_weeks[:reach]])
            move = self._move_in(scans, expected, watch)
            if move or len(scans.scores) >= watch.pool_scans:
                return move
        return None

    def learn(self, week: Referrals, watch: CutoffWatch) -> None:
        """Read the cut-off from the first weeks."""
        if self.first_weeks is None or not len(week.scores):
            return
        scans = _joined([*self.first_weeks, week])
        self.read = read_cutoff(scans)
        if len(scans.scores) < watch.learn_scans:
            self.first_weeks = [scans]
        else:
            self.first_weeks = None if self.read else []

    def remember(self, week: Referrals, expected: Bounds, moved: bool, watch: CutoffWatch) -> None:
        """Count overrides only once a week has left the pool: until then they may prove a move."""
        if moved and len(week.scores) >= watch.pool_scans / 2:
            self.last_weeks = []  # it needs no help to show the move, and holds no overrides
            return
        if len(week.scores):
            self.last_weeks.insert(0, week)
        while sum(len(each.scores) for each in self.last_weeks) >= 2 * watch.pool_scans:
            scores, referred = self.last_weeks.pop()
            if not moved:
                self.withheld = self.withheld.plus(~referred[scores >= expected.high])
                self.added = self.added.plus(referred[scores <= expected.low])

    def _move_in(self, scans: Referrals, expected: Bounds, watch: CutoffWatch) -> Move | None:
        scores, referred = scans
        above, below = scores >= expected.high, scores <= expected.low
        due = int(above.sum())
        least = max(watch.least_scans, watch.least_share * due)
        if run := _turned_run(scores[above], ~referred[above], self.withheld, least, watch.odds):
            return Move(True, expected.value, run[0], run[1], due)
        # A lowered cut-off misses no case, so it can wait for twice the evidence.
        if run := _turned_run(-scores[below], referred[below], self.added, 2 * least, watch.odds):
            return Move(False, expected.value, -run[0], run[1], due)
        return None


def read_cutoff(scans: Referrals) -> Bounds | None:
    """The span of all cut-offs that leave the fewest overrides; None if one side of it is empty."""
    if not scans.referred.any():
        return None
    levels, lead = _running_lead(scans.scores, ~scans.referred)
    best = np.flatnonzero(lead == lead.max())
    if lead[best[0]] <= 0 or best[-1] == len(levels) - 1:
        return None
    return Bounds(float(levels[best[0]]), float(levels[best[-1] + 1]))


def _turned_run(
    scores: Floats, turned: Bools, history: Overrides, least: float, odds: float
) -> tuple[float, int] | None:
    """Where a run of turned scans from the lowest score ends, and its length, if it is no chance.

    At an override rate of e, each scan of its lead makes a move (1 - e) / e times as likely.
    """
    if turned.sum() < least:
        return None
    levels, lead = _running_lead(scores, turned)
    reached, best = float(levels[lead.argmax()]), lead.max()
    overrides = history.plus(turned[scores > reached])
    rate = min((overrides.seen + 1) / (overrides.among + _PRIOR_SCANS), 0.4)
    if best < least or best * math.log((1 - rate) / rate) < math.log(odds):
        return None
    return reached, int(turned[scores <= reached].sum())


def _running_lead(scores: Floats, marked: Bools) -> tuple[Floats, Floats]:
    """Each distinct score, and by how many the marked scans up to it outnumber the others."""
    levels, level_of = np.unique(scores, return_inverse=True)
    return levels, np.bincount(level_of, np.where(marked, 1.0, -1.0)).cumsum(dtype=np.float64)


def _joined(weeks: list[Referrals]) -> Referrals:
    return Referrals(*map(np.concatenate, zip(*weeks, strict=True)))
