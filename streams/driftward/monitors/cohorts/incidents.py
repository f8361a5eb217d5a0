"""From many devices' alarms to one incident for each shared cause, day by day.

A day may be judged again when more of its devices have been heard. An alarm joins at most one
incident, so nothing is then raised twice, and an incident that a person closed stays closed.
"""

import math
import statistics
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from datetime import timedelta

from driftward.alarms.book import AlarmBook
from driftward.config.wearable import WearableSettings
from driftward.monitors.cohorts.blame import FEWEST_DEVICES, Blame, Excess, Inquiry
from driftward.monitors.cohorts.census import (
    OLDEST_DAYS,
    RECENT_DAYS,
    Census,
    Cohort,
    DeviceAlarm,
    belongs,
)
from driftward.monitors.cohorts.wording import INCIDENT_OVER, incident_finding
from driftward.records.cohorts import CohortIncident, source_of
from driftward.times import DAY, to_date
from driftward.windows.calendar import Span

INCIDENT = "incident"  # the rule

_FALSE_ALARM_DAYS = 10  # about how long one counts
_LOOKS_A_YEAR = 73  # each day's alarms are mostly those of the day before
_LOG_ALPHA_TO_JOIN = math.log(0.02)
_DAYS_TO_TELL_APART = 3
_FLEET_WIDE_DEVICES, _FLEET_WIDE_SHARE = 20, 0.25
_OVER_AT = 0.2  # of its peak


@dataclass
class Casebook:
    """A monitor's incidents, and by alarm id the incident that each alarm has joined."""

    monitor: str
    settings: WearableSettings
    incidents: list[CohortIncident]
    links: dict[str, CohortIncident]
    book_of: Callable[[Cohort], AbstractContextManager[AlarmBook]]

    def judge(self, day: Span, census: Census, alarms: Sequence[DeviceAlarm]) -> None:
        _Hearing(self, day, census, alarms).run()


