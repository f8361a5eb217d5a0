"""The drift score: the share of the monitored features that differ from the reference."""

from collections.abc import Sequence
from itertools import compress
from typing import NamedTuple

from driftward.arrays import Floats
from driftward.config.governance import Governance
from driftward.records.alarms import Severity
from driftward.records.governance import Level
from driftward.stats.contrast import Contrast

_SEVERITIES: dict[Level, Severity] = {"minor": "info", "moderate": "warning", "major": "critical"}


class DriftRating(NamedTuple):
    """`score` and `level` count the `drifted` features, as published.

    `alarm_level` counts only those that also `moved` by the minimum effect, since in a large
    window any difference at all is significant.
    """

    score: float
    level: Level
    alarm_level: Level
    features: int
    tested: int
    drifted: tuple[str, ...]
    moved: tuple[str, ...]
    p_value: Floats

    @property
    def severity(self) -> Severity | None:
        return _SEVERITIES.get(self.alarm_level)


def rate_drift(
    names: Sequence[str], contrast: Contrast, settings: Governance, least_psi: float = 0.0
) -> DriftRating:
    """Test each feature at alpha / K. One with too few values is not tested, but counts in K."""
    features = max(len(names), 1)
    level, enough = settings.alpha / features, contrast.enough
    p_value = contrast.p_value_against(level)
    differs = enough & (p_value < level) & (contrast.psi >= least_psi)
    drifted = tuple(compress(names, differs))
    moved = tuple(compress(names, differs & (contrast.effect >= settings.min_effect)))
    tested = int(enough.sum())
    return DriftRating(
        score=len(drifted) / features,
        level=level_of(len(drifted) / features, tested / features, settings),
        alarm_level=level_of(len(moved) / features, tested / features, settings),
        features=len(names),
        tested=tested,
        drifted=drifted,
        moved=moved,
        p_value=p_value,
    )


def level_of(score: float, share_tested: float, settings: Governance) -> Level:
    """With so few features tested that no score could be drift, the level is unknown."""
    if score >= settings.major:
        return "major"
    if score >= settings.moderate:
        return "moderate"
    if score >= settings.minor:
        return "minor"
    return "none" if share_tested >= settings.minor else "unknown"
