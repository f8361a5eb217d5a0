"""The table of features, as the terminal and the report both show it."""

import math
from collections.abc import Callable

from driftward.comparison.result import FeatureResult


def _figure(value: float, spec: str) -> str:
    return "–" if math.isnan(value) else format(value, spec)


def _missing(feature: FeatureResult) -> str:
    shares = feature.missing_reference, feature.missing_current
    return " → ".join(_figure(share, ".0%") for share in shares)


COLUMNS: dict[str, Callable[[FeatureResult], str]] = {
    "Feature": lambda feature: feature.name,
    "Verdict": lambda feature: feature.status.replace("_", " "),
    "KS": lambda feature: _figure(feature.ks, ".3f"),
    "p": lambda feature: _figure(feature.p_value, ".2g") if feature.p_value else "<1e-300",
    "PSI": lambda feature: _figure(feature.psi, ".3f"),
    "Missing": _missing,
}
