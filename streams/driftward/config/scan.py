"""Settings of a scan monitor."""

import math
from collections.abc import Callable
from typing import ClassVar, Literal, Self

from msgspec import field
from msgspec.structs import replace

from driftward.config.clinic import Costs, CutoffWatch, DriftWatch, Safety
from driftward.config.common import Kind, MonitorSettings, Section, Share, WindowSettings
from driftward.config.governance import Governance
from driftward.config.sites import Place

UNVERSIONED = ""


class ModelSettings(Section, frozen=True):
    """What belongs to one `model_version`."""

    reference: str | None = None
    cutoff: float | None = None


class ScanSettings(MonitorSettings, frozen=True, kw_only=True, tag="scan"):
    kind: ClassVar[Kind] = "scan"
    windows: ClassVar[WindowSettings] = WindowSettings(pane="1w", current=1)

    cutoff: float | None = None
    model_version: str | None = None  # the one that `reference` and `cutoff` belong to
    models: dict[str, ModelSettings] = field(default_factory=dict)
    calibration: Literal["auto", "temperature", "isotonic"] = "auto"
    assumed_catch_rate: Share = 0.9  # on validation; sets the cut-off when nothing else does
    costs: Costs = Costs()
    safety: Safety = Safety()
    drift: DriftWatch = DriftWatch()
    moved_cutoff: CutoffWatch = CutoffWatch()
    governance: Governance = Governance()
    sites: dict[str, Place] = field(default_factory=dict)  # by clinic id

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.model_version in self.models:
            raise ValueError(f"model version {self.model_version!r} is configured twice")
        if not all(math.isfinite(model.cutoff or 0) for model in self.all_models.values()):
            raise ValueError("`cutoff` must be a finite number")

    @property
    def all_models(self) -> dict[str, ModelSettings]:
        """By version. The monitor's own `reference` and `cutoff`, if it has any, come first."""
        own = ModelSettings(self.reference, self.cutoff)
        if self.models and own == ModelSettings() and self.model_version is None:
            return self.models
        return {self.model_version or UNVERSIONED: own, **self.models}

    @property
    def weeks_of_grades(self) -> int:
        """The age of the oldest scans whose grades count."""
        return max(self.governance.label_weeks, self.safety.longest_pool_weeks)

    def with_model_paths(self, locate: Callable[[str | None], str | None]) -> Self:
        models = {
            version: replace(model, reference=locate(model.reference))
            for version, model in self.models.items()
        }
        return replace(self, models=models)
