"""Drift scores and release decisions."""

from datetime import date, datetime
from typing import Annotated, Any, Literal

from driftward.records.base import Monday, MonitorName, Record, SourceId, doc

Level = Literal["unknown", "none", "minor", "moderate", "major"]
Outcome = Literal[
    "reject", "clinical_review", "conditional_approval", "approve", "not_enough_evidence"
]


class DriftScore(Record):
    """The share of a site's features that differ from the reference, in one week."""

    table = "drift_scores"
    key = ("monitor", "source_id", "week")
    hypertable_on = "week"

    week: Monday
    monitor: MonitorName
    source_id: SourceId
    drift_score: Annotated[float, doc("Features with p under alpha / features, as a share")]
    level: Annotated[Level, doc("Of that score; unknown if too few features could be tested")]
    alarm_level: Annotated[Level, doc("Counting only features that moved by the minimum effect")]
    features: Annotated[int, doc("Features monitored")]
    tested: Annotated[int, doc("Features with 5 values or more on each side")]
    drifted: Annotated[list[str], doc("The names of those that differ")]
    partial: Annotated[bool, doc("The source's time has not passed the week's end")]


class Decision(Record):
    """One decision on a model, with all that is needed to check it."""

    table = "decisions"
    key = ("decision_id",)
    indexes = (("monitor", "source_id", "week"),)

    decision_id: Annotated[str, doc("Identifies the decision")]
    time: Annotated[datetime, doc("Event time at a site; clock time for a candidate")]
    monitor: MonitorName
    source_id: Annotated[str | None, doc("The site; NULL for a candidate on the golden set")]
    week: Annotated[date | None, doc("The site's week that it covers")]
    partial: Annotated[bool, doc("The week is still running, so the decision is provisional")]
    model_version: Annotated[str | None, doc("The model that was judged")]
    decision: Annotated[Outcome, doc("What the first matching rule says")]
    rule: Annotated[str | None, doc("P1 to P4; NULL without enough evidence")]
    reason: Annotated[str, doc("Why, for a person to read")]
    positives: Annotated[int, doc("Labelled subjects with the condition")]
    negatives: Annotated[int, doc("Labelled subjects without it")]
    sensitivity: Annotated[float | None, doc("Share of the positives that were referred")]
    sensitivity_low: Annotated[float | None, doc("Lower end of its Wilson interval")]
    sensitivity_high: Annotated[float | None, doc("Upper end")]
    specificity: Annotated[float | None, doc("Share of the negatives that were not referred")]
    specificity_low: Annotated[float | None, doc("Lower end of its Wilson interval")]
    specificity_high: Annotated[float | None, doc("Upper end")]
    auc: Annotated[float | None, doc("Area under the ROC curve")]
    auc_low: Annotated[float | None, doc("Lower end of its interval")]
    auc_high: Annotated[float | None, doc("Upper end")]
    labels_from: Annotated[datetime | None, doc("The time of the earliest labelled scan used")]
    drift_score: Annotated[float | None, doc("NULL where no features are monitored")]
    drift_level: Annotated[Level | None, doc("The level that rule P3 read")]
    cutoff: Annotated[float | None, doc("The released model's threshold on the raw score")]
    reference_metrics: Annotated[dict[str, float], doc("The fixed reference's figures")]
    thresholds: Annotated[dict[str, Any], doc("Every governance setting in force")]
    config_hash: Annotated[str, doc("SHA-256 of the thresholds and the cut-off")]
    reference_hash: Annotated[str, doc("The digest of the reference's content")]
    candidate_hash: Annotated[str | None, doc("SHA-256 of the candidate's file")]
    candidate_cutoff: Annotated[float | None, doc("The candidate's threshold")]

    @property
    def headline(self) -> str:
        words = self.decision.replace("_", " ")
        stated = f"{self.rule} {words}" if self.rule else words.capitalize()
        return f"{stated} (provisional)" if self.partial else stated
