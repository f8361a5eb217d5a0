"""A model's output on one device, day by day: the level and spread of its scores, and its flags."""

import math
import statistics
from typing import Literal, NamedTuple, get_args

import msgspec
import numpy as np
from scipy.special import logit

from driftward.arrays import Floats
from driftward.events.rows import Rows
from driftward.monitors.wearable.baseline import Prior, rounding
from driftward.monitors.wearable.budget import Bars
from driftward.monitors.wearable.change import Change
from driftward.monitors.wearable.series import Learning, Series
from driftward.stats.autocorrelation import independent_share
from driftward.stats.fisher import log_p_higher

PREDICTION = "prediction"  # the rule
Statistic = Literal["mean_score", "flag_rate", "score_spread"]
STATISTICS: tuple[Statistic, ...] = get_args(Statistic)

_DAYS_KEPT = 84
_PRIOR_DAYS = 6
_FEWEST_FOR_A_SPREAD = 12
_TINY, _HUGE = 1e-4, 1e100
_SMALLEST_LOG_ODDS = 0.25
_SMALLEST_ANGLE = 0.12  # takes a flag rate from 1% to 5%, or from 10% to 18%
_FLAG_SIGNIFICANCE = math.log(1e-5)
_ACTIVITY_Z, _SMALLEST_ACTIVITY_CHANGE = 2, math.log(1.25)


class DayOutput(NamedTuple):
    """`level` and `sd` are in log odds if the scores are chances. NaN where there is no figure."""

    day: int
    scores: int
    mean_score: float
    level: float
    sd: float
    independent: float  # how many scores they are worth
    decisions: int
    flags: int
    activity: float = math.nan  # the log of the mean of a context such as steps

    @property
    def flag_rate(self) -> float:
        return self.flags / self.decisions if self.decisions else math.nan

    def judged_value(self, statistic: Statistic) -> float:
        """On a scale where its noise depends little on its level."""
        if statistic == "flag_rate":
            return math.asin(math.sqrt(self.flag_rate))
        if statistic == "score_spread":
            spread = max(self.sd, abs(self.level) * _TINY, 1 / _HUGE)
            return math.log(spread) if self.scores >= _FEWEST_FOR_A_SPREAD else math.nan
        return self.level


class Shift(NamedTuple):
    statistic: Statistic
    change: Change
    before: float
    now: float


