"""Whether the graded scans are a fair sample, and how to make them one.

Referred patients see an expert anyway, so their scans are often graded far more than the others.
Counted as they come, such grades show few misses and many needless referrals.
"""

from typing import NamedTuple

import numpy as np
import xxhash
from scipy.special import bdtr, bdtrc

from driftward.arrays import Bools, Floats, Texts

_CHANCE = 1e-4
_MOST_KEPT = 0.5  # A milder skew may be the model's own doing.


class Skew(NamedTuple):
    graded: int
    referred: int  # among those
    usual_share: float  # of referrals, among all the scans of their weeks

    @property
    def favours_referred(self) -> bool:
        return self.referred > self.usual_share * self.graded

    @property
    def share_to_keep(self) -> float:
        """Of the favoured side, so that it is graded no more often than the other."""
        sides = (
            self.referred * (1 - self.usual_share),
            (self.graded - self.referred) * self.usual_share,
        )
        return min(sides) / max(sides)


def find_skew(referred: Floats, label: Floats, usual_share: Floats) -> Skew | None:
    """Each array has an item for each graded scan, or NaN where that is not known.

    Grading that favours cases is no skew, though most cases are referred: within each class it
    is still fair. So an excess of referrals must show among the scans that proved healthy, and a
    lack of them counts only where most scans did, which reports of missed cases do not.
    """
    known = ~np.isnan(referred + usual_share)
    referred, usual_share, healthy = referred[known], usual_share[known], label[known] == 0
    if not healthy.any():
        return None
    skew = Skew(len(referred), int(referred.sum()), float(usual_share.mean()))
    if skew.favours_referred:
        chance = bdtrc(referred[healthy].sum() - 1, healthy.sum(), usual_share[healthy].mean())
    else:
        chance = bdtr(skew.referred, skew.graded, skew.usual_share / 2)
        chance = chance if healthy.mean() > 0.5 else 1
    return skew if chance < _CHANCE and skew.share_to_keep <= _MOST_KEPT else None


def fair_sample(skew: Skew, referred: Floats, scan_ids: Texts) -> Bools:
    """The grades to keep. A scan's id is its lot, so every week and every replay draws alike."""
    lots = np.array([xxhash.xxh32_intdigest(each.encode()) for each in scan_ids]) / 2**32
    kept: Bools = (referred != skew.favours_referred) | (lots < skew.share_to_keep)
    return kept
