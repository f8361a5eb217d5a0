"""Likely causes, ranked by the evidence for them. They are leads to check, never findings."""

from collections.abc import Iterator
from typing import get_args

from driftward.reports import clinic_causes, wearable_causes
from driftward.reports.dossier import Dossier
from driftward.reports.incident import Cause, Support

_FEWEST_ALIKE, _SHARE_ALIKE = 3, 0.1


def rank_causes(dossier: Dossier) -> list[Cause]:
    """Of two with equal support, the more specific comes first."""
    own = clinic_causes.causes if dossier.kind == "scan" else wearable_causes.causes
    found = [*own(dossier), *_shared_with_others(dossier)]
    return sorted(found, key=lambda cause: get_args(Support).index(cause.support))


def _shared_with_others(dossier: Dossier) -> Iterator[Cause]:
    alike, others = dossier.sources_alike, dossier.sources - 1
    if alike >= max(_FEWEST_ALIKE, _SHARE_ALIKE * others):
        yield Cause(
            "Something that many sources share",
            "strong" if alike > others / 2 else "some",
            f"The same check fired for {alike:,} of the {others:,} other sources within a week.",
            "Look for a release, a change in the data feed, weather or an outbreak in that week.",
        )
