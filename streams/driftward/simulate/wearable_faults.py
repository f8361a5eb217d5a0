"""The named things that can happen to a simulated wearer, their device or the model on it."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from driftward.arrays import Floats
from driftward.errors import InputError
from driftward.records.alarms import AlarmKind
from driftward.simulate.wearable_body import CHANNELS, Body


class Fault(NamedTuple):
    """`apply` takes the days since the onset at each reading, negative before it."""

    description: str
    kind: AlarmKind | None  # the right alarm; None if there should be none
    within_days: int  # the time that a backtest allows for it
    apply: Callable[[Body, Floats], None]
    corrupts: bool = False  # it acts on the finished readings, not on the body


def _fever(body: Body, age: Floats) -> None:
    height = np.interp(age, (0, 2 / 24, 2.5, 3.5), (0, 1, 1, 0)) * body.rng.uniform(0.8, 1.3)
    body.vitals["heart_rate"] += 17 * height
    body.vitals["skin_temperature"] += 1.7 * height
    body.vitals["respiratory_rate"] += 3 * height
    body.pace *= 1 - 0.7 * height.clip(max=1)


def _decline(body: Body, age: Floats) -> None:
    weeks = age.clip(0, 120) / 7
    body.vitals["heart_rate"] += weeks
    body.vitals["respiratory_rate"] += 0.22 * weeks
    body.vitals["spo2"] -= 0.1 * weeks
    body.pace *= 0.95**weeks


def _sensor_ageing(body: Body, age: Floats) -> None:
    name = str(body.rng.choice(["heart_rate", "spo2", "skin_temperature"]))
    a_week = 0.4 * CHANNELS[name].between_days * (1 if name == "heart_rate" else -1.5)
    body.vitals[name] += a_week * age.clip(0, 140) / 7


def _heat(body: Body, age: Floats) -> None:
    """The sensor was always poorly shielded. It shows once the weather warms."""
    body.ambient += age.clip(0, 70) / 5
    body.vitals["skin_temperature"] += 0.18 * (body.ambient - body.ambient[0])


def _offset(body: Body, age: Floats) -> None:
    body.vitals["heart_rate"] += 10 * (age >= 0)


def _noise(body: Body, age: Floats) -> None:
    body.vitals["heart_rate"] += body.rng.normal(0, 10, len(age)) * (age >= 0)


def _exercise(body: Body, age: Floats) -> None:
    body.pace[(age >= 0) & (body.hour >= 18) & (body.hour < 19)] = 165


def _night_wear(body: Body, age: Floats) -> None:
    night = (body.hour < 7) | (body.hour >= 23)
    body.worn[night] = age[night] >= 0


def _silence(body: Body, age: Floats) -> None:
    body.worn &= age < 0


def _stuck(body: Body, age: Floats) -> None:
    readings = body.vitals["heart_rate"]
    readings[age >= 0] = np.nan_to_num(readings[np.argmax(age >= 0)], nan=72)


def _sentinel(body: Body, age: Floats) -> None:
    body.vitals["heart_rate"][(age >= 0) & (body.rng.random(len(age)) < 0.2)] = 65535


def _missing(body: Body, age: Floats) -> None:
    body.vitals["spo2"][(age >= 0) & (body.rng.random(len(age)) < 0.5)] = np.nan


def _units(body: Body, age: Floats) -> None:
    readings = body.vitals["skin_temperature"]
    readings[age >= 0] = (readings[age >= 0] * 1.8 + 32).round(2)


def _score_shift(body: Body, age: Floats) -> None:
    body.score_bias += 1.5 * (age >= 0)


def _miscalibration(body: Body, age: Floats) -> None:
    body.risk_bias += 2.0 * (age >= 0)


FAULTS = {
    "fever": Fault("Three days of fever, up within two hours", "acute_change", 3, _fever),
    "decline": Fault(
        "Heart rate up 1 bpm a week, with faster breathing, less oxygen and fewer steps",
        "physiological_drift",
        84,
        _decline,
    ),
    "sensor_ageing": Fault("One sensor drifts as it ages", "sensor_drift", 84, _sensor_ageing),
    "heat": Fault("The temperature sensor follows warming weather", "sensor_drift", 84, _heat),
    "offset": Fault(
        "Heart rate reads 10 bpm high, as after bad firmware", "input_drift", 7, _offset
    ),
    "noise": Fault("Heart rate becomes much noisier", "input_drift", 7, _noise),
    "exercise": Fault("An hour's run each evening", None, 28, _exercise),
    "night_wear": Fault("The watch, once off at night, stays on", None, 28, _night_wear),
    "stuck": Fault("Heart rate sticks at one value", "data_quality", 3, _stuck, True),
    "sentinel": Fault("A fifth of heart rates read 65535", "data_quality", 3, _sentinel, True),
    "missing": Fault("Half of the oxygen readings are null", "data_quality", 7, _missing, True),
    "units": Fault("Temperature changes to Fahrenheit", "data_quality", 3, _units, True),
    "silence": Fault("The device sends nothing more", "data_quality", 3, _silence),
    "score_shift": Fault(
        "Scores rise with no change of input", "prediction_drift", 14, _score_shift
    ),
    "miscalibration": Fault(
        "Events become commoner than the scores say", "calibration_drift", 56, _miscalibration
    ),
}


def fault_named(name: str) -> Fault:
    if name not in FAULTS:
        raise InputError(f"There is no fault {name!r}. Choose from: {', '.join(FAULTS)}.")
    return FAULTS[name]
