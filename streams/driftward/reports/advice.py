"""What the monitor cannot verify, and what to do next. These words quote nothing a source sent."""

from collections.abc import Iterator

from driftward.reports.dossier import Dossier
from driftward.reports.incident import Cause

_CAUSES_TO_CHECK = 3
_CLINIC_ACTIONS = {
    "pull": "Take the model out of use at this clinic until it has been reviewed.",
    "cannot_verify": "Have a sample of recent scans graded, with some that were not referred.",
    "warn": "Have a sample of recent scans graded, with some that were not referred.",
}


def unverified(dossier: Dossier) -> list[str]:
    limits = list(_clinic_limits(dossier) if dossier.kind == "scan" else _device_limits(dossier))
    if dossier.onset is None:
        limits.append("When the change began. Only the time of the alarm is known.")
    if not dossier.weeks and not dossier.performance and dossier.subject in ("device", "clinic"):
        limits.append("The course of the change: no weekly rows are stored for this period.")
    return [*limits, "The cause. The ranking rests on what coincided, which is not proof."]


def next_steps(dossier: Dossier, causes: list[Cause]) -> list[str]:
    checks = [cause.check for cause in causes[:_CAUSES_TO_CHECK]]
    if dossier.alarm.state != "resolved":
        closing = (
            "Resolve the alarm, and say whether it was right. Keep the baseline if the fault is "
            "mended. Accept the new normal only if the change is harmless and will stay."
        )
        return list(dict.fromkeys([*_urgent(dossier), *checks, closing]))
    if "review" in dossier.messages[-1].evidence:
        return ["Nothing: the alarm has been reviewed and resolved."]
    return ["The alarm ended by itself. Resolve it with a verdict, to record whether it was right."]


def _urgent(dossier: Dossier) -> Iterator[str]:
    if response := dossier.evidence.get("response"):
        yield response
    # The latest verdict that the alarm's own weeks had, and not a running week's provisional one.
    last = dossier.day_of(dossier.alarm.changed_at)
    decisions = [row.decision for row in dossier.performance if row.week < last and not row.partial]
    decision = dossier.evidence.get("decision") or (decisions[-1] if decisions else "")
    if action := _CLINIC_ACTIONS.get(decision):
        yield action


def _device_limits(dossier: Dossier) -> Iterator[str]:
    if dossier.alarm.kind == "data_quality":
        yield "How anyone was while their readings were faulty. No alarm is not an all-clear."
    elif dossier.alarm.kind == "prediction_drift":
        yield "Whether the model has become better or worse. Only labels can show that."
    elif dossier.alarm.kind == "calibration_drift":
        yield "Whether the labelled events are a fair sample of all events."
    else:
        yield "Whether anyone is unwell. The monitor sees a change in readings, not a diagnosis."
        yield "Whether the sensor reads true. It is compared with its own past, not an instrument."
    if dossier.part_of or dossier.members:
        yield "Whether a wearer within the incident also has a real change of their own."
    if dossier.evidence.get("pace") == "gradual":
        yield "The day of the onset. The start of a slow drift can be out by weeks."
    if dossier.weeks and not dossier.cohorts:
        yield "Whether the firmware or the hardware changed. The device sends no cohort fields."


def _clinic_limits(dossier: Dossier) -> Iterator[str]:
    evidence = dossier.evidence
    if "sensitivity" in evidence:
        yield "Whether the graded scans are a fair sample of all the clinic's scans."
    elif "belief" in evidence:
        yield (
            "The true catch rate. The estimate assumes that scores mean what they meant on the "
            "reference, and a fault that changes neither inputs nor scores shows only in grades."
        )
    else:
        yield "The catch rate. No figure for it can be trusted until scans have been graded."
    if "auc" in evidence:
        yield "Whether the patients or the equipment changed. Both alter the inputs."
    if "harm" in evidence:
        yield "The harm in money. It follows from the configured costs, and is no better than they."
    if dossier.scan_groups and not any(group.fields for group in dossier.scan_groups):
        yield "Whether the camera, the case mix or the model version changed. Scans do not say."
