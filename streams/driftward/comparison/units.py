"""A table as independent units: its rows, or its subjects."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from driftward.arrays import Floats, Ints
from driftward.comparison.coding import encode, is_null
from driftward.comparison.frames import Column
from driftward.errors import InputError
from driftward.stats.contrast import Contrast, contrast
from driftward.stats.narrowing import WORTHWHILE_EVENTS, narrowed_tables
from driftward.stats.subjects import number_subjects, one_each, per_unit
from driftward.stats.tables import Tables, tabulate

_ALIKE = 1.2  # rows a subject, as a ratio between the two sides


@dataclass(eq=False)
class Units:
    """`rows` has the cells of each row, and `owners` its subject, if there are subjects."""

    rows: Floats
    owners: Ints | None = None
    disposable: bool = False

    @cached_property
    def cells(self) -> Floats:
        return self.rows if self.owners is None else per_unit(self.rows, self.owners)

    @cached_property
    def tables(self) -> Tables:
        return tabulate(self.cells, overwrite=self.disposable)

    @cached_property
    def singles(self) -> "Units":
        return self if self.owners is None else Units(one_each(self.rows, self.owners)[0])

    def for_one_use(self) -> "Units":
        """The same rows, to be read only as `tables`, which are then built in their memory."""
        return Units(self.rows, disposable=True)

    @property
    def size(self) -> int:
        return int(self.cells.shape[1])


def units_of(
    columns: Mapping[str, Column],
    names: Sequence[str],
    categorical: Collection[str],
    subject: str | None,
    texts: dict[float, str],
) -> Units:
    rows = encode(columns, names, categorical, texts)
    if subject is None:
        return Units(rows)
    ids = columns[subject].astype(object)
    if any(len(columns[name]) != len(ids) for name in names if name in columns):
        raise InputError(f"Every feature needs a value for each row of {subject!r}.")
    if nulls := {value for value in set(ids.tolist()) if is_null(value)}:
        ids[[value in nulls for value in ids.tolist()]] = None
    return Units(rows, number_subjects(ids))


def contrast_units(reference: Units, current: Units) -> tuple[Units, Units, Contrast]:
    """The two sides as they were compared, and how they differ.

    Means of more rows are narrower, which is no drift. So where one side has more rows to a
    subject, the two are also read with one row each, and differ only as far as the nearer reading.
    """
    is_long = min(reference.size, current.size) >= WORTHWHILE_EVENTS
    if is_long and reference.disposable and current.disposable:
        reference.tables, current.tables = narrowed_tables(reference.rows, current.rows)
    by_means = reference, current, contrast(reference.tables, current.tables)
    if not reference.size or not current.size:
        return by_means
    fewer, more = sorted(side.rows.shape[1] / side.size for side in (reference, current))
    if more < _ALIKE * fewer:
        return by_means
    a, b = reference.singles, current.singles
    by_singles = a, b, contrast(a.tables, b.tables)
    return min(by_means, by_singles, key=lambda reading: float(np.nansum(reading[2].effect)))
