"""Where the table stands in a sheet or a text that may have titles, notes and units around it."""

import re
from collections import Counter
from collections.abc import Sequence

from driftward import headers
from driftward.errors import InputError
from driftward.files.numbers import NULL_WORDS

Grid = Sequence[Sequence[str]]

_VALUE = re.compile(r"[-+]?[.,]?\d[\d.,:/\sTZeE+-]*([AP]M)?")
_NO_HEADER = "no row of column names was found; put one above the data"
_SURELY_NAMES = ("time", "timestamp", "id", "device_id", "clinic_id")
_UNIT = re.compile(r"[(\[].*[)\]]")


def usual_width(rows: Grid) -> tuple[int, int]:
    """The number of cells that most of the table's rows have, and how many rows have it."""
    widths = Counter(len(row) for row in rows if len(row) > 1 and _filled(row))
    return max(widths.items(), key=lambda item: (item[1], item[0]), default=(1, 0))


def find_header(rows: Grid) -> int:
    """The first of the fullest rows of names above the data.

    Titles and the names of groups fill fewer cells, and units come after it.
    """
    filled = [at for at, row in enumerate(rows) if _filled(row)]
    if not filled:
        raise InputError("the file is empty")
    if _is_numbered(rows[filled[0]]):
        return filled[0]
    widest = max(_filled(rows[at]) for at in filled)
    above_data = []
    for at in filled:
        if _holds_names(rows[at]):
            above_data.append(at)
        elif above_data and _filled(rows[at]) > max(2, widest // 2):
            break
    # An index column has no name, and its header is as full as any.
    header = max(above_data, key=lambda at: _filled(rows[at][1:]), default=None)
    if header is None or 2 * _filled(rows[header]) < widest:
        raise InputError(_NO_HEADER)
    if _filled(rows[header]) == 1 and any(_VALUE.fullmatch(rows[at][0]) for at in filled):
        return _last_before_values(rows, filled)
    return header


def starts_with_units(rows: Grid) -> bool:
    """Whether the first row has words where the second has numbers."""
    if len(rows) < 2 or _values(rows[0]):
        return False
    words = [
        above.strip()
        for above, below in zip(rows[0], rows[1], strict=False)
        if _VALUE.fullmatch(below.strip()) and above.strip().lower() not in NULL_WORDS
    ]
    return len(words) > 1 or any(map(_UNIT.fullmatch, words))


def _last_before_values(rows: Grid, filled: list[int]) -> int:
    """In a single column, a title looks like a header. An empty row sets it apart."""
    first_value = next(at for at in filled if _VALUE.fullmatch(rows[at][0]))
    starts = [at for at in filled if at < first_value and at - 1 not in filled]
    if not starts:
        raise InputError(_NO_HEADER)
    return starts[-1]


def _filled(row: Sequence[str]) -> int:
    return sum(1 for cell in row if cell.strip())


def _values(row: Sequence[str]) -> int:
    return sum(1 for cell in row if _VALUE.fullmatch(cell.strip()))


def _holds_names(row: Sequence[str]) -> bool:
    """Names are words, but beside `time` or `id` they may be numbers, such as wavelengths."""
    return not _values(row) or any(headers.words(cell) in _SURELY_NAMES for cell in row)


def _is_numbered(row: Sequence[str]) -> bool:
    """As pandas names the columns of an array: 0, 1, 2."""
    cells = [cell for cell in row if cell]
    return len(cells) > 1 and cells == [str(n) for n in range(len(cells))]