class Output(msgspec.Struct, array_like=True):
    """Each statistic is judged as a vital is, with a baseline that a slow drift cannot drag."""

    days: list[DayOutput] = []
    series: dict[Statistic, Series] = msgspec.field(
        default_factory=lambda: {name: Series(keep=_DAYS_KEPT) for name in STATISTICS}
    )
    are_chances: bool | None = None  # as the first scores were

    @property
    def is_ready(self) -> bool:
        return any(series.baseline for series in self.series.values())

    def measure(self, day: int, rows: Rows, context: str = "") -> DayOutput | None:
        scores, flags = (_numbers(rows, name) for name in ("score", "flagged"))
        counts = len(flags), int(flags.sum()), _activity(rows.feature(context))
        if not len(scores):
            return (
                DayOutput(day, 0, math.nan, math.nan, math.nan, 0, *counts) if len(flags) else None
            )
        if self.are_chances is None:
            self.are_chances = bool(scores.min() >= 0 and scores.max() <= 1)
        values = logit(scores.clip(_TINY, 1 - _TINY)) if self.are_chances else scores
        figures = float(scores.mean()), float(values.mean()), float(values.std())
        return DayOutput(
            day, len(scores), *figures, len(values) * independent_share(values), *counts
        )

    def amend(self, today: DayOutput) -> None:
        self.days = sorted([*(each for each in self.days if each.day != today.day), today])
        for statistic, series in self.series.items():
            if not math.isnan(value := today.judged_value(statistic)):
                series.amend(today.day, value)

    def observe(self, today: DayOutput, bars: Bars, learning: Learning) -> None:
        """Take in a day, and hold each series that has clearly left its baseline."""
        self.days = [*self.days[1 - _DAYS_KEPT :], today]
        for statistic, series in self.series.items():
            if math.isnan(value := today.judged_value(statistic)):
                continue
            series.add(today.day, value)
            change = series.judge(bars, learning)
            if series.baseline and change and self._is_clear(statistic, change):
                normal = series.baseline.anchor.level if change.slow else series.baseline.level
                series.start_hold(PREDICTION, change, normal, change.first_day)
            series.learn(today.day, learning, lambda values: self._prior(statistic, values))  # noqa: B023

    def shifts(self) -> list[Shift]:
        """What has moved and is still away from its baseline today."""
        return [
            Shift(name, hold.change, *(_plain(name, side) for side in self._split(hold.since)))
            for name, series in self.series.items()
            if (hold := series.hold) and not hold.normal_days
        ]

    def activity_changed(self, since: int) -> bool:
        """Whether the wearer has been doing clearly more, or less, from that day on."""
        before, after = (
            [day.activity for day in side if not math.isnan(day.activity)]
            for side in self._split(since)
        )
        if len(before) < 2 or not after:
            return False
        error = statistics.stdev(before) * math.sqrt(1 / len(before) + 1 / len(after))
        gap = abs(statistics.fmean(after) - statistics.fmean(before))
        return gap > max(_ACTIVITY_Z * error, _SMALLEST_ACTIVITY_CHANGE)

    def release(self, new_normal: bool) -> None:
        for series in self.series.values():
            if new_normal and series.hold:
                series.accept(series.hold.since, self.days[-1].day + 1, "accepted as normal")
            series.hold = None

    def _split(self, day: int) -> tuple[list[DayOutput], list[DayOutput]]:
        return [d for d in self.days if d.day < day], [d for d in self.days if d.day >= day]

    def _is_clear(self, statistic: Statistic, change: Change) -> bool:
        """A few flags among a few events are far from normal noise, so counts must agree."""
        if change.grade != "clear" or statistic != "flag_rate":
            return change.grade == "clear"
        lower, higher = map(_flag_counts, self._split(change.first_day)[:: change.direction])
        return log_p_higher(*higher, *lower) < _FLAG_SIGNIFICANCE

    def _prior(self, statistic: Statistic, values: Floats) -> Prior:
        """From the noise of sampling alone. The days themselves soon outweigh it."""
        if statistic == "flag_rate":
            sd = 0.5 / math.sqrt(statistics.median(d.decisions for d in self.days if d.decisions))
            return Prior(sd, _PRIOR_DAYS, _SMALLEST_ANGLE, _SMALLEST_ANGLE)
        scored = [day for day in self.days if day.scores]
        independent = max(statistics.median(day.independent for day in scored), 1)
        if statistic == "score_spread":
            return Prior(
                max(0.15, (2 * independent) ** -0.5), _PRIOR_DAYS, math.log(2), math.log(2)
            )
        within, between = statistics.median(day.sd for day in scored), float(values.std())
        floor = _SMALLEST_LOG_ODDS if self.are_chances else 20 * rounding(float(values[-1]))
        effect = max(within / 2, 1.5 * between, floor)
        return Prior(max(within / math.sqrt(independent), between), _PRIOR_DAYS, effect, effect)


def _numbers(rows: Rows, field: str) -> Floats:
    cells: Floats = rows.fields.get(field, np.empty(0))
    return cells[np.isfinite(cells)].clip(-_HUGE, _HUGE)


def _activity(cells: Floats) -> float:
    numbers = cells[np.isfinite(cells)]
    return math.log1p(numbers.clip(0, _HUGE).mean()) if len(numbers) else math.nan


def _flag_counts(days: list[DayOutput]) -> tuple[int, int]:
    return sum(day.flags for day in days), sum(day.decisions for day in days)


def _plain(statistic: Statistic, days: list[DayOutput]) -> float:
    """The statistic over these days, as a reader would work it out."""
    if statistic == "flag_rate":
        flags, decisions = _flag_counts(days)
        return flags / decisions if decisions else math.nan
    scored = [day for day in days if day.scores]
    values = [day.mean_score if statistic == "mean_score" else day.sd for day in scored]
    return statistics.fmean(values, [day.scores for day in scored]) if scored else math.nan
