"""Thresholds for the drift score, from how a reference differs from itself."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from driftward.arrays import Bools
from driftward.comparison.frames import Data
from driftward.comparison.joint import sample_units, seeded
from driftward.comparison.reference import Names, prepare
from driftward.comparison.result import Thresholds
from driftward.comparison.verdicts import DEFAULTS, checked_settings
from driftward.errors import InputError
from driftward.monitors.governance.score import rate_drift
from driftward.stats.contrast import FEWEST_VALUES, contrast
from driftward.stats.splitting import split_tables

Split = Literal["random", "temporal"]

MOST_SPLITS = 10_000
MOST_UNITS = 20_000
_FEWEST_UNITS = 4 * FEWEST_VALUES
_PERCENTILES = (75, 95, 99)


@dataclass(frozen=True)
class Calibration:
    """`scores` has the drift score of each split. Pass `thresholds` to `compare`."""

    thresholds: Thresholds
    scores: list[float]
    split: Split
    seed: int
    alpha: float
    features: list[str]
    size: int
    notes: list[str]

    def to_toml(self, monitor: str = "scan") -> str:
        """A table to paste into the configuration, under that of `monitor`."""
        key = f'"{monitor}"' if "." in monitor else monitor
        flagged = sum(score >= self.thresholds.minor for score in self.scores)
        order = ", in the order of the rows" if self.split == "temporal" else ""
        lines = [
            f"# {len(self.scores)} {self.split} splits{order}, with seed {self.seed}.",
            f"# {len(self.features)} features, {self.size:,} units. The highest score was "
            f"{max(self.scores):.3f}; {flagged} of the splits would be minor or worse.",
            f"[monitors.{key}.governance]",
            f"alpha = {self.alpha}",
            *(f"{level} = {score}" for level, score in self.thresholds._asdict().items()),
        ]
        return "\n".join(lines)


def calibrate(
    reference: Data,
    *,
    features: Names = (),
    ignore: Names = (),
    categorical: Names = (),
    subject: str | None = None,
    split: Split = "random",
    splits: int = 100,
    alpha: float = DEFAULTS.alpha,
    seed: int = 0,
) -> Calibration:
    """Score splits of the reference, and set each threshold just above a percentile of them.

    A random split halves the units. A temporal one cuts them in their order, somewhere in the
    middle half, and so allows for the slow change that the reference itself has.
    """
    if split not in ("random", "temporal"):
        raise InputError(f"Unknown split {split!r}. Choose random or temporal.")
    if not 1 <= splits <= MOST_SPLITS:
        raise InputError(f"The number of splits must be from 1 to {MOST_SPLITS:,}.")
    prepared = prepare(
        reference, features=features, ignore=ignore, categorical=categorical, subject=subject
    )
    settings, names, rng = checked_settings(alpha), prepared.features, seeded(seed)
    cells = sample_units(prepared.units.cells, MOST_UNITS, rng)
    most, size = np.isfinite(cells).sum(axis=1).max(), cells.shape[1]
    if most < _FEWEST_UNITS:
        raise InputError(
            f"Calibration needs {_FEWEST_UNITS} values of a feature; the most is {most}."
        )
    pairs = split_tables(cells, (_one_side(split, size, rng) for _ in range(splits)))
    counts = [len(rate_drift(names, contrast(*pair), settings).drifted) for pair in pairs]
    thresholds, scores = _above(counts, len(names)), [count / len(names) for count in counts]
    return Calibration(
        thresholds, scores, split, seed, settings.alpha, list(names), size, list(prepared.notes)
    )


def _one_side(split: Split, size: int, rng: np.random.Generator) -> Bools:
    if split == "random":
        return rng.permutation(size) < size // 2
    return np.arange(size) < rng.integers(size // 4, 3 * size // 4 + 1)


def _above(counts: list[int], features: int) -> Thresholds:
    """Each level takes more drifted features than its percentile, and than the level below.

    A threshold lies half-way between two possible scores, where rounding cannot move it past one.
    """
    usual = np.percentile(counts, _PERCENTILES, method="higher").tolist()
    if usual[0] == features:
        raise InputError(
            "Every feature of the reference differs from itself in a quarter of the splits or "
            "more, so no threshold lies above them. Choose a steadier period as the reference."
        )
    needed, scores = 0, []
    for count in usual:
        needed = max(needed, count) + 1
        scores.append(min(round((needed - 0.5) / features, 6), 1.0))
    return Thresholds(scores[0], scores[1], max(scores[2], DEFAULTS.major))
