"""Drift between two tables in memory, by the same statistics as the stream."""

from driftward.comparison.calibration import Calibration, calibrate
from driftward.comparison.reference import PreparedReference, prepare
from driftward.comparison.result import Comparison, FeatureResult
from driftward.comparison.verdicts import compare, psi

__all__ = [
    "Calibration",
    "Comparison",
    "FeatureResult",
    "PreparedReference",
    "calibrate",
    "compare",
    "prepare",
    "psi",
]
