"""What may lie behind a device's alarm."""

from collections.abc import Iterator
from datetime import timedelta
from itertools import pairwise

from driftward.reports.dossier import WEEK, Dossier, week_of
from driftward.reports.figures import movements, number
from driftward.reports.incident import Cause, Support

# A change this near the onset coincides with it. A slow drift's onset is known less well.
_NEAR_SUDDEN, _NEAR_GRADUAL = timedelta(days=2), timedelta(days=14)
_STEADY_KS, _MOVED_KS = 0.2, 0.4


def causes(dossier: Dossier) -> Iterator[Cause]:
    yield from _cohort_changes(dossier)
    yield from _from_evidence(dossier)
    if dossier.alarm.kind != "data_quality":
        yield from _circumstances(dossier)


def _cohort_changes(dossier: Dossier) -> Iterator[Cause]:
    is_sudden = dossier.onset and dossier.evidence.get("pace") != "gradual"
    near = _NEAR_SUDDEN if is_sudden else _NEAR_GRADUAL
    for before, after in pairwise(dossier.cohorts):
        day = dossier.day_of(after.time)
        if abs(day - dossier.start) > _NEAR_GRADUAL or after.time > dossier.alarm.raised_at:
            continue
        support: Support = "some" if abs(day - dossier.start) <= near else "weak"
        support = "strong" if is_sudden and support == "some" else support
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
    if kind == "data_quality":
        yield Cause(
            "A fault in the device or its data feed",
            "strong",
            "The readings are absent or malformed, which a change in the wearer seldom explains.",
            "Check the device's charge, fit and connection, and its latest raw messages.",
        )
    elif kind in ("prediction_drift", "calibration_drift", "performance"):
        yield Cause(
            "A change in the model, or in what it is fed",
            "some",
            "The alarm is about the model's output, not about a sensor's readings.",
            "Check for a new model or threshold, and for alarms on this device's sensors.",
        )
    elif evidence.get("follows"):
        yield Cause(
            "The sensor is ageing, or responds to its surroundings",
            "strong",
            f"{feature} has followed {evidence['follows']}, and no other channel has moved.",
            "Compare the device with a reference instrument.",
        )
    elif agreeing:
        yield Cause(
            "A change in the wearer's health",
            "strong",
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
    earlier = week_of(dossier.start) - WEEK
    known = [row for row in dossier.weeks if row.week == earlier and row.ks is not None]
    steady = {row.feature for row in known if (row.ks or 0) < _STEADY_KS}
    for moved in movements(dossier):
        if moved.status == "context" and moved.feature in steady and (moved.ks or 0) > _MOVED_KS:
            yield Cause(
                "A change in activity or surroundings",
                "weak",
                f"{moved.feature} went from a mean of {number(moved.before)} to "
                f"{number(moved.during)} over the same days.",
                "Ask the wearer about travel, weather and routine.",
            )
