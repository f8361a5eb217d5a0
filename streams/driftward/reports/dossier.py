"""All that is stored about one alarm and the weeks around it."""

from datetime import date, datetime, timedelta
from typing import Any
from zoneinfo import ZoneInfo

import msgspec

from driftward.config.common import Kind
from driftward.records.alarms import Alarm, AlarmEvent
from driftward.records.clinic import WeeklyPerformance
from driftward.records.cohorts import FLEET
from driftward.records.drift import CohortChange, WeeklyDrift
from driftward.records.model import ScoreLevel, WeeklyCalibration
from driftward.records.wearable import DailyLevel
from driftward.times import monday_of, to_date, to_day

# A week's AUC has a standard deviation of about 0.05, so this is clear of an ordinary week's 0.5.
_UNUSUAL_AUC = 0.62
WEEK = timedelta(weeks=1)


class ScanGroup(msgspec.Struct):
    """The scans that share these cohort fields and model version, before the onset or since."""

    fields: dict[str, str]
    since_onset: bool
    scans: int


class Dossier(msgspec.Struct):
    """Each list is in order of time. Retention may have emptied any but `messages`."""

    alarm: Alarm
    kind: Kind | None  # None for a monitor that is not registered
    timezone: str
    messages: list[AlarmEvent]
    weeks: list[WeeklyDrift] = []
    days: list[DailyLevel] = []
    performance: list[WeeklyPerformance] = []
    cohorts: list[CohortChange] = []
    scan_groups: list[ScanGroup] = []
    scores: list[ScoreLevel] = []
    calibration: list[WeeklyCalibration] = []
    members: list[datetime] = []  # when each of an incident's device alarms was raised
    part_of: Alarm | None = None  # the incident that this alarm has joined
    sources: int = 0  # that the monitor watches
    sources_alike: int = 0  # others whose same rule fired within a week of this one

    @property
    def evidence(self) -> dict[str, Any]:
        return self.alarm.evidence

    @property
    def subject(self) -> str:
        """What the alarm's source is."""
        if self.alarm.source_id == FLEET:
            return "fleet"
        if self.alarm.kind == "cohort_drift":
            return "cohort"
        return "clinic" if self.kind == "scan" else "device"

    @property
    def features(self) -> list[str]:
        """Those that the alarm names, the chief one first."""
        named = [self.evidence.get("feature")]
        for key in "agreeing", "features", "moved", "missing":
            if isinstance(names := self.evidence.get(key), list | dict):
                named += names
        return [name for name in dict.fromkeys(named) if name]

    def day_of(self, moment: datetime) -> date:
        return moment.astimezone(ZoneInfo(self.timezone)).date()

    @property
    def alarm_week(self) -> date:
        """The week whose verdict raised the alarm."""
        return self._week_judged(self.messages[0])

    @property
    def evidence_week(self) -> date:
        """The week that the alarm's evidence is from, which each escalation replaces."""
        findings = (m for m in reversed(self.messages) if m.evidence == self.evidence)
        return self._week_judged(next(findings, self.messages[0]))

    def _week_judged(self, message: AlarmEvent) -> date:
        if stated := message.evidence.get("week"):
            return date.fromisoformat(stated)
        # An alarm from a day's close bears the next day's start.
        day = self.day_of(message.time - timedelta(microseconds=1))
        return to_date(monday_of(to_day(day)))

    @property
    def onset(self) -> date | None:
        if stated := self.evidence.get("onset"):
            return date.fromisoformat(stated)
        if "cutoff" in self.evidence or "model_version" in self.evidence:
            return self.alarm_week
        if self.kind == "scan" and self.alarm.kind == "input_drift":
            unusual = {row.week for row in self.performance if (row.auc or 0) > _UNUSUAL_AUC}
            week = self.alarm_week
            while week - WEEK in unusual:
                week -= WEEK
            return week
        return None

    @property
    def start(self) -> date:
        """Where before ends and after begins: the onset, or failing that the alarm's week."""
        return self.onset or self.alarm_week

    @property
    def start_week(self) -> date:
        return to_date(monday_of(to_day(self.start)))
