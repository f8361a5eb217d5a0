"""Drift monitoring for medical AI and wearable fleets.

The names below load on first use, so that importing the package, and `--help`, stay instant.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from driftward.errors import DriftwardError, InputError

if TYPE_CHECKING:
    from driftward.comparison import (
        Calibration,
        Comparison,
        FeatureResult,
        PreparedReference,
        calibrate,
        compare,
        prepare,
        psi,
    )

__all__ = [
    "Calibration",
    "Comparison",
    "DriftwardError",
    "FeatureResult",
    "InputError",
    "PreparedReference",
    "calibrate",
    "compare",
    "prepare",
    "psi",
]


def __getattr__(name: str) -> object:
    if name == "__version__":
        return import_module("importlib.metadata").version(__name__)
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    value = globals()[name] = getattr(import_module("driftward.comparison"), name)
    return value


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
