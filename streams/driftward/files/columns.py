"""A whole file as named columns in memory, for comparing two tables."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from driftward import headers
from driftward.arrays import Floats, Texts
from driftward.errors import InputError
from driftward.files.formats import display_name, open_table
from driftward.files.loading import load
from driftward.files.long_form import widen
from driftward.files.numbers import NAN
from driftward.files.options import ReadOptions
from driftward.files.spelling import Wanted
from driftward.files.table import Column, Table
from driftward.files.tally import Tally
from driftward.files.workspace import open_workspace, reading


@dataclass
class Columns:
    """`features` are float64 with NaN, or text with None. `left_out` gives each name's reason."""

    features: dict[str, Floats | Texts]
    subjects: Texts | None
    identifiers: dict[str, Texts]
    left_out: dict[str, str]
    tally: Tally


def read_table(path: Path, options: ReadOptions, like: Iterable[str] = ()) -> Columns:
    """A column that `like` names in another spelling takes that spelling.

    With `like`, this is the second of two files, and need not have every column that flags name.
    """
    spellings = {headers.key(name): name for name in like}
    with open_workspace() as workspace, reading(display_name(path)):
        table = widen(open_table(workspace, path, options), options)
        subject = table.require(options.subject, "--subject") if options.subject else None
        left_out = _left_out(table, options, subject, strict=not spellings)
        features = [column for column in table.columns if column not in left_out]
        identifiers = [column for column, why in left_out.items() if why == headers.IDENTIFIER]
        ids = [subject, *identifiers] if subject else identifiers
        loaded = load(table, Wanted(features=features, ids=ids), options)
        if not features or not table.tally.used:
            raise InputError(f"there are no rows or no features to compare; {table.describe()}")
        cells = [_cell_sql(column, column in loaded.numbers) for column in features + ids]
        arrays = workspace.database.sql(
            f"SELECT {', '.join(cells)} FROM {loaded.table} WHERE flaw IS NULL"
        ).fetchnumpy()
    return Columns(
        {_spelled(column, table, spellings): _plain(arrays[column.sql]) for column in features},
        _plain(arrays[subject.sql]) if subject else None,
        {column.name: _plain(arrays[column.sql]) for column in identifiers},
        {column.name: reason for column, reason in left_out.items()},
        table.tally,
    )


def _left_out(
    table: Table, options: ReadOptions, subject: Column | None, strict: bool
) -> dict[Column, str]:
    def named(names: Iterable[str], flag: str) -> set[Column | None]:
        return {table.require(name, flag) if strict else table.find(name) for name in names}

    only, ignored = named(options.features, "--feature"), named(options.ignore, "--ignore")
    reasons = {}
    for column in table.columns:
        if column == subject:
            reasons[column] = "the subject"
        elif column in ignored or (only and column not in only):
            reasons[column] = "ignored"
        elif only or column.reading:
            continue
        elif reason := headers.why_no_feature(column.name):
            reasons[column] = reason
    return reasons


def _spelled(column: Column, table: Table, spellings: dict[str, str]) -> str:
    other = spellings.get(headers.key(column.name), column.name)
    return other if table.find(other) == column else column.name


def _cell_sql(column: Column, numeric: bool) -> str:
    cell = column.sql
    if numeric:
        return f"CASE WHEN isfinite({cell}) THEN {cell} ELSE {NAN} END AS {cell}"
    return f"nullif({cell}, '') AS {cell}"


def _plain(array: object) -> Texts:
    """DuckDB masks the NULLs of a text column."""
    if isinstance(array, np.ma.MaskedArray):
        return np.where(array.mask, np.array(None), array.data)
    return np.asarray(array)
