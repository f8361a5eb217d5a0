"""From changes to alarms: one for each episode, however many features it moves."""

from driftward.alarms.book import Finding
from driftward.monitors.judge import Source
from driftward.monitors.wearable import wording
from driftward.monitors.wearable.acute import Surge
from driftward.monitors.wearable.budget import Bars
from driftward.monitors.wearable.cause import ACUTE_DAYS, Cause, diagnose, explained_by_activity
from driftward.monitors.wearable.change import Change
from driftward.monitors.wearable.history import History
from driftward.monitors.wearable.onset import Course, trace
from driftward.monitors.wearable.quality import Fault
from driftward.monitors.wearable.series import NORMAL_DAYS, Hold, Series
from driftward.monitors.wearable.track import Track
from driftward.records.alarms import Alarm
from driftward.times import DAY, to_micros

ACUTE = "acute"
# The other rules are one of these, a colon and the feature's name.
_LEVEL, _SPREAD, _MISSING, _TREND, _FAULT = "level", "spread", "missing", "trend", "fault"
_OF_A_FEATURE = (_LEVEL, _SPREAD, _MISSING, _TREND, _FAULT)
_HOLDING = (ACUTE, _LEVEL, _SPREAD, _MISSING)
_RECONSIDERED_DAYS = 84  # daily in an alarm's first week, then weekly


