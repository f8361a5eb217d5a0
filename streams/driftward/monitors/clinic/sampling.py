"""Which grades count, where the graded scans are no fair sample.

Referred patients see an expert anyway, so their scans are often graded far more than the others.
Counted as they come, such grades hide misses. Weighted by the rates of grading, they overstate
misses wherever those are reported as they come to light. The grades cannot show which holds.
"""

import math
from typing import NamedTuple

import msgspec
import numpy as np

from driftward.arrays import Bools, Floats, Ints
from driftward.stats.intervals import Estimate, wilson
from driftward.stats.stretches import likeliest_stretches

_TIMES_AS_OFTEN = 4.0  # Against a fair sample, this wins from about twice as often.
_TO_BEGIN, _TO_END = math.log(10_000), math.log(20)
_CONFIDENCE = 0.99
_FAIR, _REFERRED, _OTHERS = 0, 1, -1  # whom a week's grading favours


class Sample(msgspec.Struct, eq=False):
    """An item for each graded scan, in order of time. What is not known is NaN."""

    week: Ints
    referrals: Floats  # in that week, graded or not
    usual_share: Floats  # of referrals, among all the scans of that week
    share_in_class: Floats  # likewise among those with this label, as the scores expect
    referred: Floats
    label: Floats
    weight: Floats  # A subject's scans share 1.
    is_recent: Bools

    def __getitem__(self, chosen: Bools) -> "Sample":
        return Sample(*(column[chosen] for column in msgspec.structs.astuple(self)))

    @property
    def week_numbers(self) -> Ints:
        """Among the graded weeks, from 0."""
        return np.cumsum(np.diff(self.week, prepend=self.week[:1]) > 0)

    def since_first(self, chosen: Bools) -> Bools:
        """All from the week of the first chosen grade on."""
        return (np.cumsum(self.by_week(chosen)) > 0)[self.week_numbers]

    def by_week(self, figures: Floats | Bools | float) -> Floats:
        sums = np.bincount(self.week_numbers, np.broadcast_to(figures, len(self.week)))
        return sums.astype(np.float64)

    @property
    def is_known(self) -> Bools:
        return ~np.isnan(self.referred + self.usual_share)


class Skew(NamedTuple):
    """Of the recent grades from skewed weeks."""

    graded: int
    referred: int
    usual_share: float
    if_random: Estimate  # the catch rate, if each side's scans were drawn at random


class Sifted(NamedTuple):
    kept: Bools
    is_recent: Bools
    skew: Skew | None
    can_vouch: bool  # False once skewed grades have taken the place of fair ones


def sift(sample: Sample, standard: float) -> Sifted:
    favoured = np.full(len(sample.week), _FAIR)
    favoured[sample.is_known] = _favoured(sample[sample.is_known])
    is_skewed = favoured != _FAIR
    # Beside skewed weeks, one that cannot be checked is not trusted.
    kept = ~is_skewed & (sample.is_known | ~is_skewed.any())
    is_news, is_recent = is_skewed & sample.is_recent, kept & sample.is_recent
    can_vouch = _has_fair_grading_gone_on(sample, kept, is_skewed)
    # One side's grades may just come later. Its weeks then stay recent whole, as do those since.
    uneven = is_recent if is_news.any() and can_vouch else _came_lopsided(sample, is_recent)
    is_recent = is_recent | (kept & sample.since_first(uneven))
    if not is_news.any():
        return Sifted(kept, is_recent, None, can_vouch)
    latest = favoured[is_news][sample.week[is_news].argmax()]
    news = sample[is_news & (favoured == latest)]
    figures = len(news.week), int(news.referred.sum()), float(news.usual_share.mean())
    skew = Skew(*figures, _catch_rate_if_random(news))
    damning = _low_at_best(sample, favoured == _REFERRED, standard)
    return Sifted(kept | damning, is_recent | damning, skew, can_vouch)


