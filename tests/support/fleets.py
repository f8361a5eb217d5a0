"""A fleet's verdicts written straight into a database, as the engine would have left them."""

from dataclasses import dataclass, field

import numpy as np

from driftward.config.wearable import WearableSettings
from driftward.drivers.fleet import judge_fleet
from driftward.records.alarms import Alarm
from driftward.records.drift import CohortChange, SourceStatus, WeeklyDrift
from driftward.simulate.wearables import COHORTS, FIRST_DAY
from driftward.store import rows
from driftward.store.incidents import incidents
from driftward.times import DAY, monday_of, to_date, to_datetime

MONITOR = "wearable"


def moment(day):
    return to_datetime(round((FIRST_DAY + day) * DAY))


def mixed_cohorts(devices, seed=0):
    """By device, a firmware and a skin tone that have nothing to do with each other."""
    rng = np.random.default_rng(seed)
    columns = {name: rng.choice(values, devices).tolist() for name, values in COHORTS.items()}
    return {f"w-{i}": {name: own[i] for name, own in columns.items()} for i in range(devices)}


@dataclass
class Verdicts:
    """Days count from a Monday. Every device is judged from day 0, and is well but for `alarms`."""

    database: object
    cohorts: dict
    settings: WearableSettings = field(default_factory=WearableSettings)
    features: tuple = ("heart_rate",)
    alarms: list = field(default_factory=list)  # (device, rule, first day, last day, its cohort)
    stored_days: dict = field(default_factory=dict)

    def having(self, **cohort):
        return [device for device, own in self.cohorts.items() if cohort.items() <= own.items()]

    def strike(self, devices, day, rule="level:heart_rate", lasts=10_000, over=3):
        """The devices alarm in turn, over that many days."""
        for turn, device in enumerate(devices):
            start = day + turn % over
            self.alarms.append((device, rule, start, start + lasts, self.cohorts[device]))
        return self

    def add_false_alarms(self, days, a_year=2.0, seed=0):
        rng, devices = np.random.default_rng(seed), list(self.cohorts)
        rules = "level:heart_rate", "level:spo2", "spread:heart_rate", "acute"
        for _ in range(rng.poisson(len(devices) * a_year * days / 365)):
            device, rule = devices[rng.integers(len(devices))], rules[rng.integers(len(rules))]
            self.strike([device], int(rng.integers(days)), rule, lasts=int(rng.integers(3, 15)))
        return self

    def move(self, devices, day, **cohort):
        for device in devices:
            self.cohorts[device] = self.cohorts[device] | cohort
        self._write(CohortChange(MONITOR, d, moment(day), self.cohorts[d]) for d in devices)

    def advance(self, day, devices=None):
        """Store what these devices have to show by noon on that day."""
        devices = set(self.cohorts if devices is None else devices)
        self._write(row for device in devices for row in self._rows(device, day))
        self.stored_days |= dict.fromkeys(devices, day)
        return self.store_alarms(day, devices)

    def store_alarms(self, day, devices):
        self._write(
            _alarm(number, *alarm, day)
            for number, alarm in enumerate(self.alarms)
            if alarm[0] in devices and alarm[2] <= day
        )
        return self

    def judge(self):
        return judge_fleet(self.database, MONITOR, self.settings)

    def incidents(self):
        with self.database.read() as connection:
            return incidents(connection)[::-1]

    def _rows(self, device, day):
        cohort, monday = self.cohorts[device], to_date(monday_of(FIRST_DAY + day))
        clock = moment(day + 0.5)
        yield SourceStatus(MONITOR, device, clock, monday, day + 1, 0, None, 7, 7, "days", cohort)
        for first in range(self.stored_days.get(device, 0) // 7 * 7, day + 1, 7):
            for feature in self.features:
                identity = to_date(FIRST_DAY + first), MONITOR, device, feature
                yield WeeklyDrift(*identity, 7, 0, *[None] * 10, "stable", False, 1, cohort)

    def _write(self, records):
        with self.database.write() as connection:
            rows.write(connection, records)


def _alarm(number, device, rule, start, end, cohort, today):
    is_over = end <= today
    return Alarm(
        alarm_id=f"a-{number}",
        sequence=1 + is_over,
        state="resolved" if is_over else "raised",
        monitor=MONITOR,
        source_id=device,
        rule=rule,
        kind="data_quality" if rule == "silence" else "input_drift",
        severity="warning",
        raised_at=moment(start),
        changed_at=moment(end if is_over else start),
        summary="It moved.",
        evidence={"feature": rule.partition(":")[2]} if ":" in rule else {},
        cohort=cohort,
    )
