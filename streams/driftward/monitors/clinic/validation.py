"""What the validation set says of a model: how to read its scores, and how it does at a cut-off."""

from typing import NamedTuple

import msgspec
import numpy as np

from driftward.arrays import Bools, Floats
from driftward.config.scan import ScanSettings
from driftward.errors import InputError
from driftward.stats.calibration import (
    Calibration,
    cutoff_for,
    fit_calibration,
    fit_isotonic,
    fit_temperature,
)

FEWEST_OF_EACH_CLASS = 10
_FITS = {"auto": fit_calibration, "temperature": fit_temperature, "isotonic": fit_isotonic}


class OperatingPoint(NamedTuple):
    sensitivity: float
    specificity: float
    prevalence: float


class Validation(msgspec.Struct, eq=False):
    calibration: Calibration
    assumed_cutoff: float
    case_scores: Floats  # both ascending
    healthy_scores: Floats

    def at(self, cutoff: float) -> OperatingPoint:
        cases, healthy = len(self.case_scores), len(self.healthy_scores)
        return OperatingPoint(
            1 - int(self.case_scores.searchsorted(cutoff)) / cases,
            int(self.healthy_scores.searchsorted(cutoff)) / healthy,
            cases / (cases + healthy),
        )


def validate(scores: Floats, labels: Floats, settings: ScanSettings) -> Validation | None:
    """None unless enough rows of each class have both a score and a label."""
    usable = ~np.isnan(scores) & ~np.isnan(labels)
    scores = scores[usable]
    is_case: Bools = labels[usable] == 1
    if min(is_case.sum(), (~is_case).sum()) < FEWEST_OF_EACH_CLASS:
        return None
    if settings.calibration == "temperature" and (scores.min() < 0 or scores.max() > 1):
        raise InputError(
            'Temperature scaling needs scores from 0 to 1: set calibration = "isotonic".'
        )
    return Validation(
        _FITS[settings.calibration](scores, is_case),
        cutoff_for(scores, is_case, settings.assumed_catch_rate),
        np.sort(scores[is_case]),
        np.sort(scores[~is_case]),
    )
