"""Has a window of scans drifted? Three checks look, since each is blind to something.

The classifier sees the embedding, and small shifts that many columns share. The drift score sees
shifts of any shape, if enough features have them. The third sees a large shift in one column.
"""

import math
from collections.abc import Collection
from itertools import compress
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from driftward.arrays import Ints
from driftward.config.clinic import DriftWatch
from driftward.config.scan import ScanSettings
from driftward.events.rows import Rows
from driftward.monitors.clinic.decision import trust_in
from driftward.monitors.governance.score import DriftRating, rate_drift
from driftward.monitors.scan.reference import (
    EMBEDDING,
    SCORE,
    DriftReference,
    classifier_inputs,
    outputs_of,
    presence_in,
)
from driftward.monitors.scan.units import one_row_each, units_of
from driftward.records.alarms import Severity
from driftward.stats.classifier import auc_p_value, classifier_auc
from driftward.stats.contrast import Contrast, contrast
from driftward.stats.subjects import per_unit
from driftward.stats.tables import tabulate

_FAMILIES = 3  # of tests that share the chance of a false alarm: features, outputs, classifier
_SUSPECT_ALPHA = 0.05
_LOST_SHARE = 0.25  # of all rows; so large a fall in presence is a finding


class DriftCheck(NamedTuple):
    """`trust` is None when the window is too thin, or too empty, for its AUC to mean anything."""

    units: int
    auc: float | None
    trust: float | None
    separable: bool
    rating: DriftRating | None  # None without features
    rated_severity: Severity | None  # the rating's, if some feature puts it beyond chance
    moved: dict[str, float]  # the distance of each column that is named in a finding
    suspects: frozenset[str]  # columns that are far off, though chance might still explain it
    tested: tuple[str, ...]
    lost: tuple[str, ...]  # columns that have gone missing
    is_whole: bool  # none has; a thin window may show neither
    present: tuple[str, ...]

    @property
    def drifted(self) -> bool:
        return self.separable or bool(self.moved)


class _Columns(NamedTuple):
    """A window with a row for each unit, and how each column differs from the reference's."""

    sample: Rows
    by_feature: Contrast
    by_output: Contrast

    def beyond_chance(self, alpha: float, least_distance: float) -> dict[str, float]:
        distances: dict[str, float] = {}
        families = (self.sample.names, self.by_feature), ((SCORE, EMBEDDING), self.by_output)
        for names, found in families:
            significant = found.enough & (found.p_value * len(names) < alpha)
            chosen = significant & (found.effect >= least_distance)
            distances.update(compress(zip(names, found.effect.tolist(), strict=True), chosen))
        return distances


def check_drift(
    reference: DriftReference,
    window: Rows,
    sent: Collection[str],
    settings: ScanSettings,
    *,
    interim: bool,
    priced: bool,
) -> DriftCheck:
    """An `interim` look is one of many, so it needs stronger evidence than the week's verdict.

    `sent` names the columns of earlier weeks: one that the clinic has never sent is not missed,
    unless that leaves nothing to compare. Where harm is `priced`, a partial loss of trust is
    weighed there. Elsewhere it counts as drift.
    """
    watch, least_trust = settings.drift, settings.safety.least_trust
    alpha = (watch.look_alpha if interim else watch.weekly_alpha) / _FAMILIES
    governance = replace(settings.governance, alpha=alpha) if interim else settings.governance
    window = window.aligned(reference.features)
    presence = presence_in(window, reference.embedding_width)
    present = tuple(compress(reference.columns, presence > 0))
    expected = sent or (() if present else reference.columns)
    fall = (reference.presence - presence) * [name in expected for name in reference.columns]

    columns = _contrast_columns(reference, window)
    sample, by_feature = columns.sample, columns.by_feature
    moved = columns.beyond_chance(alpha, watch.lone_effect)

    has_features = not {*sent, *present}.isdisjoint(reference.features)
    rating = rate_drift(reference.features, by_feature, governance) if has_features else None
    certain = columns.beyond_chance(alpha, 0)
    severity = rating.severity if rating and certain.keys() & rating.moved else None
    if rating and severity:
        effects = dict(zip(reference.features, by_feature.effect.tolist(), strict=True))
        moved |= {name: effects[name] for name in rating.moved}

    auc, p_value = _classify(reference, sample, watch)
    trust = 0.0 if auc is None else trust_in(auc, watch)
    separable = p_value < alpha and trust < (least_trust if priced else 1)
    least_loss = max(_LOST_SHARE, _chance_fall(reference, len(sample), alpha))
    return DriftCheck(
        units=len(sample),
        auc=auc,
        trust=trust if auc is not None and (separable or trust >= least_trust) else None,
        separable=separable,
        rating=rating,
        rated_severity=severity,
        moved=_furthest_first(moved),
        suspects=frozenset(columns.beyond_chance(_SUSPECT_ALPHA, watch.lone_effect)),
        tested=tuple(compress(reference.columns, [*by_feature.enough, *columns.by_output.enough])),
        lost=tuple(compress(reference.columns, fall >= least_loss)),
        is_whole=bool(fall.max() < _LOST_SHARE / 2),
        present=present,
    )


