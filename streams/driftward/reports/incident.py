"""What a report says, apart from how it is shown."""

from datetime import date
from typing import Literal

import msgspec

from driftward.records.alarms import Alarm, AlarmEvent
from driftward.records.drift import Status

Support = Literal["strong", "some", "weak"]


class Figure(msgspec.Struct):
    label: str
    value: str
    is_measure: bool = True  # a number, as against a name or a category that a user sent


class Movement(msgspec.Struct):
    """One feature in the alarm's week. `before` is its mean in the weeks before the onset."""

    feature: str
    before: float | None
    during: float | None
    psi: float | None
    ks: float | None
    status: Status


class Cause(msgspec.Struct):
    """`title` and `check` are our own words. Only `evidence` quotes what a source has sent."""

    title: str
    support: Support
    evidence: str
    check: str  # how a person can confirm it or rule it out


class Narrative(msgspec.Struct):
    model: str
    text: str


class Incident(msgspec.Struct):
    alarm: Alarm
    title: str
    subject: str  # what the source is: a device, a clinic, a cohort or a fleet
    name: str
    onset: date | None
    week: date  # of `movements`
    figures: list[Figure]
    movements: list[Movement]
    causes: list[Cause]  # the best supported first
    unverified: list[str]
    next_steps: list[str]
    timeline: list[AlarmEvent]
    plots: list[str]  # SVG
    narrative: Narrative | None = None
