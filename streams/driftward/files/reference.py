"""A monitor's reference file, which needs neither times nor sources."""

import logging
from dataclasses import replace
from pathlib import Path

import numpy as np

from driftward import cells, headers, limits
from driftward.config.deployment import AnyMonitorSettings
from driftward.errors import InputError
from driftward.events.reference import Reference
from driftward.events.rows import Rows, concatenate
from driftward.files.formats import open_table
from driftward.files.long_form import widen
from driftward.files.merging import merged_rows
from driftward.files.options import ReadOptions
from driftward.files.roles import assign_roles
from driftward.files.sheet import Sheet, parse_sheet
from driftward.files.table import Table
from driftward.files.timestamps import NoTimesError
from driftward.files.workspace import open_workspace, reading

log = logging.getLogger(__name__)


def read_reference(
    path: str | Path, settings: AnyMonitorSettings, options: ReadOptions | None = None
) -> Reference:
    """Rows stay in the file's order, at time zero if it has no times.

    `options` are the flags given for other files. They apply where this one has their columns.
    """
    options = replace(options or ReadOptions(), sheet=None)
    with open_workspace() as workspace, reading(f"the reference {path}"):
        table = widen(open_table(workspace, Path(path), options), options)
        sheet = _parse(table, settings, options)
        sheet.rows = f"(SELECT * REPLACE ('' AS source) FROM {sheet.rows})"
        rows = concatenate([piece for _, piece in merged_rows(workspace, [sheet], reference=True)])
        rows = rows.aligned(tuple(name for name in rows.names if not _is_free_text(rows, name)))
        if not (rows.names or rows.fields.keys() & {"score", "embedding"}):
            raise InputError(f"there are no rows with a feature or a score; {table.describe()}")
    if table.tally.skipped or table.tally.notes:
        log.warning("Reference %s", "; ".join(line.strip() for line in table.tally.lines()))
    return Reference(rows, rows.fields.pop("label", np.full(len(rows), np.nan)))


def _parse(table: Table, settings: AnyMonitorSettings, options: ReadOptions) -> Sheet:
    roles = assign_roles(table, settings, options)
    try:
        return parse_sheet(table, roles, settings, options, {}, reference=True)
    except NoTimesError as error:
        table.tally.notes.append(f"read without times, since {error}")
        roles.left_out |= dict.fromkeys(roles.time, headers.TIME)
        roles.time = []
        return parse_sheet(table, roles, settings, options, {}, reference=True)


def _is_free_text(rows: Rows, name: str) -> bool:
    column = rows.feature(name)
    categories = len(np.unique(column[column > cells.LARGEST_NUMBER]))
    return categories > min(limits.CATEGORIES_PER_FEATURE, max(len(rows) // 2, 10))
