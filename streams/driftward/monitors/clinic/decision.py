"""From a week's evidence to a belief, a cost and a decision.

The monitor calls `decide` as each week closes, and a changed cost calls it on the stored rows.
"""

import math
from typing import NamedTuple

from msgspec.structs import replace
from scipy.special import betainc

from driftward.config.clinic import Costs, DriftWatch, Safety
from driftward.records.clinic import CANNOT_VERIFY, Action, WeeklyEvidence, WeeklyPerformance

# By how many binomial errors a fall must show. A healthy clinic's estimate strays less than half as
# far as a count of as many cases. Its grades are such a count, and are looked at every week.
_ERRORS_IF_EXPECTED, _ERRORS_IF_GRADED = 2, 4.5


class Belief(NamedTuple):
    """A beta distribution over the catch rate."""

    alpha: float
    beta: float

    @property
    def mean(self) -> float:
        return self.alpha / (self.alpha + self.beta)

    def below(self, rate: float) -> float:
        return float(betainc(self.alpha, self.beta, max(rate, 0)))


class Decision(NamedTuple):
    action: Action
    reason: str
    harm: float
    belief: float | None  # both None when the catch rate cannot be verified
    p_below: float | None


def trust_in(auc: float, watch: DriftWatch) -> float:
    trust = (watch.no_trust_auc - auc) / (watch.no_trust_auc - watch.full_trust_auc)
    return min(max(trust, 0.0), 1.0)


def believe(evidence: WeeklyEvidence) -> Belief:
    """Mix the estimate with a uniform prior as far as it is not trusted, then count the grades."""
    trust, rate = evidence.trust, evidence.pooled_rate
    mean = min(max(trust * rate + (1 - trust) / 2, 0.01), 0.99)
    variance = (
        trust * evidence.pooled_sd**2 + (1 - trust) / 12 + trust * (1 - trust) * (rate - 0.5) ** 2
    )
    # Draws that all agree have no variance, yet are worth no more than the cases behind them.
    weight = mean * (1 - mean) / variance - 1 if variance > 1e-12 else evidence.pooled_cases
    weight = max(weight, 0.5)
    return Belief(mean * weight + evidence.caught, (1 - mean) * weight + evidence.missed)


def expected_harm(evidence: WeeklyEvidence, catch_rate: float, costs: Costs) -> float:
    """The cost of misses and needless referrals beyond the reference's, over the horizon."""
    expected, trust = evidence.expected_cases, evidence.trust
    cases = trust * expected + (1 - trust) * max(expected, evidence.prevalence * evidence.scans)
    usual_needless = evidence.scans * (1 - evidence.prevalence) * (1 - evidence.specificity)
    extra_misses = cases * (evidence.reference_rate - catch_rate)
    extra_referrals = evidence.referrals - catch_rate * cases - usual_needless
    return costs.horizon_weeks * (costs.miss * extra_misses + costs.referral * extra_referrals)


def decide(evidence: WeeklyEvidence, costs: Costs, safety: Safety) -> Decision:
    belief = believe(evidence)
    harm = expected_harm(evidence, belief.mean, costs)
    action, reason = _choose(evidence, belief, harm > costs.review, safety)
    if evidence.drifted:
        return Decision(action, f"{CANNOT_VERIFY}: {reason}", harm, None, None)
    return Decision(action, reason, harm, belief.mean, belief.below(safety.standard))


def with_decision(row: WeeklyPerformance, decision: Decision) -> WeeklyPerformance:
    assumed = " (assumed cut-off)" if row.cutoff_source == "assumed" else ""
    return replace(
        row,
        decision=decision.action,
        note=decision.reason + assumed,
        harm=decision.harm,
        belief=decision.belief,
        p_below=decision.p_below,
    )


def _choose(
    evidence: WeeklyEvidence, belief: Belief, costly: bool, safety: Safety
) -> tuple[Action, str]:
    if evidence.trust < safety.least_trust and costly:
        return "pull", "the scans have drifted, and the harm at stake exceeds a review's cost"
    cases = evidence.pooled_cases + evidence.caught + evidence.missed
    enough = cases >= safety.least_cases or evidence.cutoff_moved
    reference = evidence.reference_rate
    # A model that was validated near or under the standard is held to its own catch rate.
    p_low = belief.below(min(safety.standard, reference - safety.margin))
    p_fallen = p_low if reference - belief.mean >= _chance_gap(evidence) else 0.0
    if enough and costly and p_fallen >= safety.pull_confidence:
        return "pull", "probably under the standard, and the harm exceeds a review's cost"
    if evidence.cutoff_moved:
        return "warn", "the referral cut-off has moved"
    if enough and p_fallen >= safety.warn_confidence:
        return "warn", "clearly under the standard, though the harm is less than a review's cost"
    if evidence.drifted:
        return "cannot_verify", "the scans have drifted"
    seems_under = belief.below(safety.standard) >= safety.warn_confidence
    # A small clinic's pool may never be sure by itself. The validation set can be, of its cut-off.
    set_too_high = max(reference + safety.margin, belief.mean) < safety.standard
    if enough and (set_too_high or (seems_under and reference - safety.margin < safety.standard)):
        return "watch", "clearly under the standard, but no worse than its reference"
    if seems_under or not enough or p_fallen < safety.pull_confidence <= p_low:
        return "too_few", "too few cases so far for a verdict"
    return "keep", "not shown to be under the standard"


def _chance_gap(evidence: WeeklyEvidence) -> float:
    """How far under its reference a healthy clinic's belief may lie, given the cases behind it."""
    reference, graded = evidence.reference_rate, evidence.caught + evidence.missed
    cases = max(evidence.pooled_cases + graded, 1)
    share = graded / cases
    errors = math.sqrt((1 - share) * _ERRORS_IF_EXPECTED**2 + share * _ERRORS_IF_GRADED**2)
    return errors * math.sqrt(reference * (1 - reference) / cases)
