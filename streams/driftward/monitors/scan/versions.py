"""Which model version a scan is judged as."""

from collections import defaultdict
from collections.abc import Collection

import msgspec
import numpy as np

from driftward.arrays import Ints
from driftward.config.scan import UNVERSIONED
from driftward.events.rows import Rows


class Versions(msgspec.Struct):
    """The versions that one clinic has sent.

    A reference that names no version belongs to the first one seen, so a change still shows.
    """

    first: str | None = None
    reported: list[str] = []  # unknown, and already the subject of an alarm
    accepted: list[str] = []  # unknown, but a review let each learn a reference for drift

    def meet(self, version: str, models: Collection[str]) -> str | None:
        if self.first is None and (version not in models or version == UNVERSIONED):
            self.first = version
        return self.resolve(version, models)

    def resolve(self, version: str, models: Collection[str]) -> str | None:
        """The name that this version is judged under; None if it is unknown."""
        if not version:
            return next(iter(models))
        if version in models or version in self.accepted:
            return version
        return UNVERSIONED if UNVERSIONED in models and version == self.first else None

    def accept_reported(self) -> None:
        self.accepted += self.reported[-1:]


def versions_of(rows: Rows) -> dict[str, Ints]:
    """The positions of the rows that name each version, in order of appearance."""
    if "model_version" not in rows.fields:
        return {UNVERSIONED: np.arange(len(rows))} if rows else {}
    positions: dict[str, list[int]] = defaultdict(list)
    for position, version in enumerate(rows.fields["model_version"].tolist()):
        positions[version or UNVERSIONED].append(position)
    return {version: np.array(own) for version, own in positions.items()}
