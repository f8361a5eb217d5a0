"""What a comparison found."""

from dataclasses import dataclass, field, fields
from typing import Any, Literal, NamedTuple

import msgspec

from driftward.comparison.joint import JointName, JointResult
from driftward.records.governance import Level
from driftward.stats.tables import Tables

TestName = Literal["ks", "psi", JointName]
Status = Literal["stable", "drifted", "data_quality", "too_few", "no_data"]


class FeatureResult(msgspec.Struct, frozen=True):
    """One feature. A figure that cannot be computed is NaN, and null in JSON.

    `status` is `data_quality` where the values are stable but the share of nulls has changed.
    `effect` is the KS distance beyond float32 rounding, or the total variation of categories.
    `unseen` counts the current values whose category the reference lacks.
    """

    name: str
    status: Status
    drifted: bool
    ks: float
    p_value: float
    psi: float
    effect: float
    categorical: bool
    unseen: int
    n_reference: int
    n_current: int
    missing_reference: float
    missing_current: float
    missing_p: float
    missing_changed: bool


class Thresholds(NamedTuple):
    """The drift scores from which each level applies."""

    minor: float
    moderate: float
    major: float


class Distributions(NamedTuple):
    reference: Tables
    current: Tables
    texts: dict[float, str]


@dataclass
class Comparison:
    """`drift_score` is the share of `features` that drifted. `result[name]` gives one of them."""

    drift_score: float
    level: Level
    features: list[FeatureResult]
    test: TestName
    joint: JointResult | None
    alpha: float
    thresholds: Thresholds
    subject: str | None
    reference_size: int
    current_size: int
    only_in_reference: list[str]
    only_in_current: list[str]
    left_out: dict[str, str]
    notes: list[str]
    distributions: Distributions = field(repr=False, compare=False)

    def __getitem__(self, name: str) -> FeatureResult:
        return {feature.name: feature for feature in self.features}[name]

    def __str__(self) -> str:
        return " ".join([self.summary, *self.remarks])

    @property
    def drifted(self) -> list[str]:
        return [feature.name for feature in self.features if feature.drifted]

    @property
    def ranked(self) -> list[FeatureResult]:
        """The features, with those that need a look first."""
        order = ["drifted", "data_quality", "no_data", "too_few", "stable"]
        return sorted(self.features, key=lambda f: (order.index(f.status), f.drifted and -f.effect))

    @property
    def summary(self) -> str:
        verdicts = {"unknown": "Too little data to tell", "none": "No overall drift"}
        verdict = verdicts.get(self.level, f"{self.level.capitalize()} drift")
        count = f"{len(self.drifted)} of {len(self.features)} features drifted"
        return f"{verdict}: {count} (drift score {self.drift_score:.3f})."

    @property
    def remarks(self) -> list[str]:
        """All else that a reader should know, a sentence each."""
        lists = {
            "Too few values to test": [
                f.name for f in self.features if f.status in ("too_few", "no_data")
            ],
            "The share of missing values changed": [
                f.name for f in self.features if f.missing_changed
            ],
            "New categories": [f"{f.name} ({f.unseen:,} seen)" for f in self.features if f.unseen],
            "Only in the reference": self.only_in_reference,
            "Only in the current table": self.only_in_current,
            "Not features": [f"{name} ({reason})" for name, reason in self.left_out.items()],
        }
        listed = [f"{title}: {', '.join(names)}." for title, names in lists.items() if names]
        return [*self._joint_remark(), *listed, *self.notes]

    def to_dict(self) -> dict[str, Any]:
        """The fields as plain values that JSON can hold."""
        plain: dict[str, Any] = msgspec.json.decode(self.to_json())
        return plain

    def to_json(self) -> str:
        shown = {each.name: getattr(self, each.name) for each in fields(self) if each.repr}
        return msgspec.json.encode(shown | {"thresholds": self.thresholds._asdict()}).decode()

    def to_html(self, title: str = "Drift report") -> str:
        """A whole page with plots, which needs no other file."""
        from driftward.comparison.report import render

        return render(self, title)

    def _joint_remark(self) -> list[str]:
        if self.joint is None:
            return []
        figure = {"mmd": "squared MMD", "classifier": "classifier AUC"}[self.joint.test]
        verdict = "differ" if self.joint.drifted else "do not differ"
        figures = f"{figure} {self.joint.statistic:.3g}, p = {self.joint.p_value:.2g}"
        return [f"Taken together, the features {verdict} ({figures})."]
