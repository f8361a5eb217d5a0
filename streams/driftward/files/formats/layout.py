"""Where the table stands in a sheet or a text that may have titles, notes and units around it."""

import re
from collections import Counter
from collections.abc import Sequence

from driftward.errors import InputError

Grid = Sequence[Sequence[str]]

_VALUE = re.compile(r"[-+]?[.,]?\d[\d.,:/\sTZeE+-]*([AP]M)?")
_UNIT = re.compile(r"[(\[].*[)\]]")


def usual_width(rows: Grid) -> tuple[int, int]:
    """The number of cells that most of the table's rows have, and how many rows have it."""
    widths = Counter(len(row) for row in rows if len(row) > 1 and _filled(row))
    return max(widths.items(), key=lambda item: (item[1], item[0]), default=(1, 0))


def find_header(rows: Grid) -> tuple[int, int]:
    """The position of the header, and of the first row of data.

    The header is the first of the fullest rows of words: titles and group names fill fewer cells,
    and units come after it.
    """
    filled = [at for at, row in enumerate(rows) if _filled(row)]
    if not filled:
        raise InputError("the file is empty")
    widest = max(_filled(rows[at]) for at in filled)
    above_data = []
    for at in filled:
        if _names(rows[at]):
            above_data.append(at)
        elif above_data and _filled(rows[at]) > max(2, widest // 2):
            break
    header = max(above_data, key=lambda at: _filled(rows[at]), default=None)
    if header is None or 2 * _filled(rows[header]) < widest:
        raise InputError("no row of column names was found; put one above the data")
    if _filled(rows[header]) == 1 and any(_VALUE.fullmatch(rows[at][0]) for at in filled):
        header = _last_before_values(rows, filled)
    return header, header + 1 + _are_units(rows[header + 1 :])


def _last_before_values(rows: Grid, filled: list[int]) -> int:
    """In a single column, a title looks like a header. An empty row sets it apart."""
    first_value = next(at for at in filled if _VALUE.fullmatch(rows[at][0]))
    starts = [at for at in filled if at < first_value and at - 1 not in filled]
    if not starts:
        raise InputError("no row of column names was found; put one above the data")
    return starts[-1]


def _filled(row: Sequence[str]) -> int:
    return sum(1 for cell in row if cell.strip())


def _values(row: Sequence[str]) -> int:
    return sum(1 for cell in row if _VALUE.fullmatch(cell.strip()))


def _names(row: Sequence[str]) -> bool:
    """Names are words, though pandas numbers the columns of an array: 0, 1, 2."""
    digits = [cell.strip() for cell in row if _VALUE.fullmatch(cell.strip())]
    return not digits or (len(digits) > 1 and digits == [str(n) for n in range(len(digits))])


def _are_units(rows: Grid) -> bool:
    if len(rows) < 2 or _values(rows[0]) or not _filled(rows[0]):
        return False
    over_values = [
        above.strip()
        for above, below in zip(rows[0], rows[1], strict=False)
        if _VALUE.fullmatch(below.strip()) and above.strip().upper() not in ("", "NA", "NAN")
    ]
    return len(over_values) > 1 or any(_UNIT.fullmatch(cell) for cell in over_values)