class Episodes:
    """Raises and resolves a device's alarms at one moment, `time`, of the local day `today`."""

    def __init__(self, source: Source, history: History, today: int, time: int) -> None:
        self._source, self._alarms, self._history = source, source.alarms, history
        self._today, self._time = today, time

    def level_changed(self, track: Track, change: Change) -> None:
        """A change that activity explains raises nothing, and takes the baseline with it."""
        course = trace(track.level, change)
        if context := explained_by_activity(self._history, track, course):
            track.level.accept(course.onset, self._today + 1, f"moved with {context}")
            return
        cause = diagnose(self._history, track, course)
        finding = wording.level_finding(self._history, track, change, course, cause)
        if change.grade == "small":
            self._report(f"{_TREND}:{track.name}", finding)
            return
        rule = (
            self._shared_rule(cause, change.direction == track.adverse) or f"{_LEVEL}:{track.name}"
        )
        self._hold(track, rule, change, course)
        self._report(rule, finding)

    def is_trending(self, track: Track) -> bool:
        return f"{_TREND}:{track.name}" in self._alarms.open

    def has_fault(self, name: str) -> bool:
        return f"{_FAULT}:{name}" in self._alarms.open or f"{_MISSING}:{name}" in self._alarms.open

    def reconsider(self, track: Track, bars: Bars) -> None:
        """Escalate an open alarm whose cause has become clear, or whose change has grown."""
        hold = track.level.hold
        alarm = self._alarms.open.get(hold.rule) if hold else None
        if not hold or not alarm or hold.normal_days:
            return
        age = self._age(alarm)
        further = track.level.further_change(bars, self._today - age)
        if further and alarm.kind != "acute_change" and not self._fresh_acute_rule():
            self._raise_again(track, hold, further)
            return
        due = 0 < age <= _RECONSIDERED_DAYS and (age <= 7 or age % 7 == 0)
        worse = alarm.severity == "warning" and alarm.kind != "sensor_drift" and track.has_worsened
        if not worse and not (due and alarm.kind in ("input_drift", "sensor_drift")):
            return
        course = trace(track.level, hold.change)
        cause = diagnose(self._history, track, course)
        if cause.kind == "input_drift" or (cause.follows and alarm.kind != "input_drift"):
            cause = Cause(alarm.kind)  # a name, once given, gives way only to a bodily cause
        finding = wording.level_finding(self._history, track, hold.change, course, cause)
        if worse and cause.kind != "sensor_drift":
            finding = finding._replace(severity="critical")
        self._report(hold.rule, finding)

    def _raise_again(self, track: Track, hold: Hold, change: Change) -> None:
        """Whoever has dealt with the first alarm must still hear of a new step."""
        hold.change = change
        level = hold.normal + change.direction * change.size
        course = Course(change.first_day, False, hold.normal, level)
        cause = diagnose(self._history, track, course)
        self._alarms.resolve(hold.rule, self._time, wording.MOVED_AGAIN)
        self._report(hold.rule, wording.level_finding(self._history, track, change, course, cause))

    def surged(self, surge: Surge, bar: float) -> None:
        for name in surge.sizes:
            track = self._history.tracks[name]
            if (baseline := track.level.baseline) and not track.level.hold:
                size = abs(float(surge.sizes[name]))
                change = Change(
                    "clear", track.adverse, float(surge.z), bar, size, self._today, False
                )
                self._hold(track, ACUTE, change, Course(self._today, False, baseline.level, 0.0))
        self._report(ACUTE, wording.surge_finding(self._history, surge, bar, self._today))

    def spread_changed(self, track: Track, change: Change) -> None:
        rule = f"{_SPREAD}:{track.name}"
        course = _hold_traced(track.spread, rule, change)
        self._report(rule, wording.spread_finding(track, change, course))

    def gaps_grew(self, name: str, change: Change) -> None:
        rule = f"{_MISSING}:{name}"
        course = _hold_traced(self._history.gaps[name].share, rule, change)
        self._report(rule, wording.gaps_finding(name, change, course))

    def follow_fault(self, track: Track, fault: Fault | None) -> None:
        """One odd reading of a daily feature is not yet a fault."""
        rule = f"{_FAULT}:{track.name}"
        if fault and track.fault_streak >= (2 if track.is_spot else 1):
            onset = self._today - track.fault_streak + 1
            self._report(rule, wording.fault_finding(track, fault, onset))
        elif track.fault_streak <= -NORMAL_DAYS:
            self._alarms.resolve(rule, self._time, wording.BACK_TO_NORMAL)

    def resolve_ended(self) -> None:
        for rule, alarm in list(self._alarms.open.items()):
            family, _, name = rule.partition(":")
            judged = self._history.gaps if family == _MISSING else self._history.tracks
            if family in _OF_A_FEATURE and name not in judged and not self._history.held_by(rule):
                self._alarms.resolve(rule, self._time, "The feature is no longer judged.")
            elif family in _HOLDING and not self._history.held_by(rule):
                if self._age(alarm) >= NORMAL_DAYS:
                    self._alarms.resolve(rule, self._time, wording.BACK_TO_NORMAL)
            elif family == _TREND:
                track = self._history.tracks[name]
                if track.calm_days >= NORMAL_DAYS:
                    self._alarms.resolve(rule, self._time, "The change has not grown.")
                elif track.level.unclear_days and not track.level.frozen:
                    self._alarms.resolve(rule, self._time, wording.FOLLOWED)

    def _shared_rule(self, cause: Cause, adverse: bool) -> str | None:
        """The open alarm of the same episode: a fresh acute one, or an agreeing channel's."""
        if adverse and (acute := self._fresh_acute_rule()):
            return acute
        holds = (self._history.tracks[name].level.hold for name in cause.agreeing)
        shared = next((hold.rule for hold in holds if hold), None)
        return shared or (ACUTE if cause.kind == "acute_change" else None)

    def _fresh_acute_rule(self) -> str | None:
        for rule, alarm in self._alarms.open.items():
            if alarm.kind == "acute_change" and self._age(alarm) <= ACUTE_DAYS:
                return rule
        return None

    def _age(self, alarm: Alarm) -> int:
        return round((self._time - to_micros(alarm.raised_at)) / DAY)

    def _hold(self, track: Track, rule: str, change: Change, course: Course) -> None:
        track.level.start_hold(rule, change, course.normal, course.onset)
        self._alarms.resolve(f"{_TREND}:{track.name}", self._time, wording.GREW_INTO_A_WARNING)

    def _report(self, rule: str, finding: Finding) -> None:
        alarm = self._alarms.open.get(rule)
        if alarm and (alarm.kind, alarm.severity) == (finding.kind, finding.severity):
            return
        if alarm and alarm.kind == "sensor_drift":
            # It went to device support, so the care team needs an alarm of its own.
            self._alarms.resolve(rule, self._time, wording.NOT_THE_SENSOR)
        windows = self._source.windows
        raw, feature = windows.contrast(), windows.names.index(finding.evidence["feature"])
        if feature < len(raw.psi):
            finding.evidence.update(psi=raw.psi[feature], ks=raw.ks[feature])
        self._alarms.report(rule, self._time, finding)


def _hold_traced(series: Series, rule: str, change: Change) -> Course:
    course = trace(series, change)
    series.start_hold(rule, change, course.normal, course.onset)
    return course


def apply_review(history: History, rule: str, new_normal: bool) -> None:
    """A person closed the rule's alarm. Unless they accepted the change, it can alarm again."""
    today, reason = history.last_day + 1, "a review accepted the new normal"
    for series in history.held_by(rule):
        if new_normal and series.hold:
            series.accept(series.hold.since, today, reason)
        series.hold = None
    family, _, name = rule.partition(":")
    if new_normal and (track := history.tracks.get(name)):
        if family == _FAULT:
            history.tracks[name] = track.afresh()
        elif family == _TREND:
            track.level.accept(today - track.level.unclear_days - 1, today, reason)
