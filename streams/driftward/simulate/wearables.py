"""A simulated fleet of wearables. The same seed always gives the same devices."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import msgspec
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from scipy.special import expit

from driftward.arrays import Floats, Ints
from driftward.errors import InputError
from driftward.events.rows import Rows
from driftward.records.cases import Label
from driftward.simulate.wearable_body import CHANNELS, Body, healthy_body
from driftward.simulate.wearable_faults import FAULTS, fault_named
from driftward.times import DAY, HOUR, MINUTE, to_datetime

COHORTS = {
    "firmware": ("4.1", "4.2", "4.3"),
    "skin_tone": ("I", "II", "III", "IV", "V", "VI"),
}
FIRST_DAY = 20_458  # Monday 5 January 2026
_FLAG_AT = 0.3


@dataclass(frozen=True)
class Injection:
    """A named fault from `day` on. It strikes `share` of the devices that the filters leave."""

    fault: str
    day: float
    share: float = 1.0
    cohort: Mapping[str, str] = field(default_factory=dict)
    devices: range | tuple[int, ...] | None = None  # by index

    def __post_init__(self) -> None:
        fault_named(self.fault)
        for key, value in self.cohort.items():
            if value not in COHORTS.get(key, ()):
                choices = "; ".join(f"{name}={'|'.join(each)}" for name, each in COHORTS.items())
                raise InputError(f"No device has {key}={value}. Choose from: {choices}.")

    def strikes(self, index: int, cohort: dict[str, str], chance: float) -> bool:
        listed = self.devices is None or index in self.devices
        return listed and self.cohort.items() <= cohort.items() and chance < self.share


class Device(NamedTuple):
    id: str
    cohort: dict[str, str]
    rows: Rows  # in the order of their arrival
    sent: Ints  # when each row left the device
    labels: list[Label]
    onsets: dict[str, int]  # the event time at which each of its faults began


@dataclass(frozen=True)
class Fleet:
    """Iterate for the devices, each made only when it is asked for.

    `every` is the minutes between readings. With `scores`, a model scores one event an hour and
    a third of those are labelled days later.
    """

    devices: int = 20
    days: int = 42
    every: int = 5
    seed: int = 0
    faults: tuple[Injection, ...] = ()
    scores: bool = False
    late_syncs: bool = True
    first_day: int = FIRST_DAY

    def __post_init__(self) -> None:
        if min(self.devices, self.days) < 1 or not 1 <= self.every <= 60 or self.seed < 0:
            raise InputError(
                "A fleet needs a device, a day, 1 to 60 minutes between readings, "
                "and a seed that is not negative."
            )

    def __iter__(self) -> Iterator[Device]:
        return map(self.device, range(self.devices))

    def device(self, index: int) -> Device:
        # Separate streams, so that a fault changes nothing but what it is meant to.
        person, luck, model = np.random.default_rng([self.seed, index]).spawn(3)
        device_id, start = f"w-{index:04}", self.first_day * DAY
        cohort = {key: str(person.choice(values)) for key, values in COHORTS.items()}
        body = healthy_body(person, self.days, self.every)
        covariates = {"device_age_days": np.floor(body.day) + person.integers(400)}
        time = start + np.arange(len(body.day)) * self.every * MINUTE
        sent = _sent(luck, time, self.days) if self.late_syncs else time
        struck = [each for each in self.faults if each.strikes(index, cohort, luck.random())]
        columns = _readings(body, struck) | covariates
        arrival = np.flatnonzero(body.worn)
        arrival = arrival[np.argsort(sent[arrival], kind="stable")]
        rows = Rows(time, tuple(columns), np.array(list(columns.values())))[arrival]
        rows.values = np.ascontiguousarray(rows.values)
        rows.fields = {"cohort": np.full(len(rows), msgspec.json.encode(cohort).decode(), object)}
        labels: list[Label] = []
        if self.scores:
            fields, labels = _predictions(model, device_id, body, arrival, rows.time)
            rows.fields |= fields
        onsets = {each.fault: start + round(each.day * DAY) for each in struck}
        return Device(device_id, cohort, rows, sent[arrival], labels, onsets)


def _readings(body: Body, struck: list[Injection]) -> dict[str, Floats]:
    def strike(corrupts: bool) -> None:
        for injection in struck:
            if (fault := FAULTS[injection.fault]).corrupts == corrupts:
                fault.apply(body, body.day - injection.day)

    dropped = body.rng.random((len(CHANNELS), len(body.day))) < 0.01
    strike(corrupts=False)
    body.exert()
    body.vitals["spo2"] = body.vitals["spo2"].clip(max=100)
    for (name, values), lost in zip(body.vitals.items(), dropped, strict=True):
        body.vitals[name] = np.where(lost, np.nan, values.round(CHANNELS[name].decimals))
    strike(corrupts=True)
    steps = (body.pace * body.every).round()
    return body.vitals | {"steps": steps, "ambient_temperature": body.ambient.round(1)}


def _sent(rng: Generator, time: Ints, days: int) -> Ints:
    """One evening in twenty reaches the server up to two days late, behind newer readings."""
    date = (time - time[0]) // DAY
    delay = np.where(rng.random(days) < 0.05, rng.integers(6 * HOUR, 2 * DAY, days), 0)[date]
    late = (delay > 0) & (time % DAY >= 18 * HOUR)
    return np.where(late, time[0] + (date + 1) * DAY + delay, time)


def _predictions(
    rng: Generator, device_id: str, body: Body, arrival: Ints, time: Ints
) -> tuple[dict[str, NDArray[Any]], list[Label]]:
    """Scores that are calibrated until a fault says otherwise, and the labels that follow."""
    n, scored = len(arrival), np.flatnonzero(time % HOUR < body.every * MINUTE)
    log_odds = rng.normal(rng.normal(-3, 0.3), 1.2, len(scored))
    score, flagged, ids = np.full(n, np.nan), np.full(n, np.nan), np.full(n, None, object)
    score[scored] = expit(log_odds + body.score_bias[arrival[scored]]).round(4)
    flagged[scored] = score[scored] >= _FLAG_AT
    ids[scored] = [f"e-{reading}" for reading in arrival[scored].tolist()]
    truth = rng.random(len(scored)) < expit(log_odds + body.risk_bias[arrival[scored]])
    known = time[scored] + rng.integers(3 * DAY, 10 * DAY, len(scored))
    labels = [
        Label("wearable", device_id, ids[scored[i]], "", to_datetime(int(known[i])), int(truth[i]))
        for i in np.flatnonzero(rng.random(len(scored)) < 1 / 3).tolist()
    ]
    return {"score": score, "flagged": flagged, "id": ids}, labels
