"""Arrays, mappings and data frames as named columns, with no data frame library imported."""

import os
from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from driftward.errors import InputError

Column: TypeAlias = NDArray[Any]
Data: TypeAlias = Any
"""A 2-D array with a row for each case, a mapping of columns, a list of records or a data frame."""


class Frame(NamedTuple):
    """`declared` are the columns whose type says that they are categories."""

    columns: dict[str, Column]
    named: bool = True
    declared: frozenset[str] = frozenset()


def as_frame(data: Data) -> Frame:
    if isinstance(data, str | os.PathLike):
        raise InputError(f"Expected a table, not {data!r}. For files, run `driftward compare`.")
    if isinstance(data, Mapping):
        return _named(data.items())
    if hasattr(data, "column_names"):
        return _named(zip(data.column_names, data.columns, strict=True))
    if hasattr(data, "to_dict") and hasattr(data, "columns"):
        return _named(data.items() if hasattr(data, "items") else data.to_dict().items())
    array = as_array(data, "The table")
    if array.dtype.names:
        return _named((name, array[name]) for name in array.dtype.names)
    if array.ndim not in (1, 2):
        kind = f"{array.ndim}-D {type(data).__name__}" if array.ndim else type(data).__name__
        raise InputError(f"Expected a 2-D array, a mapping or a data frame, not a {kind}.")
    if array.dtype == object and len(array) and all(isinstance(row, Mapping) for row in array):
        names = dict.fromkeys(name for row in array for name in row)
        return _named((name, [row.get(name) for row in array]) for name in names)
    columns = array.T if array.ndim == 2 else [array]
    return Frame({name_at(index): column for index, column in enumerate(columns)}, named=False)


def name_at(position: int) -> str:
    """The name of a column that has none."""
    return f"feature_{position}"


def as_array(data: Data, what: str) -> Column:
    if isinstance(data, np.ma.MaskedArray):
        return np.where(data.mask, np.nan if data.dtype.kind in "fiub" else np.array(None), data)
    try:
        array = np.asarray(data)
    except ValueError:
        raise InputError(f"{what} has rows of different lengths.") from None
    # Beside text, NumPy would turn NaN and numbers into text too.
    return np.array(data, object) if array.dtype.kind in "US" else array


def _named(items: Iterable[tuple[object, Data]]) -> Frame:
    pairs = [(str(name), column) for name, column in items]
    columns = {name: as_array(column, f"Column {name!r}") for name, column in pairs}
    if len(columns) < len(pairs):
        name, _ = Counter(name for name, _ in pairs).most_common(1)[0]
        raise InputError(f"Two columns are named {name!r}.")
    for name, column in columns.items():
        if column.ndim != 1:
            raise InputError(f"Column {name!r} must be a flat sequence of values.")
    is_declared = (getattr(getattr(c, "dtype", None), "categories", None) for _, c in pairs)
    declared = (name for name, known in zip(columns, is_declared, strict=True) if known is not None)
    return Frame(columns, declared=frozenset(declared))
