"""What may lie behind an alarm that many sources share."""

from collections.abc import Iterator

from driftward.monitors.cohorts.wording import describe
from driftward.reports.dossier import Dossier
from driftward.reports.incident import Cause

_FEWEST_ALIKE, _SHARE_ALIKE = 3, 0.1
_IN_COMMON = "Look for a release, a change in the data feed, weather or an outbreak at the onset."


def causes(dossier: Dossier) -> Iterator[Cause]:
    """Of a cohort's or the whole fleet's own alarm."""
    evidence = dossier.evidence
    if cohort := evidence.get("cohort"):
        rivals = evidence["alternatives"]
        yield Cause(
            "Something particular to this cohort",
            "some" if rivals else "strong",
            f"{evidence['rate']:.0%} of the devices with {describe(cohort)} have alarmed, "
            f"against {evidence['rest_rate'] or 0:.0%} of the rest.",
            "Find what was released to this cohort, or changed for it, at the onset.",
        )
        for rival in rivals:
            yield Cause(
                "Something particular to an overlapping cohort",
                "some",
                f"Much the same devices have {describe(rival)}.",
                "Compare the devices that are in only one of the two cohorts.",
            )
    elif "devices" in evidence:
        shared = f"{evidence['rate']:.0%} of the devices have alarmed, and no cohort stands out."
        yield Cause("Something that the whole fleet shares", "strong", shared, _IN_COMMON)


def shared_with_others(dossier: Dossier) -> Iterator[Cause]:
    """Of one source's alarm."""
    alike, others = dossier.sources_alike, dossier.sources - 1
    if incident := dossier.part_of:
        yield Cause(
            "An incident that other devices share",
            "strong",
            f"It is part of incident {incident.alarm_id}: {incident.summary}",
            "Read the incident's own report before acting on this device alone.",
        )
    elif alike >= max(_FEWEST_ALIKE, _SHARE_ALIKE * others):
        yield Cause(
            "Something that many sources share",
            "strong" if alike > others / 2 else "some",
            f"The same check fired for {alike:,} of the {others:,} other sources within a week.",
            _IN_COMMON,
        )
