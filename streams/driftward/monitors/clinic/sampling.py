"""Which grades count, where the graded scans are no fair sample.

Referred patients see an expert anyway, so their scans are often graded far more than the others.
Counted as they come, such grades hide misses. Weighted by the rates of grading, they overstate
misses wherever those are reported as they come to light. The grades cannot show which holds.
"""

from typing import NamedTuple

import msgspec
import numpy as np
from scipy.special import bdtr, bdtrc

from driftward.arrays import Bools, Floats, Ints
from driftward.stats.intervals import Estimate, wilson

_CHANCE = 1e-4
_TIMES_AS_OFTEN = 2
_CONFIDENCE = 0.99


class Sample(msgspec.Struct, eq=False):
    """An item for each graded scan. `referred` and `usual_share` may be NaN."""

    week: Ints
    usual_share: Floats  # of referrals, among all the scans of that week
    referred: Floats
    label: Floats
    is_recent: Bools

    def __getitem__(self, chosen: Bools) -> "Sample":
        return Sample(*(column[chosen] for column in msgspec.structs.astuple(self)))

    @property
    def sides(self) -> tuple[Floats, Floats]:
        """Their sums are as the rates at which referred scans, and the others, are graded."""
        return self.referred * (1 - self.usual_share), (1 - self.referred) * self.usual_share


class Skew(NamedTuple):
    """Of the recent grades from skewed weeks."""

    graded: int
    referred: int
    usual_share: float
    if_random: Estimate  # the catch rate, if each side's scans were drawn at random


def sift(sample: Sample, standard: float) -> tuple[Bools, Skew | None]:
    """The grades that count, and the skew if it touches recent ones."""
    is_known = ~np.isnan(sample.referred + sample.usual_share)
    known = sample[is_known]
    favours_referred = known.referred.sum() > known.usual_share.sum()
    if _chance_if_fair(known, favours_referred) >= _CHANCE:
        return np.ones(len(is_known), np.bool_), None
    is_skewed = np.ones(len(is_known), np.bool_)  # A week that cannot be checked is not trusted.
    is_skewed[is_known] = _in_skewed_weeks(known, favours_referred)
    is_news = is_skewed & is_known & sample.is_recent
    if not is_news.any():
        return ~is_skewed, None
    news, is_case = sample[is_news], is_news & (sample.label == 1)
    # Favouring referrals only flatters the model, so a low catch rate is still evidence.
    if favours_referred and sample.referred[is_case].sum() < standard * is_case.sum():
        is_skewed &= ~is_case
    figures = len(news.week), int(news.referred.sum()), float(news.usual_share.mean())
    return ~is_skewed, Skew(*figures, _weighted_catch_rate(news))


def _chance_if_fair(sample: Sample, favours_referred: bool) -> float:
    """Grading that favours cases is fair within each class, though most cases are referred.

    So an excess of referrals must show among the scans that proved healthy, and a lack of them
    counts only where most scans did, which reports of missed cases do not.
    """
    referred, share, healthy = sample.referred, sample.usual_share, sample.label == 0
    if favours_referred and healthy.any():
        return float(bdtrc(referred[healthy].sum() - 1, healthy.sum(), share[healthy].mean()))
    if 2 * healthy.sum() > len(healthy):
        return float(bdtr(referred.sum(), len(referred), share.mean()))
    return 1.0


def _in_skewed_weeks(sample: Sample, favours_referred: bool) -> Bools:
    week = np.unique(sample.week, return_inverse=True)[1]
    referred, others = (np.bincount(week, side)[week] for side in sample.sides)
    favoured, other = (referred, others) if favours_referred else (others, referred)
    return favoured >= _TIMES_AS_OFTEN * other


def _weighted_catch_rate(sample: Sample) -> Estimate:
    """Each side counts as if it were graded at the lower rate, which is what bounds the error."""
    is_case, (referred, others) = sample.label == 1, sample.sides
    # Misses may have been reported, and so say nothing of how often their side is graded.
    rates = np.array([referred.sum(), others[~is_case].sum()])
    if not rates.all() or not is_case.any():
        return Estimate()
    decided = sample.referred[is_case]
    caught, missed = (rates.min() / rates * [decided.sum(), (1 - decided).sum()]).tolist()
    return wilson(caught / (caught + missed), caught + missed, _CONFIDENCE)
