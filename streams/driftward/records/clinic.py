"""What the clinic monitor finds each week, and the references that it judges by."""

from typing import Annotated, Literal, get_args

from driftward.records.base import Monday, MonitorName, Record, SourceId, doc

# In rising order of concern.
Action = Literal["keep", "too_few", "no_estimate", "watch", "cannot_verify", "warn", "pull"]
CutoffSource = Literal["configured", "referrals", "assumed"]
CANNOT_VERIFY = "cannot verify the catch rate"  # in the note of every week of which that is true


def concern(action: Action) -> int:
    """The higher, the graver."""
    return get_args(Action).index(action)


class WeeklyPerformance(Record):
    """A clinic's catch rate in one week, and what to do about it. Under drift it has no number."""

    table = "weekly_performance"
    key = ("monitor", "source_id", "week")
    hypertable_on = "week"

    week: Monday
    monitor: MonitorName
    source_id: SourceId
    partial: Annotated[bool, doc("The week is still running, so all here is provisional")]
    model_version: Annotated[str | None, doc("Of several in one week, the one of most concern")]
    scans: Annotated[int, doc("Scans of that model version")]
    decision: Annotated[Action, doc("What to do")]
    note: Annotated[str, doc("The reason for it, and for any figure that is missing")]
    reference_version: Annotated[int | None, doc("The row of `reference_sets`, if any")] = None
    cutoff: Annotated[float | None, doc("The expected threshold on the raw score")] = None
    cutoff_source: Annotated[CutoffSource | None, doc("Where that threshold came from")] = None
    auc: Annotated[float | None, doc("How well a classifier tells the week from reference")] = None
    trust: Annotated[float | None, doc("From 1 (like the reference) to 0, by that AUC")] = None
    estimate: Annotated[float | None, doc("The week's catch rate, estimated without labels")] = None
    estimate_low: Annotated[float | None, doc("5th percentile of the week's catch rate")] = None
    estimate_high: Annotated[float | None, doc("95th percentile")] = None
    belief: Annotated[float | None, doc("Catch rate given recent weeks, trust and grades")] = None
    p_below: Annotated[float | None, doc("Probability that it is under the standard")] = None
    harm: Annotated[float | None, doc("Expected extra cost of keeping the model")] = None


class WeeklyEvidence(Record):
    """Internal: all that a week's decision used but the costs. Its rates may be unverified."""

    table = "weekly_evidence_internal"
    key = ("monitor", "source_id", "week")

    week: Monday
    monitor: MonitorName
    source_id: SourceId
    scans: Annotated[int, doc("Scans with a score")]
    referrals: Annotated[int, doc("Those that were referred")]
    expected_cases: Annotated[float, doc("The sum of their calibrated scores")]
    # The pool leaves out the cases that `caught` and `missed` count, from its size and its weight.
    pooled_rate: Annotated[float, doc("The estimate over recent weeks")]
    pooled_sd: Annotated[float, doc("Its standard deviation")]
    pooled_cases: Annotated[float, doc("The cases expected in those weeks")]
    caught: Annotated[int, doc("Referred cases among the recent grades known by then")]
    missed: Annotated[int, doc("Cases among them that were not referred")]
    trust: Annotated[float, doc("In the estimate")]
    drifted: Annotated[bool, doc("Some check found input drift")]
    cutoff_moved: Annotated[bool, doc("Referrals followed another cut-off than the expected one")]
    reference_rate: Annotated[float, doc("Catch rate on validation, or as accepted in a review")]
    specificity: Annotated[float, doc("On validation")]
    prevalence: Annotated[float, doc("On validation")]


class ReferenceSet(Record):
    """Each version of a reference file, as all workers use it."""

    table = "reference_sets"
    key = ("monitor", "model_version", "version")

    monitor: MonitorName
    model_version: Annotated[str, doc("The model that it belongs to; empty if none is named")]
    version: Annotated[int, doc("Counts from 1; the highest is in force")]
    digest: Annotated[str, doc("SHA-256 of its rows and labels and the settings that shape it")]
    rows: Annotated[int, doc("Its size")]
    content: Annotated[bytes, doc("Its tables, calibration and classifier sample, packed")]
    cutoff: Annotated[float | None, doc("The configured cut-off, or else the assumed one")]
    calibration: Annotated[str | None, doc("The method; NULL without scores and labels")] = None
    sensitivity: Annotated[float | None, doc("At that cut-off")] = None
    specificity: Annotated[float | None, doc("At that cut-off")] = None
    prevalence: Annotated[float | None, doc("The share of positive labels")] = None
