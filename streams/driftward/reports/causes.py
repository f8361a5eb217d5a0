"""Likely causes, ranked by the evidence for them. They are leads to check, never findings."""

from collections.abc import Iterator
from typing import get_args

from driftward.reports import clinic_causes, fleet_causes, wearable_causes
from driftward.reports.dossier import Dossier
from driftward.reports.incident import Cause, Support


def rank_causes(dossier: Dossier) -> list[Cause]:
    """Of two with equal support, the more specific comes first."""
    return sorted(_causes(dossier), key=lambda cause: get_args(Support).index(cause.support))


def _causes(dossier: Dossier) -> Iterator[Cause]:
    if skew := dossier.evidence.get("grades"):
        yield clinic_causes.skewed_grading(**skew)
        return  # The alarm is about nothing else.
    yield from fleet_causes.causes(dossier)
    if dossier.kind == "scan":
        yield from clinic_causes.causes(dossier)
        yield from fleet_causes.shared_with_others(dossier)
    else:
        yield from wearable_causes.cohort_changes(dossier)
        yield from fleet_causes.shared_with_others(dossier)
        yield from wearable_causes.causes(dossier)
    if dossier.alarm.kind == "data_quality":
        yield Cause(
            "A fault in the equipment or its data feed",
            "strong",
            "Data is absent or malformed, which a change in people's health seldom explains.",
            "Check the power, the connection and the latest raw messages.",
        )
