"""One source's open alarms: an alarm for each episode, and a message for each change."""

import hashlib
from collections.abc import Callable
from datetime import datetime
from typing import Any, NamedTuple, get_args

import msgspec
from msgspec.structs import replace

from driftward.records.alarms import Alarm, AlarmEvent, AlarmKind, AlarmState, Severity
from driftward.records.base import Record
from driftward.times import to_datetime

SEVERITIES: tuple[Severity, ...] = get_args(Severity)


class Finding(NamedTuple):
    kind: AlarmKind
    severity: Severity
    summary: str
    evidence: dict[str, Any]


class AlarmBookState(msgspec.Struct):
    open: dict[str, Alarm] = {}
    episodes: dict[str, int] = {}  # by rule; tells apart two alarms that start at the same time


class AlarmBook:
    def __init__(
        self,
        monitor: str,
        source_id: str,
        state: AlarmBookState,
        emit: Callable[[Record], None],
        cohort: Callable[[], dict[str, str]],
    ) -> None:
        self._monitor, self._source_id = monitor, source_id
        self._state, self._emit, self._cohort = state, emit, cohort

    @property
    def open(self) -> dict[str, Alarm]:
        """By the rule that raised each."""
        return self._state.open

    def report(self, rule: str, time: int, finding: Finding) -> None:
        """Raise the rule's alarm, or escalate it if this finding is graver or names a cause."""
        alarm = self.open.get(rule)
        if alarm is None:
            self._raise(rule, time, finding)
        elif _supersedes(finding, alarm):
            escalated = replace(
                alarm,
                state="escalated",
                kind=finding.kind,
                severity=finding.severity,
                summary=finding.summary,
                evidence=_plain(finding.evidence),
                snoozed_until=None,  # Whoever snoozed it had not seen this.
            )
            self._publish(escalated, to_datetime(time), escalated.summary, escalated.evidence)

    def resolve(
        self, rule: str, time: int, summary: str, evidence: dict[str, Any] | None = None
    ) -> None:
        """End the rule's episode, if it has one."""
        if alarm := self.open.get(rule):
            self.step(alarm, "resolved", time, summary, evidence or {})

    def step(
        self,
        alarm: Alarm,
        state: AlarmState,
        time: int,
        summary: str,
        evidence: dict[str, Any],
        snoozed_until: datetime | None = None,
    ) -> None:
        """Move an alarm on with no new finding: the words are the message's, not the alarm's."""
        moved = replace(alarm, state=state, snoozed_until=snoozed_until)
        self._publish(moved, to_datetime(time), summary, _plain(evidence))

    def _raise(self, rule: str, time: int, finding: Finding) -> None:
        episode = self._state.episodes[rule] = self._state.episodes.get(rule, 0) + 1
        identity = msgspec.json.encode([self._monitor, self._source_id, rule, int(time), episode])
        moment = to_datetime(time)
        alarm = Alarm(
            alarm_id=hashlib.blake2b(identity, digest_size=8).hexdigest(),
            sequence=0,
            state="raised",
            monitor=self._monitor,
            source_id=self._source_id,
            rule=rule,
            kind=finding.kind,
            severity=finding.severity,
            raised_at=moment,
            changed_at=moment,
            summary=finding.summary,
            evidence=_plain(finding.evidence),
            cohort=self._cohort(),
        )
        self._publish(alarm, moment, alarm.summary, alarm.evidence)

    def _publish(
        self, alarm: Alarm, moment: datetime, summary: str, evidence: dict[str, Any]
    ) -> None:
        alarm = replace(
            alarm, sequence=alarm.sequence + 1, changed_at=max(moment, alarm.changed_at)
        )
        if alarm.state != "resolved":
            self.open[alarm.rule] = alarm
        elif (held := self.open.get(alarm.rule)) and held.alarm_id == alarm.alarm_id:
            del self.open[alarm.rule]  # A late verdict on an old episode leaves a newer one open.
        self._emit(alarm)
        self._emit(
            AlarmEvent(
                alarm_id=alarm.alarm_id,
                sequence=alarm.sequence,
                state=alarm.state,
                monitor=alarm.monitor,
                source_id=alarm.source_id,
                kind=alarm.kind,
                severity=alarm.severity,
                time=alarm.changed_at,
                summary=summary,
                evidence=evidence,
                cohort=alarm.cohort,
            )
        )


def _supersedes(finding: Finding, alarm: Alarm) -> bool:
    rise = SEVERITIES.index(finding.severity) - SEVERITIES.index(alarm.severity)
    return rise > 0 or (rise == 0 and alarm.kind == "input_drift" != finding.kind)


def _plain(evidence: dict[str, Any]) -> dict[str, Any]:
    """As JSON holds it: NumPy's numbers become Python's, and NaN becomes None."""
    encoded = msgspec.json.encode(evidence, enc_hook=lambda value: value.tolist())
    return msgspec.json.decode(encoded, type=dict[str, Any])
