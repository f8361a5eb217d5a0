"""`compare` and `psi`."""

import math
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import get_args

import msgspec

from driftward.comparison.frames import Data, as_array
from driftward.comparison.joint import JointName, joint_test
from driftward.comparison.reference import Names, prepare
from driftward.comparison.result import (
    Comparison,
    Distributions,
    FeatureResult,
    Status,
    TestName,
    Thresholds,
)
from driftward.comparison.units import contrast_units
from driftward.config.governance import Governance
from driftward.errors import InputError
from driftward.monitors.governance.score import DriftRating, rate_drift
from driftward.stats.contrast import FEWEST_VALUES, Contrast
from driftward.stats.tables import Tables

PSI_LEVEL = 0.2
DEFAULTS = Governance()
_TESTS = get_args(TestName)
_JOINT_TESTS: tuple[JointName, ...] = get_args(JointName)


def compare(
    reference: Data,
    current: Data,
    *,
    features: Names = (),
    ignore: Names = (),
    categorical: Names = (),
    subject: str | None = None,
    test: TestName = "ks",
    alpha: float = DEFAULTS.alpha,
    thresholds: Sequence[float] = (DEFAULTS.minor, DEFAULTS.moderate, DEFAULTS.major),
    seed: int = 0,
) -> Comparison:
    """Test each feature of `current` against `reference`, at `alpha` shared out among them.

    Either table is a 2-D array, a mapping of columns or a data frame. `reference` may also come
    from `prepare`, which describes the choice of columns. With `test="psi"` a feature must reach
    a PSI of 0.2 as well. `"mmd"` and `"classifier"` add a test of all features at once, which
    makes the level at least minor if it finds a difference.

    >>> result = compare({"pulse": range(60, 80)}, {"pulse": range(75, 95)})
    >>> result.level, result["pulse"].ks
    ('major', 0.75)
    """
    if test not in _TESTS:
        raise InputError(f"Unknown test {test!r}. Choose from: {', '.join(_TESTS)}.")
    settings = checked_settings(alpha, *thresholds)
    prepared = prepare(
        reference, features=features, ignore=ignore, categorical=categorical, subject=subject
    )
    columns, texts = prepared.match(current), dict(prepared.texts)
    before, after = prepared.units, prepared.units_in(columns, texts)
    if test not in _JOINT_TESTS and prepared.subject is None:
        before = before if prepared is reference else before.for_one_use()
        after = after.for_one_use()
    before, after, found = contrast_units(before, after)
    rating = rate_drift(prepared.features, found, settings, PSI_LEVEL if test == "psi" else 0.0)
    joint = None
    if test in _JOINT_TESTS and found.enough.any():
        joint = joint_test(test, before.cells, after.cells, found, settings.alpha, seed)
    lifted = joint and joint.drifted and rating.level in ("none", "unknown")
    sides = Distributions(before.tables, after.tables, texts)
    new_features, new_others = prepared.new_in(columns)
    return Comparison(
        drift_score=rating.score,
        level="minor" if lifted else rating.level,
        features=list(_feature_results(prepared.features, sides, found, rating, settings)),
        test=test,
        joint=joint,
        alpha=settings.alpha,
        thresholds=Thresholds(settings.minor, settings.moderate, settings.major),
        subject=prepared.subject,
        reference_size=before.size,
        current_size=after.size,
        only_in_reference=[name for name in prepared.features if name not in columns],
        only_in_current=new_features,
        left_out=prepared.left_out | new_others,
        notes=list(prepared.notes),
        distributions=sides,
    )


def psi(reference: Data, current: Data) -> float:
    """The population stability index of one feature, of numbers or categories. NaN without data.

    >>> psi([98] * 50, [98] * 50)
    0.0
    """
    pair = [as_array(side, "A sample") for side in (reference, current)]
    if any(side.ndim != 1 for side in pair):
        raise InputError("`psi` takes one feature: two flat sequences. For tables, use `compare`.")
    return compare(*pair).features[0].psi


@lru_cache
def checked_settings(alpha: float, *thresholds: float) -> Governance:
    if len(thresholds) not in (0, len(Thresholds._fields)):
        raise InputError("`thresholds` takes three scores: minor, moderate and major.")
    given = dict(
        zip(("alpha", *Thresholds._fields), map(float, (alpha, *thresholds)), strict=False)
    )
    try:
        return msgspec.convert(given, Governance)
    except msgspec.ValidationError as error:
        raise InputError(f"Bad threshold: {error}.") from None


def _feature_results(
    names: Sequence[str],
    sides: Distributions,
    found: Contrast,
    rating: DriftRating,
    settings: Governance,
) -> Iterator[FeatureResult]:
    drifted, level = set(rating.drifted), settings.alpha / len(names)
    for f, name in enumerate(names):
        m, n = found.n_reference.item(f), found.n_current.item(f)
        before, after = _missing_share(sides.reference, f), _missing_share(sides.current, f)
        changed = found.missing_p.item(f) < level and abs(after - before) >= settings.min_effect
        yield FeatureResult(
            name=name,
            status=_status(min(m, n), name in drifted, changed),
            drifted=name in drifted,
            ks=found.ks.item(f),
            p_value=rating.p_value.item(f),
            psi=found.psi.item(f),
            effect=found.effect.item(f),
            categorical=found.categorical.item(f),
            unseen=found.unseen.item(f),
            n_reference=m,
            n_current=n,
            missing_reference=before,
            missing_current=after,
            missing_p=found.missing_p.item(f),
            missing_changed=changed,
        )


def _missing_share(tables: Tables, feature: int) -> float:
    missing, n = tables.missing.item(feature), tables.n.item(feature)
    return missing / (missing + n) if missing + n else math.nan


def _status(values: int, drifted: bool, missing_changed: bool) -> Status:
    if values < FEWEST_VALUES:
        return "too_few" if values else "no_data"
    if drifted:
        return "drifted"
    return "data_quality" if missing_changed else "stable"
