"""CSV and its relatives.

DuckDB's own sniffer takes a title for a header and an unclosed quote for one long cell. So it
gets UTF-8 with one record a line, and does no guessing. A file that is not so already is copied.
"""

import csv
import io
import itertools
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import TextIO

from driftward.errors import InputError
from driftward.files.formats.layout import find_header, starts_with_units, usual_width
from driftward.files.table import Column, Table
from driftward.files.tally import Tally
from driftward.files.workspace import Workspace, literal, literals

NO_CELL = "\x01"
"""How a copy spells a cell that its row does not have."""

_SEPARATORS = ",;\t|"
_LAYOUT_LINES = 100
_BLOCK = 2**15  # small enough for the allocator to reuse
_NOT_QUOTES_OR_BREAKS = bytes(set(range(256)) - set(b'"\n'))
_TOTALS = ("total", "totals", "Total", "Totals", "TOTAL", "TOTALS", "Grand Total", "Grand total")


def open_delimited(
    workspace: Workspace, text: TextIO, tally: Tally, utf8_file: Path | None = None
) -> Table:
    """`utf8_file` holds `text` as it is, with no other encoding or compression."""
    lines = list(itertools.islice(text, _LAYOUT_LINES))
    try:
        separator = max(_SEPARATORS, key=lambda one: _fit(lines, one))
        rows, ends = _records(lines, separator)
    except csv.Error as error:
        raise InputError(f"this is not a table ({error})") from error
    header = find_header(rows)
    above = ends[header]
    if starts_with_units(rows[header + 1 :]):
        tally.skipped["a row of units"] += 1
        above = ends[header + 1]
    if utf8_file and above == 1 and _has_one_record_a_line(text):
        file, skip = workspace.link(utf8_file), above
    else:
        file, skip = workspace.new_file(), 0
        with file.open("w", encoding="utf-8", newline="") as out:
            _copy_records(text, out, separator, above)
    names = [" ".join(cell.split()) for cell in rows[header]]
    flaw = f"""CASE
        WHEN spare > ' ' OR spare2 > ' ' THEN 'more cells than the header has names'
        WHEN c{min(len(names) - 1, 1)} IS NULL THEN 'a note or a fragment, not a row of the table'
        WHEN c0 IN ({literals(_TOTALS)}) THEN 'a row of totals'
    END"""
    body = scan(file, len(names), separator, flaw, skip)
    return Table(workspace, body, _columns(names), tally, separator=separator)


def scan(file: Path, width: int, separator: str, flaw: str, skip: int = 0) -> str:
    """A file's rows, as `Table.rows`. Blank rows are no rows at all."""
    cells = [f"c{at}" for at in range(width)]
    types = ", ".join(f"{cell}: 'VARCHAR'" for cell in [*cells, "spare", "spare2"])
    return f"""(
        SELECT *, 1 AS weight, {flaw} AS flaw
        FROM read_csv(
            {literal(str(file))}, columns = {{{types}}}, delim = {literal(separator)},
            quote = '"', escape = '"', new_line = '\\n', nullstr = {literal(NO_CELL)},
            header = false, auto_detect = false, null_padding = true, strict_mode = false,
            skip = {skip}, buffer_size = 4000000, max_line_size = 2000000
        )
        WHERE CASE WHEN c0 >= '!' THEN true ELSE trim(concat({", ".join(cells)})) <> '' END
    )"""


def _records(lines: list[str], separator: str) -> tuple[list[list[str]], list[int]]:
    """The rows of these lines, and the line on which each ends."""
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    read = [(row, reader.line_num) for row in reader]
    return [row for row, _ in read], [end for _, end in read]


def _fit(lines: list[str], separator: str) -> tuple[int, int]:
    """A true separator splits the header too, which a decimal comma does not."""
    rows, _ = _records(lines, separator)
    width, agreeing = usual_width(rows)
    try:
        named = len(rows[find_header(rows)])
    except InputError:
        return -1, width
    return (agreeing, width) if named > 1 else (0, -width)


def _columns(names: Sequence[str]) -> list[Column]:
    named = [Column(name, f"c{at}") for at, name in enumerate(names) if name]
    for name, count in Counter(column.name for column in named).items():
        if count > 1:
            raise InputError(f"{count} columns are named {name!r}; give each its own name")
    return named


def _blocks(text: TextIO, above: int) -> Iterator[str]:
    """Whole lines, from below the first `above`."""
    text.seek(0)
    for _ in range(above):
        text.readline()
    while block := text.read(_BLOCK) + text.readline():
        yield block


def _has_one_record_a_line(text: TextIO) -> bool:
    """Each ending in a line feed alone."""
    return all(text.newlines == "\n" and not _leaves_quote_open(one) for one in _blocks(text, 0))


def _copy_records(text: TextIO, out: TextIO, separator: str, above: int) -> None:
    """Copy whole blocks, until a quote is left open at the end of a line."""
    for block in _blocks(text, above):
        if _leaves_quote_open(block):
            _copy_parsed(itertools.chain(io.StringIO(block), text), out, separator, above)
            return
        out.write(block)
        above += block.count("\n")


def _leaves_quote_open(lines: str) -> bool:
    if '"' not in lines:
        return False
    marks = lines.encode().translate(None, _NOT_QUOTES_OR_BREAKS)
    return b'"' in marks.replace(b'""', b"")


def _copy_parsed(lines: Iterable[str], out: TextIO, separator: str, above: int) -> None:
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    writer = csv.writer(out, delimiter=separator, lineterminator="\n")
    done = 0
    try:
        for row in reader:
            writer.writerow([cell.replace("\n", " ") for cell in row])
            done = reader.line_num
    except csv.Error as error:
        raise InputError(f"a quote on line {above + done + 1} is not closed properly") from error
