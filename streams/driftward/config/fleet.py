"""Settings of the checks that look across a fleet."""

from typing import Annotated

from msgspec import Meta

from driftward.config.common import Section


class CohortSettings(Section, frozen=True):
    """When a cohort's rates are shown, and when it fares so badly that it raises an incident."""

    min_devices: Annotated[int, Meta(ge=2)] = 5
    min_ratio: Annotated[float, Meta(gt=1, le=1_000)] = 2.0  # its share of alarms over the rest's
    incident_budget: Annotated[float, Meta(ge=0.001, le=12)] = 0.1  # false ones a fleet-year
