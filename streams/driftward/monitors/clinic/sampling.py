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
    """An item for each graded scan. What is not known of it or of its week is NaN."""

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
    can_vouch: bool  # False once the fair grades are all old, or there are none


def sift(sample: Sample, standard: float) -> Sifted:
    favoured = _favoured(sample)
    if not favoured.any():
        return Sifted(
            favoured == _FAIR, _recent_on_both_sides(sample, sample.is_recent), None, True
        )
    kept = (favoured == _FAIR) & sample.is_known  # A week that cannot be checked is not trusted.
    is_news = (favoured != _FAIR) & sample.is_recent
    is_recent = _recent_on_both_sides(sample, sample.is_recent & kept)
    if not is_news.any():
        return Sifted(kept, is_recent, None, bool(kept.any()))
    latest = favoured[is_news][sample.week[is_news].argmax()]
    news = sample[is_news & (favoured == latest)]
    figures = len(news.week), int(news.referred.sum()), float(news.usual_share.mean())
    skew = Skew(*figures, _catch_rate_if_random(news))
    damning = _low_at_best(sample, favoured == _REFERRED, standard)
    return Sifted(kept | damning, is_recent | damning, skew, bool(is_recent.any()))


def _favoured(sample: Sample) -> Ints:
    """Grading that favours cases is fair within each class, though most cases are referred.

    So an excess of referrals must also show within a class, and a lack of them counts only where
    most scans proved healthy, which reports of missed cases do not.
    """
    known, favoured = sample[sample.is_known], np.full(len(sample.week), _FAIR)
    week, healthy = np.unique(known.week, return_inverse=True)[1], known.label == 0

    def stretches(share: Floats, times: float, among: Bools | bool = True) -> Bools:
        ratios = known.referred * math.log(times) - np.log1p(share * (times - 1))
        evidence = np.bincount(week, np.nan_to_num(ratios) * known.weight * among)
        return likeliest_stretches(evidence.astype(np.float64), _TO_BEGIN, _TO_END)

    in_class = [
        stretches(known.share_in_class, _TIMES_AS_OFTEN, own) for own in (healthy, ~healthy)
    ]
    excess = stretches(known.usual_share, _TIMES_AS_OFTEN) & np.logical_or(*in_class)
    lack = stretches(known.usual_share, 1 / _TIMES_AS_OFTEN)
    stretch = np.cumsum(np.diff(lack, prepend=False))[week]
    mostly_healthy = np.bincount(stretch, healthy - 0.5)[stretch] > 0
    favoured[sample.is_known] = np.select(
        [excess[week], lack[week] & mostly_healthy], [_REFERRED, _OTHERS], _FAIR
    )
    return favoured


def _recent_on_both_sides(sample: Sample, is_recent: Bools) -> Bools:
    """Where one side's grades come later, the other's stay recent for as long as they do."""
    recent = sample[is_recent]
    lopsided = recent.week[_favoured(recent) != _FAIR]
    return is_recent | np.isin(sample.week, lopsided)


def _low_at_best(sample: Sample, favours_referred: Bools, standard: float) -> Bools:
    """Recent cases that show a low catch rate even if every miss is among the grades.

    Where only some referrals are graded, the same share of the misses is taken.
    """
    own, recent = sample[favours_referred], favours_referred & sample.is_recent
    referrals = own.referrals[np.unique(own.week, return_index=True)[1]].sum()
    share_graded = min(own.referred.sum() / referrals, 1) if referrals else 1
    is_case = recent & (sample.label == 1)
    is_miss = is_case & (sample.referred == 0)
    is_taken = np.diff(np.floor(is_miss.cumsum() * share_graded), prepend=0) > 0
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
