"""The demo's cast: a small fleet in which some wearers have a story, and the ten clinics."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from driftward.alarms.wording import day_and_month
from driftward.records.cohorts import source_of
from driftward.simulate.clinics import START, WEEKS, Site
from driftward.simulate.wearables import Device, Fleet, Injection
from driftward.times import DAY, WEEK, to_datetime

# Names of their own keep the demo apart from whatever is later replayed into the same file.
WEARABLES, CLINICS = MONITORS = "demo-wearables", "demo-clinics"

_DAYS = 84
_BAD_FIRMWARE = {"firmware": "4.2"}
FLEET = Fleet(
    devices=24,
    days=_DAYS,
    every=10,
    seed=1,
    first_day=(START + WEEKS * WEEK) // DAY - _DAYS,  # so that it ends when the clinics do
    faults=(
        Injection("fever", 80.4, devices=(0,)),
        Injection("decline", 28, devices=(1,)),
        Injection("sensor_ageing", 28, devices=(2,)),
        Injection("exercise", 42, devices=(3,)),
        Injection("offset", 72, cohort=_BAD_FIRMWARE),
    ),
)

_PLOTS = {
    "fever": "a fever",
    "decline": "a slow decline in health",
    "sensor_ageing": "an ageing sensor",
    "exercise": "a run every evening",
    "offset": "firmware 4.2 starts to read heart rate too high",
    "other_population": "patients unlike those the model was validated on",
    "worn_camera": "a camera that wears out",
    "raised_cutoff": "an update that raises the referral cut-off",
}


class Story(NamedTuple):
    """What was done to some sources, which no monitor is told."""

    plot: str
    onsets: dict[str, int]  # the event time at which it began, by source
    cohort_source: str | None  # under which the incident that they share would be filed

    def concerns(self, source_id: str) -> bool:
        return source_id in self.onsets or source_id == self.cohort_source

    def __str__(self) -> str:
        first, last = (to_datetime(end(self.onsets.values())) for end in (min, max))
        since = f", from {day_and_month(first)}" if first == last else ""
        who = ", ".join(self.onsets) if len(self.onsets) == 1 else f"{len(self.onsets)} of them"
        return f"{who}: {self.plot}{since}"


def device_stories(devices: Iterable[Device]) -> list[Story]:
    return _stories((fault, d.id, onset) for d in devices for fault, onset in d.onsets.items())


def clinic_stories(sites: Iterable[Site]) -> list[Story]:
    changed = (site for site in sites if site.fault != "none")
    return _stories((s.fault, s.name, START + (s.onset - 1) * WEEK) for s in changed)


def _stories(faults: Iterator[tuple[str, str, int]]) -> list[Story]:
    stories: dict[str, Story] = {}
    for fault, source_id, onset in faults:
        shared = source_of(_BAD_FIRMWARE) if fault == "offset" else None
        stories.setdefault(fault, Story(_PLOTS[fault], {}, shared)).onsets[source_id] = onset
    return list(stories.values())
