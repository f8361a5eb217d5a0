"""When a source counts as silent, and when its silence is part of something larger.

Times are seconds on a clock that runs only while the pipeline is alive and caught up.
"""

from collections.abc import Sequence

from driftward.alarms.book import Finding
from driftward.config.common import micros
from driftward.config.deployment import AnyMonitorSettings
from driftward.monitors.cohorts.census import Cohort
from driftward.monitors.cohorts.wording import describe, in_common
from driftward.records.fleet_jobs import ArrivalHabit
from driftward.times import SECOND

SILENCE, MASS_SILENCE = "silence", "mass_silence"  # the rules
HEARD_AGAIN, MOST_HEARD_AGAIN = "It has been heard again.", "Most have been heard again."

_USUALLY = {"wearable": "2d", "scan": "10d"}
_NOUNS = {"wearable": "device", "scan": "clinic"}
_MARGIN = 1.5
_GAPS_KEPT, _GAP_LIFETIME = 8, 50  # the second is in shortest silences
# Either pair is enough: (this many sources, this share of them).
_MASSES = ((5, 0.8), (20, 0.2))
_UNITS = (("days", 86_400), ("hours", 3_600), ("minutes", 60), ("seconds", 1))


def shortest_silence(settings: AnyMonitorSettings) -> float:
    return micros(settings.silent_after or _USUALLY[settings.kind]) / SECOND


def hear(habit: ArrivalHabit, now: float, shortest: float) -> None:
    """One long gap may have been a fault. Only one that has happened twice is a habit."""
    if (gap := now - habit.heard) * _MARGIN > shortest and not habit.mass_alarm_id:
        habit.gaps.append([now, gap])
    recent = (gap for gap in habit.gaps if now - gap[0] < _GAP_LIFETIME * shortest)
    habit.gaps = list(recent)[-_GAPS_KEPT:]
    lengths = sorted(length for _, length in habit.gaps)
    allowance = _MARGIN * lengths[-2] if len(lengths) > 1 else shortest
    habit.heard, habit.due = now, now + allowance
    habit.reported, habit.mass_alarm_id = False, None


def is_mass_silence(quiet: int, sources: int) -> bool:
    return any(quiet >= fewest and quiet >= share * sources for fewest, share in _MASSES)


def silence_finding(settings: AnyMonitorSettings, habit: ArrivalHabit) -> Finding:
    noun, allowance = _NOUNS[settings.kind], habit.due - habit.heard
    response = f"Check the {noun} and its data feed."
    summary = (
        f"Nothing has arrived from this {noun} for over {_spoken(allowance)}, since "
        f"{habit.arrived_at:%Y-%m-%d %H:%M} UTC, so it is not being watched. {response}"
    )
    evidence = {"last_arrival": habit.arrived_at, "allowed_seconds": round(allowance)}
    evidence |= {"fault": SILENCE, "route": "device_support", "response": response}
    return Finding("data_quality", "warning", summary, evidence)


def mass_silence_finding(
    settings: AnyMonitorSettings, cohorts: Sequence[Cohort], sources: int
) -> Finding:
    """`cohorts` are those of the quiet sources."""
    response, shared = "Check the gateway or feed that they share.", in_common(cohorts)
    summary = (
        f"{len(cohorts):,} of {sources:,} {_NOUNS[settings.kind]}s have fallen silent together, "
        f"so they are not being watched.{f' They have {describe(shared)}.' if shared else ''} "
        f"{response}"
    )
    evidence = {"fault": SILENCE, "silent": len(cohorts), "sources": sources, "in_common": shared}
    evidence |= {"route": "fleet_owner", "response": response}
    return Finding("data_quality", "critical", summary, evidence)


def _spoken(seconds: float) -> str:
    unit, length = next((each for each in _UNITS if seconds >= 2 * each[1] - 0.5), _UNITS[-1])
    return f"{round(seconds) // length} {unit}"
