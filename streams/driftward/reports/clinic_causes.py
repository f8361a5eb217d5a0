"""What may lie behind a clinic's alarm."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import pairwise
from statistics import median
from typing import Any

from driftward.reports.dossier import WEEK, Dossier, ScanGroup
from driftward.reports.figures import number
from driftward.reports.incident import Cause
from driftward.stats.intervals import Estimate, wilson

_SMALLEST_SHIFT, _REPLACED = 0.2, 0.7  # in a value's share of the scans
_SHIFT_Z = 4  # high, since every value of every field gets a try
_CLIMB = 0.04  # a week's rise in AUC that counts as one
_CONFIDENCE = 0.95


def causes(dossier: Dossier) -> Iterator[Cause]:
    evidence = dossier.evidence
    if cutoff := evidence.get("cutoff"):
        yield Cause(
            f"The referral cut-off was {'raised' if cutoff['raised'] else 'lowered'}",
            "strong",
            f"{cutoff['turned']} referrals differ from what the expected cut-off of "
            f"{number(cutoff['expected'])} gives, out to a score of {number(cutoff['reached'])}.",
            "Ask the clinic which cut-off is in use, and who changed it.",
        )
    if version := evidence.get("model_version"):
        yield Cause(
            "A model version was deployed without a reference",
            "strong",
            f"Scans name model version {version}, which the configuration does not.",
            "Confirm the release, and add its reference to the configuration.",
        )
        return  # The alarm is about nothing else.
    yield from _changed_mix(dossier.scan_groups)
    yield from _changed_reference(dossier)
    if "auc" in evidence:
        yield from _changed_inputs(dossier)
    elif dossier.alarm.kind in ("harm", "performance") and not cutoff:
        yield _missed_cases(dossier)


def skewed_grading(graded: int, referred: int, usual_share: float) -> Cause:
    return Cause(
        "Scans are chosen for grading by whether they were referred",
        "strong",
        f"{referred / graded:.0%} of the graded scans were referred, and {usual_share:.0%} of all.",
        "Ask the clinic how scans are chosen, and for a random sample of both kinds.",
    )


def _changed_mix(groups: list[ScanGroup]) -> Iterator[Cause]:
    totals = [sum(g.scans for g in groups if g.since_onset == since) for since in (False, True)]
    if not all(totals):
        return
    counts: dict[str, tuple[Counter[str], ...]] = defaultdict(lambda: (Counter(), Counter()))
    for group in groups:
        for field, value in group.fields.items():
            counts[field][group.since_onset][value] += group.scans
    for field, (before, since) in sorted(counts.items()):
        shares = {v: (before[v] / totals[0], since[v] / totals[1]) for v in sorted(since)}
        risen = max(shares, key=lambda v: shares[v][1] - shares[v][0], default=None)
        if risen is not None and _has_risen(*shares[risen], *totals):
            yield _mix_cause(field, risen, *shares[risen])


def _has_risen(was: float, now: float, earlier: int, later: int) -> bool:
    pooled = (was * earlier + now * later) / (earlier + later)
    error = math.sqrt(max(pooled * (1 - pooled), 0) * (1 / earlier + 1 / later))
    return now - was >= max(_SMALLEST_SHIFT, _SHIFT_Z * error)


def _mix_cause(field: str, value: str, was: float, now: float) -> Cause:
    evidence = (
        f"{field} is {value} on {now:.0%} of scans since the onset, against {was:.0%} before."
    )
    if field == "model_version":
        check = "Confirm the release, and that its reference and cut-off are configured."
        return Cause("The model version changed at the onset", "strong", evidence, check)
    if was == 0 or now - was >= _REPLACED:
        check = "Confirm the change with the clinic, and whether the model was validated for it."
        return Cause("A cohort field changed at the onset", "strong", evidence, check)
    check = "Ask the clinic whether its referral routes or its catchment have changed."
    return Cause("A shift in the population", "strong", evidence, check)


def _changed_reference(dossier: Dossier) -> Iterator[Cause]:
    for before, after in pairwise(dossier.performance):
        was, now = before.reference_version, after.reference_version
        same_model = before.model_version == after.model_version
        if was and now and was != now and same_model and abs(after.week - dossier.start) <= WEEK:
            yield Cause(
                "The reference was replaced at the onset",
                "strong",
                f"Version {now} of the reference took over in the week of {after.week}.",
                "Check that the new reference file is the intended one.",
            )


def _changed_inputs(dossier: Dossier) -> Iterator[Cause]:
    """Inputs alone cannot tell other patients from other equipment, but their course hints."""
    moved = f" What moved most: {', '.join(dossier.features[:3])}." if dossier.features else ""
    ask = "Ask the clinic who it screens and on what equipment, and what changed at the onset."
    if dossier.performance and dossier.performance[0].week >= dossier.start:
        evidence = f"The scans have differed since the clinic's first week on record.{moved}"
        yield Cause("The reference does not represent this clinic", "some", evidence, ask)
        return
    course = [row.auc for row in dossier.performance if row.week >= dossier.start and row.auc]
    climb = course[:1]
    for earlier, later in pairwise(course):
        if later - earlier < _CLIMB:
            break
        climb.append(later)
    # A step in the middle of a week also takes two weeks to show in full.
    if is_gradual := len(climb) > 2:
        yield Cause(
            "Equipment that is wearing or drifting",
            "some",
            "The difference grew week by week: the classifier's AUC went "
            f"{', '.join(f'{auc:.2f}' for auc in climb)}.{moved}",
            "Have the camera or instrument cleaned, inspected and calibrated.",
        )
    yield Cause(
        "A shift in the population, or a change of equipment or protocol",
        "weak" if is_gradual else "some",
        f"The scans were like the reference until the week of {dossier.start}.{moved}",
        ask,
    )


def _missed_cases(dossier: Dossier) -> Cause:
    week = dossier.evidence_week
    drifted = any(w.week == week and w.status == "drifted" for w in dossier.weeks)
    if drifted:
        return Cause(
            "The model does worse on inputs that have changed",
            "some",
            "Features of the scans were drifting in the same week.",
            "Read this clinic's input drift alarm, and have the missed cases reviewed.",
        )
    estimates = [w.estimate for w in dossier.performance if w.week <= week and w.estimate]
    graded = _graded_catch_rate(dossier.evidence)
    if estimates and graded and graded.high < (expected := median(estimates)):
        return Cause(
            "Cases that the model does not see, or another grading standard",
            "some",
            f"The scores imply a catch rate of {expected:.0%}, but grades show {graded.value:.0%}.",
            "Have the missed cases graded again, and look for what they have in common.",
        )
    return Cause(
        "Harder cases, another grading standard, or a cut-off that is too high",
        "weak",
        "The catch rate is low, and no feature of the scans was drifting in that week.",
        "Have the missed cases reviewed, and confirm the cut-off in use.",
    )


def _graded_catch_rate(evidence: dict[str, Any]) -> Estimate | None:
    if "sensitivity" in evidence:
        return Estimate(evidence["sensitivity"], *evidence["interval"])
    if cases := evidence.get("graded_cases"):
        return wilson(evidence["graded_caught"] / cases, cases, _CONFIDENCE)
    return None
