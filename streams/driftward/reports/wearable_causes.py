"""What may lie behind a device's alarm."""

from collections.abc import Iterator
from datetime import timedelta
from itertools import pairwise

from driftward.reports.dossier import Dossier
from driftward.reports.figures import number
from driftward.reports.incident import Cause, Support
from driftward.reports.movements import movements

# A change this near the onset coincides with it. A slow drift's onset is known less well.
_NEAR_SUDDEN, _NEAR_GRADUAL = timedelta(days=2), timedelta(days=14)
_STEADY_WEEKS, _MOVED_KS = 3, 0.4


def causes(dossier: Dossier) -> Iterator[Cause]:
    if dossier.alarm.kind != "data_quality":
        yield from _from_evidence(dossier)
        yield from _circumstances(dossier)


def cohort_changes(dossier: Dossier) -> Iterator[Cause]:
    is_sudden = dossier.onset and dossier.evidence.get("pace") != "gradual"
    for before, after in pairwise(dossier.cohorts):
        day = dossier.day_of(after.time)
        if abs(day - dossier.start) > _NEAR_GRADUAL or after.time > dossier.alarm.raised_at:
            continue
        support: Support = "some"
        if is_sudden:
            support = "strong" if abs(day - dossier.start) <= _NEAR_SUDDEN else "weak"
        for field in sorted(before.cohort.keys() | after.cohort.keys()):
            was, now = (side.cohort.get(field, "nothing") for side in (before, after))
            if was != now:
                yield Cause(
                    "A cohort field changed near the onset",
                    support,
                    f"{field} went from {was} to {now} on {day}; "
                    f"the readings changed from about {dossier.start}.",
                    "See whether other devices moved when they had the same change.",
                )


def _from_evidence(dossier: Dossier) -> Iterator[Cause]:
    kind, evidence = dossier.alarm.kind, dossier.evidence
    feature, agreeing = evidence.get("feature"), evidence.get("agreeing")
    if inputs := evidence.get("moved_inputs"):
        yield Cause(
            "The model is following its inputs",
            "some",
            f"{', '.join(inputs)} moved as well as the model's output.",
            "Read this device's alarms about those inputs.",
        )
    elif kind == "prediction_drift":
        yield Cause(
            "A new model, threshold or preprocessing",
            "some",
            "The model's output has moved, and no alarm about its inputs accounts for that.",
            "Ask the model's owner what was released at the onset.",
        )
    elif kind == "calibration_drift":
        yield Cause(
            "A change in the model, in the wearers' risk, or in how labels are made",
            "some",
            "Scores and labels disagree, and that does not show which of them moved.",
            "Ask what was released, and whether the choice of events to label has changed.",
        )
    elif evidence.get("follows"):
        yield Cause(
            "The sensor is ageing, or responds to its surroundings",
            "some",  # Any slow change follows a device's age.
            f"{feature} has followed {evidence['follows']}, and no other channel has moved.",
            "Compare the device with a reference instrument.",
        )
    elif agreeing:
        yield Cause(
            "A change in the wearer's health",
            "some" if kind == "input_drift" else "strong",
            f"{', '.join(agreeing)} moved along with {feature}. "
            "One sensor's fault seldom moves several channels.",
            "Ask the wearer about symptoms, medication and routine.",
        )
    elif feature:
        yield from _one_channel(feature, evidence.get("pace"), is_acute=kind == "acute_change")


def _one_channel(feature: str, pace: str | None, is_acute: bool) -> Iterator[Cause]:
    yield Cause(
        "A change in the wearer that shows in one channel",
        "some" if is_acute else "weak",
        f"No other channel is known to have moved with {feature}, but some medicines and "
        "conditions move only one.",
        "Ask the wearer about symptoms, medication and routine.",
    )
    yield Cause(
        "The sensor, or how it is worn",
        "some" if pace == "sudden" else "weak",
        f"{feature} moved {'in one step and ' if pace == 'sudden' else ''}by itself.",
        "Check the device's fit, and compare it with a reference instrument.",
    )


def _circumstances(dossier: Dossier) -> Iterator[Cause]:
    """Activity or a covariate that was steady until the onset. A device's age never is."""
    earlier = [row for row in dossier.weeks if row.week < dossier.start_week]
    for moved in movements(dossier):
        distances = [r.ks for r in earlier if r.feature == moved.feature and r.ks is not None]
        was_steady = len(distances) >= _STEADY_WEEKS and max(distances) < _MOVED_KS
        if moved.status == "context" and was_steady and (moved.ks or 0) > _MOVED_KS:
            yield Cause(
                "A change in activity or surroundings",
                "weak",
                f"{moved.feature} went from a mean of {number(moved.before)} to "
                f"{number(moved.during)} over the same days.",
                "Ask the wearer about travel, weather and routine.",
            )
