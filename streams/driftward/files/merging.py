"""Several files' rows as one ordered stream of `Rows`, a bounded piece at a time."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from driftward.cells import ABSENT
from driftward.events.rows import Rows
from driftward.files.arrow import Batch, as_numpy
from driftward.files.batches import SharedColumns
from driftward.files.sheet import Sheet
from driftward.files.sorting import in_order
from driftward.files.workspace import Workspace


def merged_rows(
    workspace: Workspace, sheets: Sequence[Sheet], *, reference: bool = False
) -> Iterator[tuple[str, Rows]]:
    """Events by source, time and place in the files. A reference keeps its order and labels."""
    shared = SharedColumns(sheets, labels=reference)
    sources, ranks = _ranked_sources(workspace, sheets)
    keys = ("place",) if reference else ("rank", "time", "place")
    batches = workspace.ahead(_batches(workspace, sheets, shared, ranks))
    ordered = in_order(batches, keys, workspace.new_file)
    ranked = ((shared.rows_of(batch), as_numpy(batch["rank"])) for batch in ordered)
    for rows, rank in workspace.ahead(ranked):
        cuts = [0, *(np.flatnonzero(np.diff(rank)) + 1).tolist(), len(rank)]
        for start, end in pairwise(cuts):
            yield sources[rank[start]], _without_absent(rows[start:end])


def _ranked_sources(workspace: Workspace, sheets: Sequence[Sheet]) -> tuple[list[str], str]:
    """The sources in order, and a table of each one's `rank`, which sorts faster than its name."""
    found = (workspace.rows(f"SELECT DISTINCT source FROM {sheet.rows}") for sheet in sheets)
    sources = sorted({source for rows in found for (source,) in rows})
    kind = "USMALLINT" if len(sources) <= 2**16 else "INTEGER"  # NumPy sorts 16 bits by radix.
    return sources, workspace.store(
        f"""SELECT source, (place - 1)::{kind} AS rank
        FROM unnest($1::VARCHAR[]) WITH ORDINALITY AS sources(source, place)""",
        sources,
    )


def _batches(
    workspace: Workspace, sheets: Sequence[Sheet], shared: SharedColumns, ranks: str
) -> Iterator[Batch]:
    for file, sheet in enumerate(sheets):
        query = f"""
            SELECT rank, time, ({file}::BIGINT << 40) + position AS place, {shared.cells_of(sheet)}
            FROM {sheet.rows} JOIN {ranks} USING (source)
        """
        with workspace.stream(query, shared.width) as batches:
            yield from map(shared.packed, batches)


def _without_absent(rows: Rows) -> Rows:
    """Drop the features and fields that only other sources have."""
    fields = {name: column for name, column in rows.fields.items() if _any_given(column)}
    names, values = rows.names, rows.values
    if (values[:, 0] == ABSENT).any():
        given = (values != ABSENT).any(axis=1)
        names, values = tuple(np.array(names, dtype=object)[given]), values[given]
    return Rows(rows.time, names, values, rows.texts, fields)


def _any_given(column: NDArray[Any]) -> bool:
    if column.dtype == object:
        return any(cell is not None for cell in column)
    return not np.isnan(column).all()
