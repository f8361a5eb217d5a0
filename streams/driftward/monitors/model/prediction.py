"""Prediction drift: a change in the model's output, set against what its inputs did."""

from typing import Any

import msgspec

from driftward.alarms.book import Finding
from driftward.alarms.wording import day_and_month
from driftward.monitors.judge import Source
from driftward.monitors.model.calibration import RESPONSE
from driftward.monitors.model.output import PREDICTION, Output, Shift
from driftward.records.drift import Status
from driftward.times import to_date
from driftward.windows.panes import Pane

_NOT_ABOUT_INPUTS = ("prediction_drift", "calibration_drift", "cohort_drift")
# In panes. Inputs may take a while to show their change, so a warning waits for calm.
_CALM_TO_RAISE, _CALM_TO_ESCALATE, _LONGEST_WAIT, _HABIT_BECOMES_NORMAL = 2, 4, 8, 28


class Episode(msgspec.Struct, array_like=True):
    """The panes since the output moved."""

    panes: int = 0
    calm: int = 0  # the latest in a row in which no input was moving


def follow_output(
    source: Source, pane: Pane, output: Output, episode: Episode, context: str
) -> Status:
    """A warning if only the output has moved. If inputs have too, the model may just be right."""
    alarm, shifts = source.alarms.open.get(PREDICTION), output.shifts()
    causes, is_noted = _alarming_inputs(source), alarm and alarm.severity == "info"
    habit = [context] if shifts and output.activity_changed(shifts[0].change.first_day) else []
    unsettled = causes or habit or source.windows.reference.state.frozen
    episode.panes += 1
    episode.calm = 0 if unsettled or not shifts else episode.calm + 1
    if episode.calm >= (_CALM_TO_ESCALATE if alarm else _CALM_TO_RAISE):
        source.alarms.report(PREDICTION, pane.end, _finding(source, shifts, None))
    elif shifts and not alarm and unsettled and (causes or episode.panes >= _LONGEST_WAIT):
        source.alarms.report(PREDICTION, pane.end, _finding(source, shifts, causes or habit))
    elif is_noted and habit and not causes and episode.panes >= _HABIT_BECOMES_NORMAL:
        output.release(new_normal=True)
        source.alarms.resolve(PREDICTION, pane.end, "The baseline now follows the new habit.")
    alarm = source.alarms.open.get(PREDICTION)
    return "drifted" if alarm and alarm.severity != "info" else "trending"


def _alarming_inputs(source: Source) -> list[str]:
    alarms = [a for a in source.alarms.open.values() if a.kind not in _NOT_ABOUT_INPUTS]
    return sorted({a.evidence["feature"] for a in alarms if "feature" in a.evidence})


def _finding(source: Source, shifts: list[Shift], moved_inputs: list[str] | None) -> Finding:
    """`moved_inputs` is None if all are steady, and empty if their change is still unclear."""
    first, since = shifts[0], ""
    evidence: dict[str, Any] = {
        "statistic": first.statistic,
        "level": first.now,
        "baseline": first.before,
        "size": first.now - first.before,
        "z": first.change.z,
        "threshold": first.change.bar,
        "moved": {shift.statistic: [shift.before, shift.now] for shift in shifts},
        "moved_inputs": moved_inputs or [],
    }
    if source.monitor.settings.windows.pane == "1d":
        onset = to_date(first.change.first_day)
        since, evidence["onset"] = f", since {day_and_month(onset)}", onset.isoformat()
    summary = f"The model {', and '.join(map(_describe, shifts))}{since}."
    if moved_inputs is None:
        summary += f" {_steady_inputs(source)} {RESPONSE['response']}"
        return Finding("prediction_drift", "warning", summary, evidence | RESPONSE)
    named = f" ({', '.join(moved_inputs)})" if moved_inputs else ""
    summary += f" Its inputs{named} have moved too, so it may only be following them."
    return Finding("prediction_drift", "info", summary, evidence)


def _steady_inputs(source: Source) -> str:
    if source.windows.names:
        return "No input has moved."
    return "The device sends no readings to set that against."


def _describe(shift: Shift) -> str:
    if shift.statistic == "flag_rate":
        return f"flags {shift.now:.1%} of events, against {shift.before:.1%} before"
    if shift.statistic == "mean_score":
        return f"gives a mean score of {shift.now:.3g}, against {shift.before:.3g} before"
    return (
        f"gives scores that vary far {'more' if shift.change.direction > 0 else 'less'} than usual"
    )
