"""Sensitivity, specificity and AUC from labelled cases."""

import math
from typing import Literal, NamedTuple, get_args

import msgspec
import numpy as np

from driftward.arrays import Bools, Floats, Ints, Texts
from driftward.stats.classifier import rank_auc
from driftward.stats.intervals import Estimate, auc_interval, wilson
from driftward.stats.subjects import per_subject

Metric = Literal["sensitivity", "specificity", "auc"]
METRICS: tuple[Metric, ...] = get_args(Metric)


class Outcomes(msgspec.Struct, eq=False):
    """Cases and their ground truth. `referred` and `label` are 0 or 1; any figure may be NaN."""

    time: Ints
    score: Floats
    referred: Floats
    label: Floats
    subject: Texts

    def __getitem__(self, chosen: Bools) -> "Outcomes":
        return Outcomes(*(column[chosen] for column in msgspec.structs.astuple(self)))


class Performance(NamedTuple):
    """The counts are of subjects. A metric that the cases do not give is NaN."""

    positives: int
    negatives: int
    sensitivity: float
    specificity: float
    auc: float
    scored_positives: int
    scored_negatives: int

    def estimate(self, metric: Metric, confidence: float) -> Estimate:
        if metric == "sensitivity":
            return wilson(self.sensitivity, self.positives, confidence)
        if metric == "specificity":
            return wilson(self.specificity, self.negatives, confidence)
        return auc_interval(self.auc, self.scored_positives, self.scored_negatives, confidence)

    def cases(self, metric: Metric) -> int:
        """How many subjects the metric rests on: for the AUC, those of the rarer class."""
        if metric == "auc":
            return min(self.scored_positives, self.scored_negatives)
        return self.positives if metric == "sensitivity" else self.negatives


def measure(cases: Outcomes) -> Performance:
    """A subject counts once in each class that it has cases of, with the mean of those cases."""
    caught, ill_scores = _class_of(cases[cases.label == 1])
    flagged, well_scores = _class_of(cases[cases.label == 0])
    scores = np.concatenate([ill_scores, well_scores])
    return Performance(
        positives=len(caught),
        negatives=len(flagged),
        sensitivity=float(caught.mean()) if len(caught) else math.nan,
        specificity=float((1 - flagged).mean()) if len(flagged) else math.nan,
        auc=rank_auc(scores, np.arange(len(scores)) < len(ill_scores)),
        scored_positives=len(ill_scores),
        scored_negatives=len(well_scores),
    )


def referrals(score: Floats, cutoff: float | Floats) -> Floats:
    return np.where(np.isnan(score) | np.isnan(cutoff), np.nan, score >= cutoff)


def stated_or_due(stated: Floats, score: Floats, cutoff: float | Floats | None) -> Floats:
    """A scan that does not say whether it was referred is taken to follow the cut-off."""
    if cutoff is None:
        return stated
    return np.where(np.isnan(stated), referrals(score, cutoff), stated)


def _class_of(cases: Outcomes) -> tuple[Floats, Floats]:
    referred, scores = per_subject(np.array([cases.referred, cases.score]), cases.subject)
    return referred[~np.isnan(referred)], scores[~np.isnan(scores)]
