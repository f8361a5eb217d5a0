"""A decision as a record that can be checked later."""

import hashlib
import math
from datetime import date, datetime
from typing import Any, NamedTuple

import msgspec

from driftward.config.governance import Governance
from driftward.monitors.governance.performance import METRICS, Performance
from driftward.monitors.governance.rules import OUTCOMES, decide
from driftward.monitors.governance.score import DriftRating
from driftward.records.governance import Decision


class Baseline(NamedTuple):
    """What a model is held to. `performance` is None if the reference has no labels."""

    reference_hash: str
    cutoff: float | None
    performance: Performance | None


class Occasion(NamedTuple):
    """What a decision is about: a site's week, or a candidate's file."""

    monitor: str
    time: datetime
    model_version: str | None
    source_id: str | None = None
    week: date | None = None
    partial: bool = False
    labels_from: datetime | None = None
    candidate_hash: str | None = None
    candidate_cutoff: float | None = None


def digest(content: object) -> str:
    """SHA-256 of the content as compact JSON with sorted keys."""
    return hashlib.sha256(msgspec.json.encode(content, order="sorted")).hexdigest()


def exported(decision: Decision) -> dict[str, Any]:
    """The audit record: every field, and the digest of them, which shows any later change."""
    fields = msgspec.json.decode(msgspec.json.encode(decision), type=dict[str, Any])
    return fields | {"record_hash": digest(fields)}


def record_decision(
    occasion: Occasion,
    performance: Performance,
    rating: DriftRating | None,
    baseline: Baseline,
    settings: Governance,
    *,
    is_fair: bool = True,
) -> Decision:
    """A site has one decision for each week. A candidate has one for each time it is put up."""
    is_candidate = occasion.source_id is None
    level = rating.level if rating else None
    verdict = decide(
        performance, baseline.performance, level, settings, same_cases=is_candidate, is_fair=is_fair
    )
    identity = occasion if is_candidate else (occasion.monitor, occasion.source_id, occasion.week)
    thresholds = msgspec.structs.asdict(settings)
    figures: dict[str, Any] = {
        metric + end: figure
        for metric in METRICS
        for end, figure in zip(
            ("", "_low", "_high"), performance.estimate(metric, settings.confidence), strict=True
        )
    }
    return Decision(
        decision_id=digest(identity)[:16],
        **occasion._asdict(),
        decision=OUTCOMES[verdict.rule],
        rule=verdict.rule,
        reason=verdict.reason,
        positives=performance.positives,
        negatives=performance.negatives,
        **figures,
        drift_score=rating.score if rating else None,
        drift_level=level,
        cutoff=baseline.cutoff,
        reference_metrics=_known_figures(baseline.performance),
        thresholds=thresholds,
        config_hash=digest({"cutoff": baseline.cutoff, "thresholds": thresholds}),
        reference_hash=baseline.reference_hash,
    )


def _known_figures(performance: Performance | None) -> dict[str, float]:
    figures = performance._asdict() if performance else {}
    return {name: figure for name, figure in figures.items() if not math.isnan(figure)}
