"""The weeks of a source that can still change, and their rows in `weekly_drift`."""

from collections.abc import Iterable, Iterator
from functools import reduce
from typing import get_args

import msgspec

from driftward.records.drift import Status, WeeklyDrift
from driftward.stats.contrast import FEWEST_VALUES, contrast
from driftward.stats.tables import Tables, add, empty_tables, quantiles
from driftward.times import to_date
from driftward.windows.cohorts import LatestCohort
from driftward.windows.parts import Parts
from driftward.windows.reference import ReferenceWindow

_RANK: dict[Status, int] = {status: rank for rank, status in enumerate(get_args(Status))}
_PERCENTILES = (0.05, 0.25, 0.5, 0.75, 0.95)


class Week(msgspec.Struct, array_like=True):
    monday: int
    end: int
    cohort: LatestCohort
    reference_version: int | None = None
    uses_file: bool = False
    verdicts: dict[str, Status] = {}

    def pin(self, reference: ReferenceWindow, parts: Parts) -> None:
        """Keep the reference as it is now, since it may roll on before the week is final."""
        self.reference_version, self.uses_file = reference.version, reference.state.origin == "file"
        if not self.uses_file:
            parts.put(self._part("reference"), reference.snapshot())

    def reference(self, reference: ReferenceWindow, parts: Parts) -> Tables:
        if self.uses_file:
            return reference.file_tables
        return parts.find(self._part("reference"), Tables) or empty_tables()

    def sealed(self, parts: Parts) -> Tables:
        """The sum of its sealed panes."""
        return parts.find(self._part("sealed"), Tables) or empty_tables()

    def take_sealed(self, tables: Tables, parts: Parts) -> None:
        parts.put(self._part("sealed"), add(self.sealed(parts), tables))

    def closed(self, unsealed: Iterable[Tables], parts: Parts) -> Tables:
        """The sum of its closed panes. It is kept, as every event of the open pane asks again."""
        total = parts.find(self._part("closed"), Tables)
        if total is None:
            total = reduce(add, unsealed, self.sealed(parts))
            parts.put(self._part("closed"), total)
        return total

    def take_closed(self, tables: Tables, parts: Parts) -> None:
        if (total := parts.find(self._part("closed"), Tables)) is not None:
            parts.put(self._part("closed"), add(total, tables))

    def forget_closed(self, parts: Parts) -> None:
        parts.drop(self._part("closed"))

    def mark(self, feature: str, status: Status) -> None:
        self.verdicts[feature] = graver(self.verdicts.get(feature, status), status)

    def drop(self, parts: Parts) -> None:
        for kind in "reference", "sealed", "closed":
            parts.drop(self._part(kind))

    def _part(self, kind: str) -> str:
        return f"week/{self.monday}/{kind}"


def graver(one: Status, other: Status) -> Status:
    return max(one, other, key=_RANK.__getitem__)


def weekly_rows(
    monitor: str,
    source_id: str,
    week: Week,
    names: tuple[str, ...],
    tables: Tables,
    reference: Tables,
    verdicts: dict[str, Status],
    partial: bool,
) -> Iterator[WeeklyDrift]:
    found = contrast(reference, tables)
    columns = tables.n, tables.missing, *tables.moments(), *quantiles(tables, _PERCENTILES).T
    columns += found.psi, found.ks, found.p_value
    monday, cohort = to_date(week.monday), week.cohort.fields
    for name, *figures in zip(names, *(column.tolist() for column in columns), strict=False):
        n, missing = figures[:2]
        if n or missing:
            status = _status(n, verdicts[name])
            ending = status, partial, week.reference_version, cohort
            yield WeeklyDrift(monday, monitor, source_id, name, *figures, *ending)  # type: ignore[call-arg]


def _status(n: int, verdict: Status) -> Status:
    """Too little data never reads as stable."""
    if n == 0:
        return "no_data"
    return "too_few" if n < FEWEST_VALUES and verdict == "stable" else verdict
