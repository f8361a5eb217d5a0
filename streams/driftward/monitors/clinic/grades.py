"""A clinic's grades, set beside the weeks that their scans came from."""

import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from driftward.arrays import Bools, Floats, Ints
from driftward.monitors.clinic.history import Reading
from driftward.monitors.clinic.sampling import Sample
from driftward.monitors.governance.performance import Outcomes, stated_or_due
from driftward.monitors.ledger import Graded
from driftward.stats.subjects import number_subjects


class Referring(NamedTuple):
    """How a week's scans were referred. The last two shares are those that the scores expect."""

    cutoff: float | None = None
    referrals: int = 0
    share: float = math.nan
    of_healthy: float = math.nan
    of_cases: float = math.nan


def referring_of(stated: Floats, scores: Floats, reading: Reading, assumed: float) -> Referring:
    """`assumed` is the catch rate to expect where there is no estimate."""
    referred = stated_or_due(stated, scores, reading.cutoff)
    known = referred[~np.isnan(referred)]
    if not len(known):
        return Referring()
    share, caught = float(known.mean()), reading.caught
    week = Referring(reading.cutoff, int(known.sum()), share, share, assumed)
    if caught is None or not 0 < (rate := caught.estimate.rate).cases < caught.scans:
        return week
    found, withheld = rate.mean * rate.cases, float(caught.withheld.sum())
    # The estimate reads too low where cases are rarer than in the reference.
    as_validated = caught.reference.sensitivity * found / (found + withheld) if found else 0.0
    of_healthy = (caught.referrals - found) / (caught.scans - rate.cases)
    return week._replace(of_healthy=of_healthy, of_cases=max(rate.mean, as_validated))


def sample_of(
    grades: Graded, mondays: Ints, weeks: Mapping[int, Referring], is_recent: Bools
) -> Sample:
    """A scan is taken to have followed the cut-off of its own week, whatever that is now."""
    graded_weeks, week = np.unique(mondays, return_inverse=True)
    known = [weeks.get(monday, Referring()) for monday in graded_weeks.tolist()]
    figures: list[Floats] = list(np.array(known, float).reshape(-1, len(Referring()))[week].T)
    cutoff, referrals, share, of_healthy, of_cases = figures
    subject = number_subjects(grades.subject_id)
    return Sample(
        week=mondays,
        referrals=referrals,
        usual_share=share,
        share_in_class=np.where(grades.label == 1, of_cases, of_healthy),
        referred=stated_or_due(grades.positive, grades.score, cutoff),
        label=grades.label,
        weight=1 / np.bincount(subject)[subject],
        is_recent=is_recent,
    )


def as_decided(grades: Graded, cutoff: float | None) -> Outcomes:
    referred = stated_or_due(grades.positive, grades.score, cutoff)
    return Outcomes(grades.time, grades.score, referred, grades.label, grades.subject_id)
