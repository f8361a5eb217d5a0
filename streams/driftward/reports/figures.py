"""An alarm's evidence as figures under plain names."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

from driftward.reports.incident import Figure

_MOST_FEATURES = 12

# In the order shown. Any other key follows, under its own name.
_LABELS = {
    "baseline": "Baseline",
    "level": "Level",
    "size": "Change",
    "sizes": "Change in",
    "pace": "Pace",
    "z": "Strength of the change (z)",
    "threshold": "Strength needed to alarm (z)",
    "cutoff expected": "Expected cut-off",
    "cutoff reached": "Furthest score whose referral changed",
    "cutoff turned": "Scans whose referral changed",
    "cutoff due": "Referrals that were due",
    "belief": "Catch rate, as best known",
    "standard": "Lowest acceptable catch rate",
    "p_below": "Chance that the catch rate is under it",
    "graded_cases": "Cases graded lately",
    "graded_caught": "Those of them that were caught",
    "sensitivity": "Sensitivity on graded cases",
    "interval": "Its interval",
    "positives": "Positive labels",
    "reference": "Sensitivity on the reference",
    "floor": "Lowest acceptable sensitivity",
    "scans": "Scans compared",
    "auc": "Classifier AUC (0.5 is alike)",
    "trust": "Trust in a label-free estimate",
    "moved": "Distance from the reference of",
    "moved mean_score": "Mean score, before and since",
    "moved flag_rate": "Share flagged, before and since",
    "drift_score": "Share of features that differ",
    "harm": "Expected harm",
    "review_cost": "Cost of a review",
    "devices": "Devices affected",
    "cohort_devices": "Devices in all",
    "rate": "Share affected",
    "rest_devices": "Other devices",
    "rest_rate": "Share of those affected",
    "silent": "Sources that are silent",
    "labels": "Labelled events",
    "expected": "Positives that the scores expected",
    "brier": "Brier score",
    "reference_brier": "Brier score before",
    "calibration_error": "Calibration error",
    "reference_calibration_error": "Calibration error before",
    "p_value": "p-value",
    "psi": "PSI of the raw readings",
    "ks": "KS distance of the raw readings",
}
_SHARES = {"belief", "standard", "p_below", "sensitivity", "interval", "reference", "floor"}
_SHARES |= {"rate", "rest_rate", "trust", "drift_score", "missing_share", "reference_missing_share"}
_IN_UNITS = {"baseline", "level", "size"}
_SAID_ELSEWHERE = {"feature", "onset", "onset_hour", "unit", "route", "response", "cutoff raised"}
_SAID_ELSEWHERE |= {"agreeing", "features", "follows", "moved_inputs", "cohort", "alternatives"}
_SAID_ELSEWHERE |= {"alarm_ids", "reliability", "rules", "low", "high", "week"}


def number(value: float | None) -> str:
    """Three significant digits, and whole numbers from 100 up.

    >>> [number(each) for each in (0.012345, 62.49, 125000.4, None)]
    ['0.0123', '62.5', '125,000', '–']
    """
    if value is None:
        return "–"
    return f"{value:,.0f}" if 100 <= abs(value) < 1e15 else f"{value:.3g}"


def stated(evidence: dict[str, Any]) -> list[Figure]:
    place = {key: at for at, key in enumerate(_LABELS)}
    unit = evidence.get("unit") if "statistic" not in evidence else None
    ordered = sorted(_flattened(evidence), key=lambda item: place.get(item[0], len(place)))
    return [_figure(key, name, value, unit) for key, name, value in ordered]


def _flattened(evidence: dict[str, Any]) -> Iterator[tuple[str, str, Any]]:
    """Each value with its key and, where a key holds a value for each feature, that name."""
    for key, value in evidence.items():
        parts = value.items() if isinstance(value, dict) else [("", value)]
        for name, each in islice(parts, _MOST_FEATURES):
            known = f"{key} {name}"
            own = (known, "") if known in _LABELS or known in _SAID_ELSEWHERE else (key, name)
            if own[0] not in _SAID_ELSEWHERE and each not in (None, []):
                yield *own, each


def _figure(key: str, name: str, value: Any, unit: str | None) -> Figure:
    label = f"{_LABELS.get(key, key.replace('_', ' ').capitalize())} {name}".strip()
    values = value if isinstance(value, list) else [value]
    if not all(type(each) in (int, float) for each in values):
        label = "Drift level" if key == "level" else label  # A wearable's level is a number.
        return Figure(label, ", ".join(map(str, values)), is_measure=False)
    text = " to ".join(f"{each:.0%}" if key in _SHARES else number(each) for each in values)
    return Figure(label, f"{text} {unit}" if unit and key in _IN_UNITS else text)
