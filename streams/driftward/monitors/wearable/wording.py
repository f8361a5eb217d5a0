"""Findings in plain sentences: what moved, by how much, since when, and what to do."""

import math
from typing import Any

from driftward.alarms.book import Finding
from driftward.alarms.wording import day_and_month
from driftward.monitors.wearable.acute import Surge
from driftward.monitors.wearable.cause import Cause
from driftward.monitors.wearable.change import Change
from driftward.monitors.wearable.history import History
from driftward.monitors.wearable.onset import Course
from driftward.monitors.wearable.quality import Fault
from driftward.monitors.wearable.track import Track
from driftward.records.alarms import AlarmKind
from driftward.times import to_date

BACK_TO_NORMAL = "The change has been gone for three days."
GREW_INTO_A_WARNING = "The change has grown, and now has an alarm of its own."
FOLLOWED = "The change has stayed small for four weeks, so the baseline now follows it."
MOVED_AGAIN = "The level has taken another step, so a new alarm replaces this one."
NOT_THE_SENSOR = "Other channels have now moved too, so a new alarm replaces this one."

# By kind: who should get the alarm, and what they should do.
_RESPONSES: dict[AlarmKind, tuple[str, str]] = {
    "acute_change": ("care_team", "Ask the care team to check on the wearer today."),
    "physiological_drift": ("care_team", "Ask the care team to review the trend."),
    "sensor_drift": ("device_support", "Recalibrate or replace the sensor."),
    "input_drift": ("triage", "Check the device and how it is worn, then ask the wearer."),
    "data_quality": ("device_support", "Check the device, its firmware and the data feed."),
}
_WATCH = ("none", "No action is needed; it is being followed.")


def level_finding(
    history: History, track: Track, change: Change, course: Course, cause: Cause
) -> Finding:
    pace = "has drifted to" if course.gradual else "is"
    whose = "its" if cause.kind in ("sensor_drift", "input_drift") else "this wearer's"
    subject = _label(track) + (" at rest" if history.activities and not track.is_spot else "")
    summary = f"{subject} {pace} {_offset(track, course.size)} {whose} baseline, {_since(course)}."
    evidence = _evidence(track.name, change, course) | {
        "unit": track.vital.unit if track.vital else None,
        "agreeing": cause.agreeing + cause.falling,
        "follows": cause.follows,
    }
    if change.grade == "small":
        return _finding(
            "input_drift", f"{summary} That is not yet enough to warn of.", evidence, True
        )
    return _finding(cause.kind, f"{summary} {_grounds(history, cause)}", evidence)


def surge_finding(history: History, surge: Surge, bar: float, day: int) -> Finding:
    moves = [
        f"{_label(track)} is {_offset(track, surge.sizes[track.name])}"
        for track in map(history.tracks.__getitem__, surge.sizes)
    ]
    summary = (
        f"{_listed(moves)} this wearer's usual for the hour, "
        f"since {surge.hour:02}:00 on {_date(day)}."
    )
    (feature, size), *others = surge.sizes.items()
    evidence = {
        "feature": feature,
        "onset": to_date(day).isoformat(),
        "onset_hour": surge.hour,
        "size": size,
        "sizes": surge.sizes,
        "agreeing": [name for name, _ in others],
        "z": surge.z,
        "threshold": bar,
    }
    return _finding("acute_change", summary, evidence)


def spread_finding(track: Track, change: Change, course: Course) -> Finding:
    ratio = math.exp(course.size)
    summary = f"{_label(track)} varies {ratio:.2g} times as much as usual, {_since(course)}."
    natural = course._replace(normal=math.exp(course.normal), level=math.exp(course.level))
    evidence = _evidence(track.name, change, natural) | {"statistic": "spread"}
    return _finding("input_drift", summary, evidence)


def gaps_finding(name: str, change: Change, course: Course) -> Finding:
    summary = (
        f"{course.level:.0%} of {_spaced(name)} readings are missing, "
        f"against {course.normal:.0%} before, {_since(course)}."
    )
    return _finding("data_quality", summary, _evidence(name, change, course) | {"fault": "missing"})


def fault_finding(track: Track, fault: Fault, onset: int) -> Finding:
    summary = f"{_label(track)} {fault.phrase}, since {_date(onset)}."
    evidence = {"feature": track.name, "fault": fault.name, "onset": to_date(onset).isoformat()}
    return _finding("data_quality", summary, evidence | fault.evidence)


def _finding(
    kind: AlarmKind, summary: str, evidence: dict[str, Any], only_watch: bool = False
) -> Finding:
    route, response = _WATCH if only_watch else _RESPONSES[kind]
    return Finding(
        kind,
        "info" if only_watch else "critical" if kind == "acute_change" else "warning",
        f"{summary[0].upper()}{summary[1:]} {response}",
        evidence | {"route": route, "response": response},
    )


def _evidence(name: str, change: Change, course: Course) -> dict[str, Any]:
    return {
        "feature": name,
        "onset": to_date(course.onset).isoformat(),
        "size": course.size,
        "level": course.level,
        "baseline": course.normal,
        "pace": "gradual" if course.gradual else "sudden",
        "z": change.z,
        "threshold": change.bar,
    }


def _grounds(history: History, cause: Cause) -> str:
    if cause.follows:
        return f"It follows {_spaced(cause.follows)} and no other channel has moved."
    clauses = [f"{_spaced(name)} fell" for name in cause.falling]
    if cause.agreeing:
        others = _listed([_label(history.tracks[name]) for name in cause.agreeing])
        clauses.insert(0, f"{others} moved with it")
    if clauses:
        return f"Meanwhile {_listed(clauses)}."
    return "The data does not show why." if cause.kind == "input_drift" else "It has grown."


def _label(track: Track) -> str:
    vital = track.vital
    if not vital:
        return _spaced(track.name)
    # A name such as `skin_temperature` says more than the label; one such as `hr` says less.
    return _spaced(track.name) if vital.label in _spaced(track.name) else vital.label


def _spaced(name: str) -> str:
    return name.replace("_", " ")


def _offset(track: Track, size: float) -> str:
    amount = f"{abs(size):.0f}" if 10 <= abs(size) < 1e6 else f"{abs(size):.2g}"
    unit = f" {track.vital.unit}" if track.vital and track.vital.unit else ""
    return f"{amount}{unit} {'above' if size > 0 else 'below'}"


def _since(course: Course) -> str:
    return f"since {'about ' if course.gradual else ''}{_date(course.onset)}"


def _date(day: int) -> str:
    return day_and_month(to_date(day))


def _listed(items: list[str]) -> str:
    return items[0] if len(items) == 1 else f"{', '.join(items[:-1])} and {items[-1]}"
