"""A model version's golden set: its reference file, prepared once for every worker to use."""

import hashlib
from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import NamedTuple

import msgspec
import numpy as np

from driftward.arrays import Floats, Texts
from driftward.config.scan import UNVERSIONED, ScanSettings
from driftward.errors import InputError
from driftward.events.reference import Reference
from driftward.monitors.clinic.validation import Validation, validate
from driftward.monitors.governance.performance import Outcomes, Performance, measure, referrals
from driftward.monitors.scan.reference import (
    EMBEDDING,
    SCORE,
    DriftReference,
    build_reference,
    column_of,
)
from driftward.monitors.scan.units import units_of
from driftward.monitors.scan.versions import versions_of


class Golden(msgspec.Struct, eq=False):
    digest: str
    cutoff: float | None  # as configured
    drift: DriftReference
    validation: Validation | None  # None without scores and labels
    scores: Floats
    labels: Floats
    subjects: Texts  # numbered, so that no id is stored
    version: int = 1  # the store numbers it


class Model(NamedTuple):
    golden: Golden | None = None
    cutoff: float | None = None

    @property
    def digest(self) -> str:
        return self.golden.digest if self.golden else ""


def models_of(settings: ScanSettings, goldens: Mapping[str, Golden]) -> dict[str, Model]:
    """By version. The first is the one for scans that name none."""
    models = {version: Model(None, model.cutoff) for version, model in settings.all_models.items()}
    if named_in_file := [version for version in goldens if version not in models]:
        models.pop(UNVERSIONED, None)
        models = dict.fromkeys(named_in_file, Model()) | models
    return models | {version: Model(golden, golden.cutoff) for version, golden in goldens.items()}


def prepare_goldens(settings: ScanSettings, read: Callable[[str], Reference]) -> dict[str, Golden]:
    """The golden set of each model version that has a reference file."""
    goldens: dict[str, Golden] = {}
    for version, model in settings.all_models.items():
        if model.reference:
            try:
                goldens |= prepare_versions(version, read(model.reference), settings)
            except InputError as error:
                named = model.reference in str(error)
                raise error if named else InputError(f"{model.reference}: {error}") from None
    return goldens


def prepare_versions(version: str, file: Reference, settings: ScanSettings) -> dict[str, Golden]:
    """A file that is configured for no version may name one or more in a column."""
    named, cutoff = versions_of(file.rows), settings.all_models[version].cutoff
    if version != UNVERSIONED or not named:
        named = {version: named.get(version, np.arange(len(file.rows)))}
    return {
        name: prepare_golden(Reference(file.rows[own], file.labels[own]), cutoff, settings)
        for name, own in named.items()
    }


def prepare_golden(reference: Reference, cutoff: float | None, settings: ScanSettings) -> Golden:
    rows, watch = reference.rows, settings.drift
    drift = build_reference(rows, settings.covariates, watch.reference_size)
    drift.sample_subjects = None
    if drift.units < watch.least_window:
        raise InputError(
            f"A reference needs {watch.least_window} scans of different subjects, "
            f"but this one has {drift.units}."
        )
    if not drift.presence.any():
        raise InputError("A reference needs a score, a feature or an embedding.")
    scores = column_of(rows, SCORE)
    if cutoff is not None and cutoff > (highest := np.fmax.reduce(scores)):
        raise InputError(
            f"A cut-off of {cutoff:g} refers none of the reference's scans, whose highest score is "
            f"{highest:g}. Give `cutoff` on the scale of the raw score."
        )
    subjects = units_of(rows).astype(object)
    validation = validate(scores, reference.labels, settings)
    digest = _digest(reference, drift.features, cutoff, settings)
    return Golden(digest, cutoff, drift, validation, scores, reference.labels, subjects)


def _digest(
    reference: Reference, features: tuple[str, ...], cutoff: float | None, settings: ScanSettings
) -> str:
    rows = reference.rows.aligned(features)
    shaping = settings.calibration, settings.assumed_catch_rate, settings.drift.reference_size
    digest = hashlib.sha256(msgspec.json.encode([features, cutoff, shaping]))
    scores, embeddings = column_of(rows, SCORE), column_of(rows, EMBEDDING)
    for column in rows.values, scores, embeddings, reference.labels, units_of(rows):
        digest.update(column.tobytes())
    return digest.hexdigest()


@lru_cache(256)
def performance_of(golden: Golden, cutoff: float) -> Performance:
    times, referred = np.zeros(len(golden.scores), np.int64), referrals(golden.scores, cutoff)
    return measure(Outcomes(times, golden.scores, referred, golden.labels, golden.subjects))
