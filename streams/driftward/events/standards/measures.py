"""The features that both standards map to, each in one unit whatever unit it arrives in."""

from driftward.errors import InputError

# A unit, as UCUM or Open mHealth spells it: (factor, offset) to the feature's own unit.
Conversions = dict[str, tuple[float, float]]


def _scaled(factors: dict[str, float]) -> Conversions:
    return {unit: (factor, 0) for units, factor in factors.items() for unit in units.split("|")}


_RATE = _scaled(
    {
        "/min|1/min|bpm|beats/min|beats/minute|breaths/min|breaths/minute": 1,
        "/s|1/s|Hz": 60,
        "/h|1/h": 1 / 60,
    }
)
_TEMPERATURE = {
    **dict.fromkeys(("Cel", "C", "°C", "degC", "degrees C"), (1.0, 0.0)),
    **dict.fromkeys(("[degF]", "F", "°F", "degF", "degrees F"), (5 / 9, -160 / 9)),
    "K": (1.0, -273.15),
}
_PERCENT = _scaled({"%|percent": 1, "1": 100})
_PRESSURE = _scaled({"mm[Hg]|mmHg|mm Hg": 1, "kPa": 7.500_62})
_MG_PER_MMOL = 18.016
_MG_PER_DL = {"mg/dL|mg/dl": 1, "mmol/L|mmol/l": _MG_PER_MMOL, "g/L|g/l": 100}
_MASS = _scaled({"kg": 1, "g": 1e-3, "[lb_av]|lb|lbs": 0.453_592_37, "[oz_av]|oz": 0.028_349_523})
_METRES = {
    "m": 1,
    "cm": 0.01,
    "mm": 1e-3,
    "km": 1e3,
    "[in_i]|in": 0.0254,
    "[ft_i]|ft": 0.3048,
    "[yd_i]|yd": 0.9144,
    "[mi_i]|mi": 1609.344,
}
_CENTIMETRES = _scaled({unit: metres * 100 for unit, metres in _METRES.items()})
_MINUTES = _scaled({"min": 1, "s|sec": 1 / 60, "ms": 1 / 60_000, "h": 60, "d": 1440})

_UNITS: dict[str, Conversions] = {
    "heart_rate": _RATE,
    "resting_heart_rate": _RATE,
    "respiratory_rate": _RATE,
    "hrv_sdnn": _scaled({"ms": 1, "s": 1000}),
    "rr_interval": _scaled({"ms": 1, "s": 1000}),
    "spo2": _PERCENT,
    "body_temperature": _TEMPERATURE,
    "skin_temperature": _TEMPERATURE,
    "ambient_temperature": _TEMPERATURE,
    "systolic_blood_pressure": _PRESSURE,
    "diastolic_blood_pressure": _PRESSURE,
    "mean_blood_pressure": _PRESSURE,
    "glucose": _scaled(_MG_PER_DL),
    "glucose_molar": _scaled({unit: mg / _MG_PER_MMOL for unit, mg in _MG_PER_DL.items()}),
    "body_weight": _MASS,
    "body_height": _CENTIMETRES,
    "head_circumference": _CENTIMETRES,
    "bmi": _scaled({"kg/m2|kg/m^2": 1}),
    "body_fat": _PERCENT,
    "steps": _scaled({"|1|steps|count": 1}),
    "daily_steps": _scaled({"|1|steps|count|/d|/(24.h)|steps/day": 1}),
    "distance": _scaled(_METRES),
    "calories": _scaled({"kcal|Cal|[Cal]": 1, "kJ": 1 / 4.184}),
    "sleep_duration": _MINUTES,
}

_CODES = {
    "heart_rate": "8867-4 8889-8 8893-0",
    "resting_heart_rate": "40443-4",
    "respiratory_rate": "9279-1",
    "hrv_sdnn": "80404-7",
    "spo2": "2708-6 59408-5",
    "body_temperature": "8310-5 8331-1",
    "skin_temperature": "39106-0",
    "systolic_blood_pressure": "8480-6",
    "diastolic_blood_pressure": "8462-4",
    "mean_blood_pressure": "8478-0",
    "glucose": "2339-0 2345-7 41653-7 99504-3",
    "glucose_molar": "15074-8 14749-6 14743-9",
    "body_weight": "29463-7 3141-9",
    "body_height": "8302-2 8306-3",
    "head_circumference": "9843-4 8287-5",
    "bmi": "39156-5",
    "body_fat": "41982-0",
    "steps": "55423-8",
    "daily_steps": "41950-7",
    "calories": "41981-2",
    "sleep_duration": "93832-4",
}
LOINC = {code: feature for feature, codes in _CODES.items() for code in codes.split()}
FEATURES = tuple(_UNITS)


def measure(feature: str, value: float, unit: str) -> tuple[str, float]:
    """A reading's name and value. An unknown feature has its unit in its name, so none can mix."""
    if feature not in _UNITS:
        return (f"{feature} ({unit})" if unit not in ("", "1") else feature), value
    if unit not in _UNITS[feature]:
        raise InputError(f"{feature} cannot be converted from the unit {unit[:20]!r}")
    factor, offset = _UNITS[feature][unit]
    return feature, value if (factor, offset) == (1, 0) else round(value * factor + offset, 6)
