"""The P1 to P4 decision, and alarms A1 and A2."""

import math
from typing import NamedTuple

from driftward.config.governance import Governance
from driftward.monitors.governance.performance import METRICS, Metric, Performance
from driftward.records.governance import Level, Outcome
from driftward.stats.intervals import Estimate, difference

OUTCOMES: dict[str | None, Outcome] = {
    "P1": "reject",
    "P2": "clinical_review",
    "P3": "conditional_approval",
    "P4": "approve",
    None: "not_enough_evidence",
}
_TITLES = {"sensitivity": "Sensitivity", "specificity": "Specificity", "auc": "AUC"}
_ROUNDING = 1e-12  # 0.735 - 0.75 must not read as more than 0.015


class Check(NamedTuple):
    """One bound on one metric. `margin` is how far the metric lies above the bound."""

    rule: str
    margin: Estimate
    breach: str

    @property
    def breached(self) -> bool:
        return self.margin.value < -_ROUNDING

    @property
    def proven(self) -> bool:
        """Sampling noise does not explain the breach."""
        return self.margin.high < 0


class Verdict(NamedTuple):
    rule: str | None
    reason: str


class Checker(NamedTuple):
    """Sets a model's metrics against bounds. A metric with too few cases gives no check."""

    current: Performance
    reference: Performance | None
    fewest_cases: int
    confidence: float

    def floor(self, rule: str, metric: Metric, bound: float, name: str) -> list[Check]:
        if self.current.cases(metric) < self.fewest_cases:
            return []
        found = self.current.estimate(metric, self.confidence)
        breach = f"{self._stated(metric)} is under the {name} of {bound:g}"
        return [Check(rule, _shifted(found, -bound), breach)]

    def drop(self, rule: str, metric: Metric, tolerance: float) -> list[Check]:
        if self.reference is None or self.current.cases(metric) < self.fewest_cases:
            return []
        found = self.current.estimate(metric, self.confidence)
        fixed = self.reference.estimate(metric, self.confidence)
        if math.isnan(fixed.value):
            return []
        breach = f"is more than {tolerance:g} under its reference of {fixed.value:.3f}"
        margin = _shifted(difference(found, fixed), tolerance)
        return [Check(rule, margin, f"{self._stated(metric)} {breach}")]

    def _stated(self, metric: Metric) -> str:
        value = getattr(self.current, metric)
        return f"{_TITLES[metric]} {value:.3f} ({self.current.cases(metric):,} cases)"


def decide(
    current: Performance,
    reference: Performance | None,
    drift: Level | None,
    settings: Governance,
    *,
    same_cases: bool = False,
    is_fair: bool = True,
) -> Verdict:
    """The first rule that matches. `drift` is None where no features are monitored.

    A site's cases are a sample, and noise alone often passes the tolerance. So P1 or P2 is given
    only once some breach is proven; until then there is no decision. A candidate that is scored on
    the `same_cases` as the reference has no such excuse, and the rules apply as they stand.
    """
    checker = Checker(current, reference, settings.fewest_cases, settings.confidence)
    breaches = [check for check in _decision_checks(checker, settings) if check.breached]
    if breaches and (same_cases or any(check.proven for check in breaches)):
        rule = breaches[0].rule
        return Verdict(rule, " ".join(f"{c.breach}." for c in breaches if c.rule == rule))
    if not is_fair:
        return Verdict(None, "The latest grades are no fair sample. Grade a random one.")
    if min(current.positives, current.negatives) < settings.fewest_cases:
        have = f"{current.positives:,} positive and {current.negatives:,} negative cases"
        return Verdict(None, f"{have} so far; a decision needs {settings.fewest_cases} of each.")
    if breaches:
        return Verdict(None, f"{breaches[0].breach}, but sampling noise could explain that.")
    if drift == "unknown":
        return Verdict(None, "The metrics pass, but too few features could be tested for drift.")
    if drift in ("minor", "moderate", "major"):
        return Verdict("P3", f"The metrics pass, but the inputs show {drift} drift.")
    inputs = "the inputs show no drift" if drift else "no inputs were compared"
    unreferenced = "" if reference else " There is no labelled reference to compare them with."
    return Verdict("P4", f"The metrics pass, and {inputs}.{unreferenced}")


def alarm_checks(
    current: Performance, reference: Performance | None, settings: Governance
) -> list[Check]:
    checker = Checker(current, reference, settings.fewest_cases, settings.alarm_confidence)
    return [
        *checker.floor("A1", "sensitivity", settings.sensitivity_floor, "floor"),
        *checker.drop("A2", "sensitivity", settings.alarm_drop),
    ]


def _decision_checks(checker: Checker, settings: Governance) -> list[Check]:
    return [
        *checker.floor("P1", "sensitivity", settings.sensitivity_floor, "floor"),
        *checker.floor("P2", "sensitivity", settings.review_sensitivity, "review level"),
        *checker.floor("P2", "specificity", settings.review_specificity, "review level"),
        *(check for metric in METRICS for check in checker.drop("P2", metric, settings.tolerance)),
    ]


def _shifted(estimate: Estimate, by: float) -> Estimate:
    return Estimate(*(figure + by for figure in estimate))
