"""Settings of the clinic monitor: what things cost, what is safe, and what counts as drift."""

from typing import Annotated

from msgspec import Meta

from driftward.config.common import Chance, Positive, Section, Share

Money = Annotated[float, Meta(ge=0, le=1e15)]


class Costs(Section, frozen=True):
    """In any one currency. The defaults are illustrative."""

    miss: Money = 10_000
    referral: Money = 150  # a needless one
    review: Money = 25_000
    horizon_weeks: Positive = 6  # for how long harm would go on without a review


class Safety(Section, frozen=True):
    standard: Share = 0.8  # the lowest acceptable catch rate
    margin: Share = 0.05  # a smaller fall from the validated catch rate is no harm
    pull_confidence: Share = 0.8
    warn_confidence: Share = 0.95
    least_trust: Share = 0.5
    least_cases: Annotated[float, Meta(ge=0)] = 8  # expected or graded, behind any verdict
    pool_weeks: Positive = 3
    longest_pool_weeks: Positive = 26  # how far a small clinic's pool reaches for `least_cases`
    grade_weeks: Positive = 8
    band_draws: Annotated[int, Meta(ge=20, le=10_000)] = 400


class CutoffWatch(Section, frozen=True):
    """How a moved cut-off is told from a clinician's overrides."""

    least_scans: Positive = 3
    least_share: Share = 0.25  # of the referrals that were due
    odds: Annotated[float, Meta(gt=1, le=1e300)] = 1e5  # for a move, against chance overrides
    pool_scans: Positive = 60
    learn_scans: Positive = 150


class DriftWatch(Section, frozen=True):
    """Sizes count subjects where the scans name them."""

    full_trust_auc: Share = 0.7
    no_trust_auc: Share = 0.9
    components: Positive = 50
    inverse_penalty: Annotated[float, Meta(gt=0, le=1e6)] = 0.1
    folds: Annotated[int, Meta(ge=2, le=20)] = 5
    reference_size: Positive = 500  # of the classifier's sample, and of a learned reference
    warmup: Positive = 150  # a learned reference is used from the end of the week that reaches it
    least_window: Positive = 20  # a thinner week is pooled with the ones before it
    look_every: Positive = 100
    look_window: Positive = 500
    lone_effect: Share = 0.2  # the KS distance at which one column alone is drift
    lasting_window: Positive = 200  # the latest scans, in which a suspect column is tried again
    weekly_alpha: Chance = 1e-4  # the chance of a false alarm that a week's verdict may take
    look_alpha: Chance = 1e-6  # and an interim look

    def __post_init__(self) -> None:
        if self.full_trust_auc >= self.no_trust_auc:
            raise ValueError("`full_trust_auc` must be below `no_trust_auc`")
        if self.look_every > self.look_window:
            raise ValueError("`look_every` cannot be more than `look_window`")
        if not self.folds <= self.least_window <= self.warmup <= self.reference_size:
            raise ValueError(
                "`folds`, `least_window`, `warmup` and `reference_size` must be in rising order"
            )
