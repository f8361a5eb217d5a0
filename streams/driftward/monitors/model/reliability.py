"""Scores against labels, summed in bins: the reliability curve and the figures made from it."""

from collections.abc import Sequence
from typing import NamedTuple

import msgspec
import numpy as np
from scipy.special import expit, log_expit, logit

from driftward.arrays import Floats, Ints
from driftward.records.drift import Status
from driftward.records.model import WeeklyCalibration
from driftward.times import to_date

# The ten usual bins, with the first split up, since a rare event's scores nearly all fall there.
_EDGES = np.array([0, 0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1])
_DECILES = [0, *range(4, 13)]
_TINY = 1e-4
_RIDGE = 0.05  # keeps a curve finite where the labels separate perfectly

CALIBRATED = np.array([0.0, 1.0])  # a curve: the intercept and slope of true on stated log odds


class Tally(msgspec.Struct, array_like=True, eq=False):
    """The labels that became known in one week."""

    monday: int
    bins: Floats  # three rows, with a column for each bin: labels, positives, the sum of scores
    squared_error: float
    dispersion: float = 1.0  # how many times more the labels vary than independent ones would
    status: Status = "too_few"

    @property
    def labels(self) -> int:
        return int(self.bins[0].sum())

    @property
    def positives(self) -> int:
        return int(self.bins[1].sum())

    @property
    def expected(self) -> float:
        return float(self.bins[2].sum())

    @property
    def brier(self) -> float:
        return self.squared_error / self.labels

    @property
    def calibration_error(self) -> float:
        _, positives, expected = np.add.reduceat(self.bins, _DECILES, axis=1)
        return float(np.abs(positives - expected).sum() / self.labels)

    def has_labels_of(self, other: "Tally") -> bool:
        return np.array_equal(self.bins, other.bins)

    def reliability(self) -> list[dict[str, float]]:
        columns = _EDGES[:-1].tolist(), _EDGES[1:].tolist(), *self.bins.tolist()
        return [
            {"low": low, "high": high, "labels": int(n), "score": scores / n, "observed": found / n}
            for low, high, n, found, scores in zip(*columns, strict=True)
            if n
        ]

    def record(self, monitor: str, source_id: str) -> WeeklyCalibration:
        figures = self.labels, self.positives, self.expected, self.brier, self.calibration_error
        week = to_date(self.monday)
        return WeeklyCalibration(
            week, monitor, source_id, *figures, self.reliability(), self.status
        )


def tally(monday: int, scores: Floats, labels: Floats, clusters: Ints) -> Tally | None:
    """Labels of one cluster, a day or a device, may go together. None if no score is a chance."""
    usable = (scores >= 0) & (scores <= 1)
    if not usable.any():
        return None
    scores, labels, clusters = scores[usable], labels[usable], clusters[usable]
    place = _EDGES[1:-1].searchsorted(scores, "right")
    bins = np.array([np.bincount(place, w, len(_EDGES) - 1) for w in (None, labels, scores)], float)
    found = Tally(monday, bins, float(np.square(scores - labels).sum()))
    cluster_of = np.unique(clusters, return_inverse=True)[1]
    if others := int(cluster_of.max()):
        chance = expit(_design(bins[2, place] / bins[0, place]) @ Points.of(found).fit())
        scatter = np.square(np.bincount(cluster_of, labels - chance)).sum()
        found.dispersion = float(scatter / (chance @ (1 - chance)) * (others + 1) / others)
    return found


def pool(weeks: Sequence[Tally]) -> Tally:
    return Tally(
        weeks[0].monday,
        np.sum([week.bins for week in weeks], axis=0),
        sum(week.squared_error for week in weeks),
        float(np.average([w.dispersion for w in weeks], weights=[w.labels for w in weeks])),
    )


class Points(NamedTuple):
    """The bins that have labels, to which a logistic curve is fitted."""

    labels: Floats
    positives: Floats
    scores: Floats
    design: Floats

    @classmethod
    def of(cls, *tallies: Tally) -> "Points":
        bins = np.hstack([each.bins for each in tallies])
        labels, positives, sums = bins[:, bins[0] > 0]
        return cls(labels, positives, sums / labels, _design(sums / labels))

    def chances(self, curve: Floats) -> Floats:
        chances: Floats = expit(self.design @ curve)
        return chances

    def log_likelihood(self, curve: Floats) -> float:
        log_odds, negatives = self.design @ curve, self.labels - self.positives
        return float(self.positives @ log_expit(log_odds) + negatives @ log_expit(-log_odds))

    def fit(self) -> Floats:
        """Newton's method, from a flat curve, where the likelihood is never too flat to start."""
        curve = np.zeros(2)
        for _ in range(50):
            chances = self.chances(curve)
            slope = (self.positives - self.labels * chances) @ self.design
            bend = (self.design.T * (self.labels * chances * (1 - chances))) @ self.design
            step = np.linalg.solve(bend + _RIDGE * np.eye(2), slope - _RIDGE * (curve - CALIBRATED))
            curve += step
            if np.abs(step).max() < 1e-4:
                break
        return curve

    def distance(self, one: Floats, other: Floats) -> float:
        """The root mean square gap between two curves, in log odds, where it can be known."""
        chances = (self.chances(one) + self.chances(other)) / 2
        weights = self.labels * np.maximum(chances * (1 - chances), _TINY)
        return float(np.sqrt(np.average(np.square(self.design @ (one - other)), weights=weights)))


def _design(scores: Floats) -> Floats:
    return np.column_stack((np.ones(len(scores)), logit(scores.clip(_TINY, 1 - _TINY))))