def try_suspects(
    check: DriftCheck, reference: DriftReference, latest: Rows, watch: DriftWatch
) -> DriftCheck:
    """A lasting shift may be too small for any one week to prove, but not for several together.

    Only the week's own suspects are tried, so a drift that has passed does not linger.
    """
    columns = _contrast_columns(reference, latest.aligned(reference.features))
    proven = columns.beyond_chance(watch.weekly_alpha / _FAMILIES, watch.lone_effect)
    moved = {name: distance for name, distance in proven.items() if name in check.suspects}
    if not moved:
        return check
    return check._replace(units=len(columns.sample), moved=_furthest_first(moved))


def _contrast_columns(reference: DriftReference, window: Rows) -> _Columns:
    sample, by_feature = _reduce(reference, window, units_of(window))
    outputs = tabulate(outputs_of(sample, reference.embedding_width))
    return _Columns(sample, by_feature, contrast(reference.output_tables, outputs))


def _furthest_first(distances: dict[str, float]) -> dict[str, float]:
    return dict(sorted(distances.items(), key=lambda item: -item[1]))


def _reduce(reference: DriftReference, window: Rows, units: Ints) -> tuple[Rows, Contrast]:
    """The window with a row for each unit, and how its features differ from the reference's.

    A reference with one row for each subject may hold single readings or their means. Against
    one, a window with repeats is read both ways, and has drifted only as far as the nearer.
    """
    readings = [one_row_each(window, units)]
    if len(readings[0]) < len(window) and not reference.has_repeats:
        readings.append(replace(readings[0], values=per_unit(window.values, units)))
    contrasted = [(r, contrast(reference.feature_tables, tabulate(r.values))) for r in readings]
    return min(contrasted, key=lambda pair: float(np.nansum(pair[1].effect)))


def _classify(
    reference: DriftReference, sample: Rows, watch: DriftWatch
) -> tuple[float | None, float]:
    """The classifier's AUC, if there is enough to run it on, and its p-value."""
    # Beyond a few times the reference's size, more rows add time and no power.
    sample = sample[:: 1 + len(sample) // (2 * watch.reference_size)]
    inputs = classifier_inputs(sample, reference.embedding_width)
    shared = np.isfinite(inputs).any(axis=0) & np.isfinite(reference.sample).any(axis=0)
    if min(len(sample), len(reference.sample)) < watch.least_window or not shared.any():
        return None, 1.0
    auc = classifier_auc(
        reference.sample[:, shared],
        inputs[:, shared],
        components=watch.components,
        inverse_penalty=watch.inverse_penalty,
        folds=watch.folds,
    )
    return auc, auc_p_value(auc, len(reference.sample), len(sample))


def _chance_fall(reference: DriftReference, units: int, alpha: float) -> float:
    """How far the presence of some column could fall by chance, by Hoeffding's bound."""
    return math.sqrt(
        math.log(len(reference.columns) / alpha) / 2 * (1 / units + 1 / reference.units)
    )
