"""What an assessment has to say to a person: the alarms' severities, summaries and evidence."""

import math
from collections.abc import Sequence
from typing import Any

from driftward.alarms.book import SEVERITIES, Finding
from driftward.config.scan import ScanSettings
from driftward.monitors.clinic.cutoff import Move
from driftward.monitors.clinic.history import Caught
from driftward.monitors.clinic.sampling import Skew
from driftward.monitors.scan.drift import DriftCheck
from driftward.monitors.scan.reference import EMBEDDING, SCORE
from driftward.monitors.scan.track import Assessment
from driftward.records.alarms import Severity
from driftward.records.clinic import Action

_NAMED = 3
_FEW_CASES = 0.7  # of the reference's prevalence
_TESTED_AS = {EMBEDDING: "the embedding's length"}
_HARM_SEVERITIES: dict[Action, Severity] = {"pull": "critical", "warn": "warning", "watch": "info"}


def drift_finding(found: Assessment, settings: ScanSettings) -> Finding | None:
    check, decision = found.check, found.decision
    if check is None or not check.drifted:
        return None
    summary = f"Scans differ from the reference: {'; '.join(_signs(check))}."
    summary += " The monitor cannot verify the catch rate."
    evidence: dict[str, Any] = {
        "scans": check.units,
        "auc": check.auc,
        "trust": check.trust,
        "moved": check.moved,
    }
    if check.rating:
        evidence |= {"drift_score": check.rating.score, "level": check.rating.level}
    if check.rated_severity == "critical":
        evidence["rule"] = "A3"
    if decision:
        evidence |= _cost_evidence(decision.harm, settings)
        grave = check.separable and decision.action == "pull"
        summary += _advice_to_pull(decision.harm, settings) if grave else ""
    else:  # With no price on it, a change is grave when the model itself has seen it.
        grave = _model_saw_it(check, settings.safety.least_trust)
    severities: list[Severity] = [check.rated_severity or "info", "warning" if grave else "info"]
    return Finding("input_drift", max(severities, key=SEVERITIES.index), summary, evidence)


def harm_finding(found: Assessment, settings: ScanSettings, *, accepted: bool) -> Finding | None:
    """A moved cut-off is a fact about referrals, so it is reported even under drift."""
    move, decision, stored = found.reading.move, found.decision, found.evidence
    summary, evidence = _describe_move(move) if move else ("", {})
    severity = _HARM_SEVERITIES.get(decision.action) if decision else None
    if not (decision and stored and severity) or (found.check and found.check.separable):
        return Finding("harm", "warning", summary.strip(), evidence) if move else None
    if severity == "info" and accepted:
        return None
    if severity == "info" and found.reading.cutoff_source == "referrals":
        severity = "warning"  # Nobody has vouched for the cut-off that gives this catch rate.
    standard = settings.safety.standard
    if decision.belief is None:
        summary += "Scores and referrals point to missed cases; the monitor cannot verify how many."
    else:
        summary += (
            f"The catch rate is about {decision.belief:.0%}, against a standard of {standard:.0%} "
            f"and a reference of {stored.reference_rate:.0%}"
            f"{' (assumed cut-off)' if found.reading.cutoff_source == 'assumed' else ''}."
        )
        evidence |= {"belief": decision.belief, "p_below": decision.p_below, "standard": standard}
        if graded := stored.caught + stored.missed:
            summary += f" Graded cases that were caught: {stored.caught} of {graded}."
            evidence |= {"graded_cases": graded, "graded_caught": stored.caught}
    if not move and found.reading.caught:
        summary += _other_causes(found.reading.caught)
    if decision.action == "pull":
        summary += _advice_to_pull(decision.harm, settings)
    elif decision.harm <= settings.costs.review:
        summary += " The expected harm is less than the cost of a review."
    evidence |= _cost_evidence(decision.harm, settings)
    return Finding("harm", severity, summary, evidence | {"decision": decision.action})


