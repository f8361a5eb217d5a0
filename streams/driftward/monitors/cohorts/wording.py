"""An incident in plain sentences. It names no device, so erasing one leaves nothing here."""

import math
from collections import Counter
from collections.abc import Sequence
from zoneinfo import ZoneInfo

from driftward.alarms.book import Finding
from driftward.alarms.wording import day_and_month
from driftward.monitors.cohorts.blame import Blame, Excess
from driftward.monitors.cohorts.census import Cohort, DeviceAlarm
from driftward.records.alarms import AlarmKind
from driftward.stats.intervals import wilson
from driftward.times import to_datetime

INCIDENT_OVER = "Most of this incident's device alarms have ended."

_RESPONSE = "Look for one cause before acting on each device; a wearer may still be unwell."
_MOST_IDS = 500
_NEARLY_ALL = 0.9
_NOT_OF_THE_BODY: tuple[AlarmKind, ...] = ("data_quality", "prediction_drift", "calibration_drift")


def incident_finding(
    excess: Excess, blame: Blame, alarms: Sequence[DeviceAlarm], timezone: str
) -> Finding:
    # The first few may be chance, so the onset is where the alarms start to crowd.
    raised = sorted(alarm.raised for alarm in alarms)
    onset = to_datetime(raised[len(raised) // 4]).astimezone(ZoneInfo(timezone)).date()
    subjects = [name for name, _ in Counter(map(_subject, alarms)).most_common()]
    rate = wilson(excess.rate, len(excess.members), 0.95)
    evidence = {
        "cohort": excess.cohort,
        "devices": len(excess.affected),
        "cohort_devices": len(excess.members),
        "rate": rate.value,
        "low": rate.low,
        "high": rate.high,
        "rest_devices": excess.rest,
        "rest_rate": excess.rest_rate if excess.rest else None,
        "p_value": math.exp(blame.excess.log_p) if excess.cohort else None,
        "alternatives": [rival.cohort for rival in blame.rivals],
        "rules": sorted({alarm.rule for alarm in alarms}),
        "features": sorted({alarm.feature for alarm in alarms if alarm.feature}),
        "onset": onset.isoformat(),
        "alarm_ids": sorted(alarm.alarm_id for alarm in alarms)[:_MOST_IDS],
        "route": "fleet_owner",
        "response": _RESPONSE,
    }
    whose = f" with {describe(excess.cohort)}" if excess.cohort else ""
    summary = (
        f"{len(excess.affected):,} of the {len(excess.members):,} devices{whose} "
        f"({excess.rate:.0%}) have raised an alarm about {', '.join(subjects[:3])}, "
        f"most since {day_and_month(onset)}. {_grounds(excess, blame, alarms)} {_RESPONSE}"
    )
    return Finding(_kind(excess, alarms), "warning", summary, evidence)


def describe(cohort: Cohort) -> str:
    return " and ".join(f"{field} {value}" for field, value in sorted(cohort.items()))


def in_common(cohorts: Sequence[Cohort]) -> Cohort:
    counts = Counter(pair for cohort in cohorts for pair in cohort.items())
    return dict(pair for pair, count in counts.items() if count >= _NEARLY_ALL * len(cohorts))


def _grounds(excess: Excess, blame: Blame, alarms: Sequence[DeviceAlarm]) -> str:
    if not excess.cohort:
        if shared := in_common([alarm.cohort for alarm in alarms]):
            return f"They have {describe(shared)}, but too few devices differ to show it is why."
        return "No cohort stands out."
    grounds = f"So have {excess.rest_rate:.0%} of the other {excess.rest:,}."
    if blame.rivals:
        rivals = " or ".join(describe(rival.cohort) for rival in blame.rivals)
        grounds += f" Much the same devices have {rivals}, so the data cannot say which is why."
    return grounds


def _kind(excess: Excess, alarms: Sequence[DeviceAlarm]) -> AlarmKind:
    if excess.cohort:
        return "cohort_drift"
    ((commonest, _),) = Counter(alarm.kind for alarm in alarms).most_common(1)
    return commonest if commonest in _NOT_OF_THE_BODY else "input_drift"


def _subject(alarm: DeviceAlarm) -> str:
    return (alarm.feature or alarm.rule).replace("_", " ")
