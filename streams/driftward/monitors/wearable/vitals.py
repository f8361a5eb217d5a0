"""What is known of well-known vitals before a device has any history of its own."""

import re
from functools import lru_cache
from typing import NamedTuple


class Vital(NamedTuple):
    """All figures are in `unit`."""

    label: str
    unit: str
    family: str  # two readings of one family are not independent witnesses
    low: float  # no living wearer reads outside `low` to `high`
    high: float
    day_sd: float  # of a healthy wearer's daily level
    min_effect: float  # the smallest lasting change that is worth a warning
    acute_effect: float  # the smallest change within hours that counts towards an acute one
    adverse: int  # the way that illness moves it
    per_doubling: float = 0.0  # the most that twice the activity adds to a day's mean
    adverse_share: float = 0.9  # of its alert budget, spent on the adverse direction


_HEART = Vital("heart rate", "bpm", "heart", 20, 260, 2.6, 4.5, 8, +1, 6)
# Devices smooth it, and it falls for weeks on end with nothing but fitness or rest.
_RESTING = _HEART._replace(
    label="resting heart rate", min_effect=4, per_doubling=0, adverse_share=0.995
)
_VARIABILITY = Vital("heart rate variability", "ms", "heart", 1, 400, 9, 10, 15, -1)
_BREATHING = Vital("respiratory rate", "breaths/min", "breathing", 3, 80, 0.7, 1.2, 2.5, +1, 1.5)
_OXYGEN = Vital("oxygen saturation", "points", "oxygen", 50, 105, 0.5, 1.2, 2.5, -1)
_CELSIUS = Vital("temperature", "°C", "temperature", 15, 45, 0.4, 0.5, 0.6, +1)
_GLUCOSE = Vital("glucose", "mg/dL", "glucose", 30, 700, 9, 15, 60, +1)


def _converted(vital: Vital, unit: str, factor: float, offset: float = 0) -> Vital:
    return vital._replace(
        unit=unit,
        low=vital.low * factor + offset,
        high=vital.high * factor + offset,
        day_sd=vital.day_sd * factor,
        min_effect=vital.min_effect * factor,
        acute_effect=vital.acute_effect * factor,
    )


VITALS = {
    "heart_rate": _HEART,
    "resting_heart_rate": _RESTING,
    "variability": _VARIABILITY,
    "breathing": _BREATHING,
    "oxygen": _OXYGEN,
    "oxygen_fraction": _converted(_OXYGEN, "", 0.01),
    "celsius": _CELSIUS,
    "fahrenheit": _converted(_CELSIUS, "°F", 1.8, 32),
    "glucose": _GLUCOSE,
    "glucose_molar": _converted(_GLUCOSE, "mmol/L", 1 / 18),
    "systolic": Vital("systolic pressure", "mmHg", "pressure", 50, 280, 7, 10, 25, +1),
    "diastolic": Vital("diastolic pressure", "mmHg", "pressure", 25, 180, 5, 7, 15, +1),
}

_SPELLINGS = {
    r"hr|heartrate|pulse(rate)?|bpm": ("heart_rate",),
    r"rhr|(rest(ing)?|sleep(ing)?)(hr|heartrate|pulse)|(hr|heartrate)rest(ing)?": (
        "resting_heart_rate",
    ),
    r"(hrv|heartratevariability)?(rmssd|sdnn)|hrv|heartratevariability": ("variability",),
    r"rr|(resp(iration|iratory)?|breath(ing|s)?)(rate)?": ("breathing",),
    r"s[pa]?o2|(oxygen|o2)(sat(uration)?)?": ("oxygen", "oxygen_fraction"),
    r"temp(erature)?": ("celsius", "fahrenheit"),
    r"glucose|cgm|[se]gv|bg": ("glucose", "glucose_molar"),
    r"sbp|(bp)?sys(tolic)?(bp|pressure)?": ("systolic",),
    r"dbp|(bp)?dia(stolic)?(bp|pressure)?": ("diastolic",),
}
# Words that say where, when or in what units a vital was taken, and leave it the same vital.
_QUALIFIER = re.compile(
    r"mean|avg|average|median|value|level|daily|night(ly)?|skin|body|core|wrist|blood|ppg|ecg"
    r"|bpm|ms|pct|percent|c|f|deg[cf]?|celsius|fahrenheit|mg|dl|mgdl|mmol|l|mmhg|per|min"
)


def recognise(name: str, typical: float) -> str | None:
    """The key in `VITALS` that fits both a feature's name and a typical reading of it."""
    return next((k for k in suggested_by(name) if VITALS[k].low <= typical <= VITALS[k].high), None)


@lru_cache(4_096)
def suggested_by(name: str) -> tuple[str, ...]:
    words = re.findall(r"[a-z0-9]+", re.sub(r"(?<=[a-z]{2})(?=[A-Z][a-z])", " ", name).lower())
    stem = "".join([word for word in words if not _QUALIFIER.fullmatch(word)] or words)
    return next((keys for spelling, keys in _SPELLINGS.items() if re.fullmatch(spelling, stem)), ())
