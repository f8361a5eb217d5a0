"""A backtest on a simulated fleet: healthy devices, then devices with each named fault."""

from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from driftward.backtest.wearable_rules import Textbook, by_day, textbook
from driftward.backtest.wearable_scores import (
    DRIFTWARD,
    MISSED,
    FaultResult,
    Naming,
    Score,
    WearableBacktest,
    budgeted,
    budgeted_times,
    compared,
)
from driftward.config.wearable import WearableSettings
from driftward.engine import Engine
from driftward.events.rows import Rows
from driftward.monitors.judge import Monitor
from driftward.records.alarms import AlarmEvent
from driftward.simulate.wearable_body import smoothed_resting_heart_rate
from driftward.simulate.wearable_faults import FAULTS
from driftward.simulate.wearables import FIRST_DAY, Device, Fleet, Injection
from driftward.times import DAY, HOUR, to_micros

CHANGES = ("fever", "decline", "sensor_ageing", "heat", "offset", "noise")
HABITS = ("exercise", "night_wear")
BAD_DATA = ("stuck", "sentinel", "missing", "units")
SLOW_RISE, FEVER_WATCHED = "slow_rise", "fever_worn_and_streaming"
_YEAR = 365
_ONSETS = (35, 49)  # days
_SLOW_RISE_DAYS = 84
_TWO_NIGHTS_BPM = 4
_FEVER_HOURS = 6
_OTHER_TRIALS = {
    SLOW_RISE: ("input_drift", _SLOW_RISE_DAYS),
    FEVER_WATCHED: ("acute_change", _FEVER_HOURS / 24),
}


@dataclass
class FleetBacktest:
    """Run each of `steps`, then ask for the `result`."""

    settings: WearableSettings
    seed: int = 0
    every: int = 10
    policies: dict[str, Score] = field(default_factory=lambda: defaultdict(Score))
    faults: dict[str, Score] = field(default_factory=lambda: defaultdict(Score))
    causes: dict[str, Counter[str]] = field(default_factory=lambda: defaultdict(Counter))
    final_causes: dict[str, Counter[str]] = field(default_factory=lambda: defaultdict(Counter))

    def steps(self, device_years: int, each_fault: int) -> list[Callable[[], None]]:
        """The work, one device at a time."""
        healthy = [partial(self.run_healthy, index) for index in range(device_years)]
        faulty = [
            partial(self.run_fault, name, index)
            for name in CHANGES + HABITS + BAD_DATA
            for index in range(each_fault)
        ]
        return [*healthy, *faulty, *(partial(self.run_slow_rise, i) for i in range(each_fault))]

    def run_healthy(self, index: int) -> None:
        warmup = self.settings.windows.warmup
        rows = Fleet(1, _YEAR + warmup + 1, self.every, self.seed).device(index).rows
        self.policies[DRIFTWARD].note_quiet(len(budgeted_times(self._alarms(rows))), _YEAR)
        rules = self._textbook(rows)
        for rule in rules.tested:
            days = rules.judged_days(_YEAR + warmup + 1)
            self.policies[rule].note_quiet(len(rules.fired[rule]), days)

    def run_fault(self, name: str, index: int) -> None:
        fault = FAULTS[name]
        index += 1_000_000 * (1 + list(FAULTS).index(name))  # people of its own
        day = np.random.default_rng([self.seed, index, 1]).uniform(*_ONSETS)
        days = int(day) + fault.within_days + 2
        device = Fleet(1, days, self.every, self.seed, (Injection(name, day),)).device(index)
        onset, alarms = device.onsets[name], self._alarms(device.rows)
        counted = [
            alarm
            for alarm in alarms
            if onset < to_micros(alarm.time) <= onset + fault.within_days * DAY
            if (alarm.kind == "data_quality" if name in BAD_DATA else budgeted(alarm))
        ]
        times = [to_micros(alarm.time) for alarm in counted]
        self.faults[name].note_change(times, onset, fault.within_days)
        if name == "fever" and self._watched_live(device, onset):
            self.faults[FEVER_WATCHED].note_change(times, onset, _FEVER_HOURS / 24)
        if name in CHANGES:
            self._note_cause(name, counted, alarms)
            self.policies[DRIFTWARD].note_change(times, onset, fault.within_days)
            rules = self._textbook(device.rows)
            for rule in rules.tested:
                self.policies[rule].note_change(rules.fired[rule], onset, fault.within_days)

    def run_slow_rise(self, index: int) -> None:
        """1 bpm a week, in one smoothed resting heart rate a day."""
        rng = np.random.default_rng([self.seed, index, 2])
        onset = int(rng.integers(*_ONSETS))
        day = np.arange(onset + _SLOW_RISE_DAYS + 1)
        levels = smoothed_resting_heart_rate(rng, len(day)) + (day - onset).clip(0) / 7
        alarms = self._alarms(Rows((FIRST_DAY + day) * DAY, ("resting_hr",), levels[None]))
        start = (FIRST_DAY + onset) * DAY
        self.faults[SLOW_RISE].note_change(budgeted_times(alarms), start, _SLOW_RISE_DAYS)

    def result(self, prevalence: float) -> WearableBacktest:
        return WearableBacktest(
            f"Simulated devices from seed {self.seed}, with a reading every {self.every} minutes.",
            self.settings.alert_budget,
            prevalence,
            compared(self.policies, prevalence),
            [self._fault_result(name, score) for name, score in self.faults.items()],
            {"as raised": _naming(self.causes), "in the end": _naming(self.final_causes)},
        )

    def _fault_result(self, name: str, score: Score) -> FaultResult:
        kind, within = _OTHER_TRIALS.get(name) or (FAULTS[name].kind, FAULTS[name].within_days)
        causes = (dict(each.get(name, {})) for each in (self.causes, self.final_causes))
        rate = len(score.delays) / score.changes
        return FaultResult(name, kind, within, score.changes, rate, score.median_delay, *causes)

    def _watched_live(self, device: Device, onset: int) -> bool:
        """After the onset it was worn, but for a charge, and sent its readings at once."""
        time = device.rows.time
        live = (time > onset) & (time <= onset + _FEVER_HOURS * HOUR) & (device.sent == time)
        return bool(live.sum() * self.every >= (_FEVER_HOURS - 1) * 60)

    def _note_cause(self, name: str, counted: list[AlarmEvent], alarms: list[AlarmEvent]) -> None:
        first = counted[0] if counted else None
        self.causes[name][first.kind if first else MISSED] += 1
        later = [alarm.kind for alarm in alarms if first and alarm.alarm_id == first.alarm_id]
        self.final_causes[name][later[-1] if later else MISSED] += 1

    def _alarms(self, rows: Rows) -> list[AlarmEvent]:
        engine = Engine(Monitor("backtest", self.settings))
        engine.absorb("device", rows)
        return engine.settle().alarms

    def _textbook(self, rows: Rows) -> Textbook:
        rules = textbook(rows.names, self.settings, "heart_rate", _TWO_NIGHTS_BPM)
        rules.take(by_day(rows, self.settings))
        return rules


def _naming(causes: dict[str, Counter[str]]) -> Naming:
    named = right = nameable = unnamed = 0
    for name, kinds in causes.items():
        truth, nameless = FAULTS[name].kind, kinds["input_drift"] + kinds[MISSED]
        named += kinds.total() - nameless
        if truth != "input_drift":
            right += kinds[str(truth)]
            nameable, unnamed = nameable + kinds.total(), unnamed + nameless
    return Naming(right / named if named else None, unnamed / nameable if nameable else None)