class _Hearing:
    def __init__(
        self, casebook: Casebook, day: Span, census: Census, alarms: Sequence[DeviceAlarm]
    ) -> None:
        self._casebook, self._settings, self._links = casebook, casebook.settings, casebook.links
        self._day, self._date, self._census = day, to_date(day.number), census
        self._live = [alarm for alarm in alarms if alarm.is_live(day)]
        self._evidence = [
            a for a in self._live if a.is_evidence(day) and a.source_id in census.devices
        ]
        # The share of devices that may have an alarm while the fleet keeps within its budget.
        self._budgeted = min(self._settings.alert_budget * _FALSE_ALARM_DAYS / 365, 0.25)

    def run(self) -> None:
        for incident in self._running():
            self._take_in(incident, incident.rules)
        new: list[tuple[CohortIncident, Blame]] = []
        while found := self._next_cause():
            blame, rules = found
            known = [each for each in self._running() if each.cohort == blame.excess.cohort]
            incident = known[0] if known else self._open(blame.excess.cohort)
            if not known:
                new.append((incident, blame))
            self._take_in(incident, rules)
        for incident in self._running():
            self._take_in(incident, self._further_rules(incident))
        for incident, blame in new:
            self._raise(incident, blame)
        for incident in self._running():
            self._follow(incident)

    def _running(self, days_ahead: int = 0) -> list[CohortIncident]:
        return [
            incident
            for incident in self._casebook.incidents
            if incident.first_day <= self._date + timedelta(days_ahead)
            and self._date <= (incident.last_day or self._date)
        ]

    def _unlinked(self, rules: Sequence[str] | None = None) -> list[DeviceAlarm]:
        unlinked = (alarm for alarm in self._evidence if alarm.alarm_id not in self._links)
        return [alarm for alarm in unlinked if rules is None or alarm.rule in rules]

    def _inquiry(self, rules: Sequence[str]) -> Inquiry:
        """Without the devices that an incident accounts for, which would flatter their cohorts."""
        devices = self._census.devices
        for incident in self._running(days_ahead=OLDEST_DAYS):
            if not set(incident.rules).isdisjoint(rules):
                devices -= self._census.members(incident.cohort)
        devices -= {
            a.source_id for a in self._live if a.alarm_id in self._links and a.rule in rules
        }
        alarms = [alarm for alarm in self._unlinked(rules) if alarm.source_id in devices]
        return Inquiry(self._census, devices, alarms, self._settings.cohorts)

    def _next_cause(self) -> tuple[Blame, list[str]] | None:
        """Each rule by itself, then all together, then the fleet as a whole."""
        counts = Counter(alarm.rule for alarm in self._unlinked())
        if counts.total() < FEWEST_DEVICES:
            return None
        common = sorted(rule for rule, count in counts.items() if count >= FEWEST_DEVICES)
        common.sort(key=counts.__getitem__, reverse=True)
        questions = [[rule] for rule in common] + ([sorted(counts)] if len(counts) > 1 else [])
        log_alpha = self._log_alpha(len(questions))
        for rules in questions:
            inquiry = self._inquiry(rules)
            blame = inquiry.blame(log_alpha)
            if blame and self._is_over_budget(blame.excess):
                if not (blame := self._settle(blame, inquiry)):
                    return None
                return blame, _rules_in_excess(inquiry, blame.excess.cohort) or rules
            if len(rules) == 1 and self._is_fleet_wide(whole := inquiry.weigh({})):
                return Blame(whole, []), rules
        return None

    def _log_alpha(self, questions: int) -> float:
        settings = self._settings.cohorts
        cohorts = sum(len(own) >= settings.min_devices for own in self._census.groups.values())
        return math.log(settings.incident_budget / _LOOKS_A_YEAR / questions / max(cohorts, 1))

    def _is_over_budget(self, excess: Excess) -> bool:
        """In a large fleet, cohorts differ beyond doubt in ways that are nobody's fault."""
        alarmed = excess.members & {alarm.source_id for alarm in self._unlinked()}
        return len(alarmed) > self._budgeted * len(excess.members)

    def _is_fleet_wide(self, whole: Excess) -> bool:
        share = max(_FLEET_WIDE_SHARE, 3 * self._budgeted)
        is_most = len(whole.affected) >= share * len(self._census.devices)
        return is_most and len(whole.affected) >= _FLEET_WIDE_DEVICES

    def _settle(self, blame: Blame, inquiry: Inquiry) -> Blame | None:
        """Among equals, take a known cause. Else wait a little, if more alarms could decide."""
        known = [incident.cohort for incident in self._running()]
        for excess in blame.excess, *blame.rivals:
            if excess.cohort in known:
                return Blame(excess, [])
        raised = [a.raised for a in inquiry.alarms if a.source_id in blame.excess.affected]
        is_young = statistics.median(raised) > self._day.start - _DAYS_TO_TELL_APART * DAY
        differ = (len(rival.members ^ blame.excess.members) for rival in blame.rivals)
        could_decide = any(count >= self._settings.cohorts.min_devices for count in differ)
        return None if is_young and could_decide else blame

    def _further_rules(self, incident: CohortIncident) -> list[str]:
        """A fault shows in more than one way, and a known cause needs less proof than a new one."""
        own = {alarm.rule for alarm in self._unlinked() if belongs(alarm.cohort, incident.cohort)}
        inquiries = {rule: self._inquiry([rule]) for rule in own}
        return [
            rule
            for rule, inquiry in inquiries.items()
            if inquiry.fares_worse(inquiry.weigh(incident.cohort), _LOG_ALPHA_TO_JOIN)
        ]

    def _take_in(self, incident: CohortIncident, rules: Sequence[str]) -> None:
        incident.rules = sorted({*incident.rules, *rules})
        for alarm in self._unlinked(incident.rules):
            if belongs(alarm.cohort, incident.cohort):
                self._links[alarm.alarm_id] = incident

    def _alarms_of(self, incident: CohortIncident) -> list[DeviceAlarm]:
        return [alarm for alarm in self._live if self._links.get(alarm.alarm_id) is incident]

    def _open(self, cohort: Cohort) -> CohortIncident:
        monitor, today = self._casebook.monitor, self._date
        incident = CohortIncident("", monitor, source_of(cohort), cohort, [], today, None, 0, today)
        self._casebook.incidents.append(incident)
        return incident

    def _raise(self, incident: CohortIncident, blame: Blame) -> None:
        alarms = self._alarms_of(incident)
        finding = incident_finding(self._weigh(incident), blame, alarms, self._settings.timezone)
        with self._casebook.book_of(incident.cohort) as book:
            rule = f"{INCIDENT}:{self._date}"
            book.report(rule, max(self._day.start, *(a.raised for a in alarms)), finding)
            incident.alarm_id = book.open[rule].alarm_id

    def _weigh(self, incident: CohortIncident) -> Excess:
        alarms = [alarm for alarm in self._evidence if alarm.rule in incident.rules]
        everyone = Inquiry(self._census, self._census.devices, alarms, self._settings.cohorts)
        return everyone.weigh(incident.cohort)

    def _follow(self, incident: CohortIncident) -> None:
        affected = len({alarm.source_id for alarm in self._alarms_of(incident)})
        if affected > incident.peak_devices:
            incident.peak_devices, incident.peak_day = affected, self._date
        if incident.last_day or (self._date - incident.peak_day).days < RECENT_DAYS:
            return
        excess = self._weigh(incident)
        by_chance = min(excess.rest_rate, self._budgeted) * len(excess.members)
        if affected - by_chance <= _OVER_AT * incident.peak_devices:
            incident.last_day = self._date
            with self._casebook.book_of(incident.cohort) as book:
                book.resolve(f"{INCIDENT}:{incident.first_day}", self._day.start, INCIDENT_OVER)


def _rules_in_excess(inquiry: Inquiry, cohort: Cohort) -> list[str]:
    def is_in_excess(rule: str) -> bool:
        alarms = [alarm for alarm in inquiry.alarms if alarm.rule == rule]
        excess = replace(inquiry, alarms=alarms).weigh(cohort)
        return excess.rate > excess.rest_rate

    return list(filter(is_in_excess, {alarm.rule for alarm in inquiry.alarms}))
