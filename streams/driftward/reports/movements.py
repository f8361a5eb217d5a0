"""By how much each feature moved, from the weeks before an alarm's onset to its own week."""

from driftward.records.drift import WeeklyDrift
from driftward.reports.dossier import WEEK, Dossier
from driftward.reports.incident import Movement

_MOST_MOVEMENTS = 12
_WEEKS_BEFORE = 4


def movements(dossier: Dossier) -> list[Movement]:
    """The features that the alarm names, and then those furthest from their reference."""
    named, onset_week = dossier.features, dossier.start_week
    earlier = [w for w in dossier.weeks if 0 < (onset_week - w.week) / WEEK <= _WEEKS_BEFORE]
    during = [row for row in dossier.weeks if row.week == dossier.evidence_week]
    during.sort(key=lambda w: (w.feature not in named, w.status == "context", -(w.psi or 0)))
    return [
        Movement(row.feature, _mean(earlier, row.feature), row.mean, row.psi, row.ks, row.status)
        for row in during[:_MOST_MOVEMENTS]
    ]


def _mean(weeks: list[WeeklyDrift], feature: str) -> float | None:
    own = [(w.mean, w.n) for w in weeks if w.feature == feature and w.mean is not None]
    count = sum(n for _, n in own)
    return sum(mean * n for mean, n in own) / count if count else None