def _favoured(sample: Sample) -> Ints:
    """Grading that favours cases is fair within each class, though most cases are referred.

    So an excess of referrals must also show within a class, and a lack of them counts only where
    most scans proved healthy, which reports of missed cases do not.
    """
    healthy, week = sample.label == 0, sample.week_numbers
    in_class = [
        _stretches(sample, sample.share_in_class, _TIMES_AS_OFTEN, own)[week]
        for own in (healthy, ~healthy)
    ]
    excess = _stretches(sample, sample.usual_share, _TIMES_AS_OFTEN)[week]
    lack = _stretches(sample, sample.usual_share, 1 / _TIMES_AS_OFTEN)
    stretch = np.cumsum(np.diff(lack, prepend=False))[week]
    mostly_healthy = np.bincount(stretch, healthy - 0.5)[stretch] > 0
    skews = [excess & np.logical_or(*in_class), lack[week] & mostly_healthy]
    return np.select(skews, [_REFERRED, _OTHERS], _FAIR)


def _stretches(sample: Sample, share: Floats, times: float, among: Bools | bool = True) -> Bools:
    """For each graded week, whether its scans' odds of referral are so many times the share's."""
    ratios = np.nan_to_num(sample.referred * math.log(times) - np.log1p(share * (times - 1)))
    # The share is one of scans, so subjects weigh on a week's whole evidence and not on each grade.
    evidence = sample.by_week(ratios * among) * sample.by_week(sample.weight) / sample.by_week(1.0)
    return likeliest_stretches(evidence, _TO_BEGIN, _TO_END)


def _has_fair_grading_gone_on(sample: Sample, kept: Bools, is_skewed: Bools) -> bool:
    if not is_skewed.any() or not kept.any():
        return not is_skewed.any()
    latest = sample.week[kept].max()
    is_newest = latest > sample.week[is_skewed].max()
    return bool(is_newest or sample.is_recent[sample.week == latest].any())


def _came_lopsided(sample: Sample, is_recent: Bools) -> Bools:
    """The recent grades that lean to one side, as against all those of their weeks."""
    week = sample.week_numbers
    share = (sample.by_week(np.nan_to_num(sample.referred)) / sample.by_week(1.0))[week]
    leans = (_stretches(sample, share, _TIMES_AS_OFTEN**side, is_recent) for side in (1, -1))
    lopsided: Bools = is_recent & np.logical_or(*leans)[week]
    return lopsided


def _low_at_best(sample: Sample, favours_referred: Bools, standard: float) -> Bools:
    """Recent cases that show a low catch rate even if every miss is among the grades.

    Where only a share of a week's referrals is graded, that share of its misses is taken.
    """
    is_recent = favours_referred & sample.since_first(favours_referred & sample.is_recent)
    is_case = is_recent & (sample.label == 1)
    is_miss = is_case & (sample.referred == 0)
    graded = sample.by_week(np.nan_to_num(sample.referred))[sample.week_numbers]
    shares = np.where(is_miss, np.minimum(graded / np.maximum(sample.referrals, 1), 1), 0)
    is_taken = np.diff(np.floor(shares.cumsum()), prepend=0) > 0
    cases: Bools = is_case & (is_taken | ~is_miss)
    return cases & (_catch_rate(sample[cases], 1, 1).high < standard)


def _catch_rate_if_random(sample: Sample) -> Estimate:
    """Each side counts as if it were graded at the lower rate, which is what bounds the error."""
    referred, share, is_case = sample.referred, sample.usual_share, sample.label == 1
    # Misses may have been reported, and so say nothing of how often their side is graded.
    rates = np.array([referred @ (1 - share), ((1 - referred) * share)[~is_case].sum()])
    return _catch_rate(sample[is_case], *rates.min() / rates) if rates.all() else Estimate()


def _catch_rate(cases: Sample, each_caught: float, each_missed: float) -> Estimate:
    caught = float(each_caught * cases.weight @ cases.referred)
    total = caught + float(each_missed * cases.weight @ (1 - cases.referred))
    return wilson(caught / total, total, _CONFIDENCE) if total else Estimate()
