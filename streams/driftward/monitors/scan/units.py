"""Scans as independent units: all the rows of one subject count once."""

import numpy as np
from msgspec.structs import replace

from driftward.arrays import Ints
from driftward.events.rows import Rows
from driftward.stats.subjects import number_subjects, one_each


def units_of(rows: Rows) -> Ints:
    """Each row's unit, counted from 0 in order of appearance."""
    subjects = rows.fields.get("subject_id")
    return np.arange(len(rows)) if subjects is None else number_subjects(subjects)


def count_units(rows: Rows) -> int:
    return int(units_of(rows).max(initial=-1)) + 1


def first_units(rows: Rows, count: int) -> Rows:
    """The rows up to where one more unit than `count` would appear."""
    return rows[: int(np.maximum.accumulate(units_of(rows)).searchsorted(count))]


def last_units(rows: Rows, count: int) -> Rows:
    return first_units(rows[::-1], count)[::-1]


def one_row_each(rows: Rows, units: Ints) -> Rows:
    """One row for each unit, with its gaps filled from the unit's other rows."""
    if units.max(initial=-1) + 1 == len(rows):
        return rows
    values, picked = one_each(rows.values, units)
    return replace(rows[picked], values=values)