def lost_finding(lost: Sequence[str]) -> Finding:
    severity: Severity = "warning" if {SCORE, EMBEDDING} & set(lost) else "info"
    summary = f"Far more scans than in the reference come without {_some(lost)}."
    return Finding("data_quality", severity, summary, {"missing": list(lost)})


def skew_finding(skew: Skew) -> Finding:
    summary = (
        f"The grades are no fair sample: {skew.referred:,} of {skew.graded:,} graded scans were "
        f"referred, against {skew.usual_share:.0%} of all. They cannot vouch for the model."
    )
    rate = skew.if_random
    evidence = {
        "grades": {
            "graded": skew.graded,
            "referred": skew.referred,
            "usual_share": skew.usual_share,
        },
        "catch_rate_if_random": None if math.isnan(rate.value) else rate.value,
    }
    return Finding("data_quality", "info", summary, evidence)


def audit_finding(skew: Skew) -> Finding:
    summary = (
        "The grades are no fair sample, but if the referred scans and the others were each drawn "
        f"at random, the model catches {skew.if_random.value:.0%} of cases. Reports of missed "
        "cases among the grades would also explain that."
    )
    return skew_finding(skew)._replace(severity="warning", summary=summary)


def unknown_version_finding(version: str) -> Finding:
    summary = (
        f"Model version {version!r} has no reference, so the monitor cannot verify its catch rate. "
        "Give it one under `models` in the monitor's configuration."
    )
    return Finding("input_drift", "warning", summary, {"model_version": version})


def _model_saw_it(check: DriftCheck, least_trust: float) -> bool:
    if {SCORE, EMBEDDING} & check.moved.keys():
        return True
    features_explain_it = bool(check.moved) and (check.trust or 0) >= least_trust
    return check.separable and EMBEDDING in check.present and not features_explain_it


def _signs(check: DriftCheck) -> list[str]:
    signs = []
    if check.rating and check.rated_severity:
        rating = check.rating
        signs.append(
            f"{rating.alarm_level} drift, in {len(rating.moved)} of {rating.features} features"
        )
    if check.moved:
        distances = [f"{_TESTED_AS.get(n, n)} (distance {d:.2f})" for n, d in check.moved.items()]
        signs.append(f"{_some(distances)} moved")
    if check.separable:
        signs.append(f"a classifier tells them apart (AUC {check.auc:.2f})")
    return signs


def _describe_move(move: Move) -> tuple[str, dict[str, Any]]:
    if move.raised:
        what = f"risen from {move.expected:.3g} to above {move.reached:.3g}"
        effect = f"{move.turned} of the {move.due} scans that were due were not referred"
    else:
        what = f"fallen from {move.expected:.3g} to {move.reached:.3g} or less"
        effect = f"{move.turned} scans were referred beyond the {move.due} that were due"
    return f"The referral cut-off has {what}: {effect}. ", {"cutoff": move._asdict()}


def _other_causes(week: Caught) -> str:
    """What a reviewer should rule out before blaming the model."""
    causes = ""
    if len(week.withheld):
        causes += f" This week {len(week.withheld)} over the cut-off went unreferred."
    if week.estimate.rate.cases < _FEW_CASES * week.reference.prevalence * week.scans:
        causes += " Few scans score as cases, which a healthier population would also explain."
    return causes


def _advice_to_pull(harm: float, settings: ScanSettings) -> str:
    costs = settings.costs
    return (
        f" Pull the model: the expected harm over {costs.horizon_weeks} weeks is {harm:,.0f}, "
        f"and a review costs {costs.review:,.0f}."
    )


def _cost_evidence(harm: float, settings: ScanSettings) -> dict[str, float]:
    return {"harm": round(harm), "review_cost": settings.costs.review}


def _some(names: Sequence[str]) -> str:
    more = f" and {len(names) - _NAMED} more" if len(names) > _NAMED else ""
    return ", ".join(names[:_NAMED]) + more
