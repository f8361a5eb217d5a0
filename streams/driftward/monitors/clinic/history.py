"""One model at one clinic: reading a week's scores and referrals in the light of earlier weeks."""

import math
from typing import NamedTuple

import msgspec
import numpy as np

from driftward.arrays import Floats
from driftward.config.scan import ScanSettings
from driftward.monitors.clinic.cutoff import Bounds, CutoffHistory, Move, Referrals, read_cutoff
from driftward.monitors.clinic.estimate import Estimate, Rate, estimate_catch_rate, weeks_to_pool
from driftward.monitors.clinic.validation import OperatingPoint, Validation
from driftward.monitors.governance.performance import stated_or_due
from driftward.records.clinic import CutoffSource


class PastWeek(NamedTuple):
    rate: Rate
    cutoff_moved: bool


class Caught(NamedTuple):
    """A week's scores, read with the help of a validation set."""

    scans: int
    referrals: int
    withheld: Floats  # the calibrated scores of the scans over the cut-off that were not referred
    estimate: Estimate
    reference: OperatingPoint

    def as_evidence(self, rows_a_unit: float, cutoff_moved: bool) -> PastWeek:
        """What the week says of the clinic's lasting catch rate, which is less than of its own.

        Which cases a clinician overrides is chance, and all the rows of a subject are worth one.
        """
        mean, sd, cases = self.estimate.rate
        if cases and not cutoff_moved:
            sd = math.hypot(sd, math.sqrt(self.withheld @ self.withheld) / cases)
        return PastWeek(Rate(mean, sd * math.sqrt(rows_a_unit), cases / rows_a_unit), cutoff_moved)


class Reading(NamedTuple):
    """What scores and referrals show by themselves."""

    stated: Referrals  # the scans that have a score and say whether they were referred
    expected: Bounds | None
    move: Move | None
    cutoff: float | None
    cutoff_source: CutoffSource | None
    caught: Caught | None = None


class CatchHistory(msgspec.Struct):
    """Weeks are named by the day number of their Monday."""

    weeks: dict[int, PastWeek] = {}
    cutoffs: CutoffHistory = msgspec.field(default_factory=CutoffHistory)
    moved_in: int | None = None  # the latest week that showed a moved cut-off
    last_belief: float = 1.0
    reviewed_at: int | None = None
    accepted_rate: float = 1.0
    accepted_cutoff: bool = False

    def read(
        self,
        scores: Floats,
        stated: Floats,
        configured: float | None,
        validation: Validation | None,
        settings: ScanSettings,
        *,
        alone: bool,
    ) -> Reading:
        """`alone` keeps earlier weeks out of the search for a moved cut-off."""
        scores, stated = scores[~np.isnan(scores)], stated[~np.isnan(scores)]
        silent = np.isnan(stated)
        week = Referrals(scores[~silent], stated[~silent] == 1)
        configured = None if self.accepted_cutoff else configured
        expected = self.cutoffs.read if configured is None else Bounds.exactly(configured)
        move = None
        if expected and len(week.scores):
            move = self.cutoffs.find_move(week, expected, settings.moved_cutoff, alone=alone)
        cutoff, source = _cutoff(configured, expected or read_cutoff(week), validation)
        reading = Reading(week, expected, move, cutoff, source)
        if validation is None or cutoff is None or not len(scores):
            return reading
        referred = stated_or_due(stated, scores, cutoff) == 1
        chances = validation.calibration(scores)
        estimate = estimate_catch_rate(chances, referred, settings.safety.band_draws)
        withheld = chances[(scores >= cutoff) & ~referred]
        caught = Caught(len(scores), int(referred.sum()), withheld, estimate, validation.at(cutoff))
        return reading._replace(caught=caught)

    def pooled(self, monday: int, week: PastWeek, settings: ScanSettings) -> dict[int, Rate]:
        """By age. Weeks from the other side of a moved cut-off would only dilute this one."""
        by_age = {
            (monday - earlier) // 7: past.rate
            for earlier, past in self.weeks.items()
            if earlier < monday and past.cutoff_moved == week.cutoff_moved
        }
        return weeks_to_pool(by_age | {0: week.rate}, settings.safety)

    def keep_rate(self, monday: int, week: PastWeek, settings: ScanSettings) -> None:
        oldest = monday - 7 * settings.safety.longest_pool_weeks
        self.weeks = {day: past for day, past in self.weeks.items() if day > oldest}
        self.weeks[monday] = week

    def keep_referrals(self, reading: Reading, moved: bool, settings: ScanSettings) -> None:
        if not moved:
            self.cutoffs.learn(reading.stated, settings.moved_cutoff)
        if reading.expected:
            self.cutoffs.remember(reading.stated, reading.expected, moved, settings.moved_cutoff)

    def reviewed(self, now: int, new_normal: bool) -> None:
        """The new normal is the present cut-off if that has moved, and else the present rate.

        Either way the evidence that was reviewed is spent, so that a mended fault stays resolved.
        """
        if new_normal and self.moved_in is None:
            self.accepted_rate = min(self.accepted_rate, self.last_belief)
        elif new_normal:
            self.accepted_cutoff, self.cutoffs = True, CutoffHistory()
        self.weeks, self.cutoffs.last_weeks = {}, []
        self.moved_in, self.reviewed_at = None, now

    @property
    def has_new_normal(self) -> bool:
        return self.accepted_cutoff or self.accepted_rate < 1


def _cutoff(
    configured: float | None, read: Bounds | None, validation: Validation | None
) -> tuple[float | None, CutoffSource | None]:
    if configured is not None:
        return configured, "configured"
    if read:
        return read.value, "referrals"
    return (validation.assumed_cutoff, "assumed") if validation else (None, None)
