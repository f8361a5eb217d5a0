"""Spreadsheets: xlsx, and the xls and ods that the same library reads."""

import csv
import io
from dataclasses import replace
from datetime import datetime
from pathlib import Path

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook

from driftward.errors import InputError
from driftward.files.formats.delimited import open_delimited
from driftward.files.table import Table
from driftward.files.tally import Tally, listed
from driftward.files.workspace import Workspace


def open_workbook(workspace: Workspace, path: Path, sheet: str | None, tally: Tally) -> Table:
    try:
        with path.open("rb") as file:
            chosen = _choose(CalamineWorkbook.from_filelike(file), sheet, tally)
    except CalamineError as error:
        raise InputError(
            f"this is not a workbook that can be read ({error}); unpack a zip archive first"
        ) from error
    text = io.StringIO()
    writer = csv.writer(text, delimiter="\t", lineterminator="\n")
    writer.writerows(map(_spelled, row) for row in chosen.to_python())
    text.seek(0)
    return replace(open_delimited(workspace, text, tally), separator=None)


def _choose(book: CalamineWorkbook, name: str | None, tally: Tally) -> CalamineSheet:
    """The named sheet, or else the one with the most rows: the others tend to be covers."""
    if name is not None and name not in book.sheet_names:
        raise InputError(f"there is no sheet {name!r}, only {listed(book.sheet_names)}")
    names = [name] if name else book.sheet_names
    sheets = [book.get_sheet_by_name(one, load_merged_cells=False) for one in names]
    longest = max(sheets, key=lambda sheet: sheet.height)
    if others := [sheet.name for sheet in sheets if sheet.height and sheet is not longest]:
        tally.notes.append(f"read sheet {longest.name!r}, not {listed(others)}; see --sheet")
    return longest


def _spelled(cell: object) -> str:
    if isinstance(cell, datetime):
        return cell.isoformat()
    if isinstance(cell, float):
        # A fourth decimal keeps 1.234 from looking like a number in thousands.
        text = repr(cell).removesuffix(".0")
        return text + "0" if text[-4:-3] == "." and "e" not in text else text
    return str(cell).replace("\r", "")
