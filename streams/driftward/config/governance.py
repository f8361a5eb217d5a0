"""Thresholds of the drift score, the release decision and the performance alarms."""

from typing import Annotated

from msgspec import Meta

from driftward.config.common import Chance, Positive, Section, Share

# Above 0, so that a score of 0 is never drift.
ScoreThreshold = Annotated[float, Meta(gt=0, le=1)]


class Governance(Section, frozen=True):
    """The defaults down to `alarm_drop` are those of AEGIS (arXiv 2603.22322)."""

    alpha: Chance = 0.05  # shared out among the features
    minor: ScoreThreshold = 0.30
    moderate: ScoreThreshold = 0.70
    major: ScoreThreshold = 0.90

    sensitivity_floor: Share = 0.65
    review_sensitivity: Share = 0.66
    review_specificity: Share = 0.60
    tolerance: Share = 0.015
    alarm_drop: Share = 0.025

    min_effect: Share = 0.05  # a feature counts towards an alarm from this distance
    fewest_cases: Positive = 30  # of each class, for any decision
    pooled_cases: Positive = 100  # earlier weeks are added until each class has this many
    label_weeks: Positive = 52
    confidence: Chance = 0.95
    alarm_confidence: Chance = 0.998  # stricter, as every site is looked at every week

    def __post_init__(self) -> None:
        if not self.minor <= self.moderate <= self.major:
            raise ValueError("`minor`, `moderate` and `major` must be in rising order")
        if self.pooled_cases < self.fewest_cases:
            raise ValueError("`pooled_cases` cannot be under `fewest_cases`")
