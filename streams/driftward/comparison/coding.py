"""Columns of any type as the matrix of cells that the statistics take."""

import math
from collections.abc import Collection, Mapping, Sequence
from decimal import Decimal
from numbers import Real

import numpy as np

from driftward.arrays import Floats
from driftward.cells import ABSENT, LARGEST_NUMBER, category
from driftward.comparison.frames import Column
from driftward.errors import InputError
from driftward.stats.jit import kernel

_NUMBERS = (Real, Decimal, np.bool_)
_PANDAS_NULLS = ("NAType", "NaTType")
_NO_VALUES = np.empty(0)


def is_null(value: object) -> bool:
    if value is None or type(value).__name__ in _PANDAS_NULLS:
        return True
    return math.isnan(value) if isinstance(value, _NUMBERS) else value == ""


def head(column: Column) -> list[object]:
    """The first values that are not null: enough to tell what kind of column it is."""
    for length in (1000, len(column)):
        if values := [value for value in column[:length].tolist() if not is_null(value)]:
            break
    return values


def holds_text(column: Column) -> bool:
    values = head(column) if column.dtype == object else []
    return 2 * sum(not isinstance(value, _NUMBERS) for value in values) > len(values)


def encode(
    columns: Mapping[str, Column],
    names: Sequence[str],
    categorical: Collection[str],
    texts: dict[float, str],
) -> Floats:
    """A row for each of `names`. The text of each category is added to `texts`.

    Columns may differ in length; the cells that one lacks are absent, not missing.
    """
    chosen = [columns.get(name, _NO_VALUES) for name in names]
    cells = np.empty((len(names), max(map(len, chosen))))
    for row, name, column in zip(cells, names, chosen, strict=True):
        if len(column) < len(row):
            row[len(column) :], row = ABSENT, row[: len(column)]
        if column.dtype.kind in "fiub" and name not in categorical:
            row[:] = column
            _drop_infinities(name, row)
        else:
            row[:] = _encode_each(name, column, name in categorical, texts)
    return cells


def _drop_infinities(name: str, row: Floats) -> None:
    if _has_extremes(row):
        extreme = np.abs(row) > LARGEST_NUMBER
        row[extreme] = [_number(name, value) for value in row[extreme]]


@kernel
def _has_extremes(row: Floats) -> bool:
    found = 0
    for index in range(len(row)):
        found += abs(row[index]) > LARGEST_NUMBER
    return found > 0


def _number(name: str, value: float) -> float:
    """An infinity is no reading, so it counts as missing."""
    if LARGEST_NUMBER < abs(value) < math.inf:
        raise InputError(f"Column {name!r} holds {value:g}; the limit is ±{LARGEST_NUMBER:g}.")
    return value if math.isfinite(value) else math.nan


def _encode_each(name: str, column: Column, categorical: bool, texts: dict[float, str]) -> Floats:
    def cell(value: object) -> float:
        if is_null(value):
            return math.nan
        number = None if categorical and not isinstance(value, _NUMBERS) else _parsed(value)
        if number is not None and not categorical:
            return _number(name, number)
        # The code 3 is one category, whether it was read as 3, 3.0 or "3".
        text = str(value) if number is None or isinstance(value, bool) else f"{number:.15g}"
        texts[code := category(text)] = text
        return code

    if column.dtype.kind in "mM":
        ticks = column.astype(f"{column.dtype.kind}8[us]").astype(np.int64)
        return np.where(np.isnat(column), np.nan, ticks / 1e6)
    values = column.tolist()
    try:
        cells = {value: cell(value) for value in set(values)}
    except TypeError:
        raise InputError(
            f"Column {name!r} holds lists or mappings; give each part a column, or ignore it."
        ) from None
    return np.fromiter(map(cells.__getitem__, values), np.float64, len(values))


def _parsed(value: object) -> float | None:
    try:
        return float(value if isinstance(value, _NUMBERS) else str(value))
    except ValueError:
        return None
