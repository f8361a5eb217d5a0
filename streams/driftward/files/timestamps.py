"""How a file spells its times, and the SQL that parses them to microseconds."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from driftward.errors import InputError
from driftward.events.timestamps import EARLIEST, LATEST
from driftward.files.date_formats import FIRST, SECOND, has_zone, suggested_format
from driftward.files.numbers import NULL_WORDS, trimmed
from driftward.files.table import Column, Table, UnsettledError
from driftward.files.workspace import literal, literals
from driftward.times import DAY

_EPOCH_UNITS = {"s": 1e6, "ms": 1e3, "us": 1.0, "ns": 1e-3}
_EARLIEST_EPOCH = 1e8  # 1973: anything smaller is a counter or an elapsed time
_BY_SIZE = "by size"
_EXCEL = "excel"
_EXCEL_1970 = 25_569
_MOST_SHAPES = 300


class NoTimesError(UnsettledError):
    """Most cells of the column are not times at all."""


@dataclass(frozen=True)
class Clock:
    """Times are read by `formats` and, where they are bare numbers, in `unit`."""

    cell: str
    formats: tuple[str, ...] = ()
    unit: str | None = None

    @property
    def local_sql(self) -> str:
        """The time on the wall, for a cell that gives no zone."""
        ways = _parsed(self.cell, [one for one in self.formats if not has_zone(one)])
        if self.unit == _EXCEL:
            days = f"try_cast(replace({self.cell}, ',', '.') AS DOUBLE) - {_EXCEL_1970}"
            ways.append(f"try_cast(round(({days}) * 86400) * 1e6 AS BIGINT)")
        return _first_of(ways)

    @property
    def universal_sql(self) -> str:
        ways = _parsed(self.cell, [one for one in self.formats if has_zone(one)])
        number = f"try_cast({self.cell} AS DOUBLE)"
        if self.unit in _EPOCH_UNITS:
            ways.append(f"try_cast({number} * {_EPOCH_UNITS[self.unit]} AS BIGINT)")
        if self.unit == _BY_SIZE:
            sizes = " ".join(
                f"WHEN {number} < {_EARLIEST_EPOCH * 1e9 / micros} THEN {micros}"
                for micros in _EPOCH_UNITS.values()
            )
            scale = f"CASE WHEN {number} < {_EARLIEST_EPOCH} THEN NULL {sizes} END"
            ways.append(f"try_cast({number} * {scale} AS BIGINT)")
        return _first_of(ways)

    @property
    def either_sql(self) -> str:
        return _first_of([self.local_sql, self.universal_sql])


def find_clock(
    table: Table, rows: str, columns: Sequence[Column], time_format: str | None
) -> Clock:
    cell = cell_sql(columns)
    name = " and ".join(repr(column.name) for column in columns)
    examples = _examples(table, rows, cell)
    cells = sum(examples.values())
    if time_format is not None:
        told = _told_clock(cell, time_format)
        if 2 * _readable(table, rows, told) >= cells:
            return told
    # The flag may be meant for another file of the same run: years that come first need none.
    clock = _suggested_clock(table, rows, cell, examples, name, time_format)
    if 2 * _readable(table, rows, clock) < cells:
        raise NoTimesError(_unreadable(next(iter(examples)), name, time_format))
    return clock


def _told_clock(cell: str, time_format: str) -> Clock:
    if time_format in (*_EPOCH_UNITS, _EXCEL):
        return Clock(cell, unit=time_format)
    if "%" not in time_format:
        raise InputError("--time-format takes a format such as %d/%m/%Y, or s, ms, us, ns or excel")
    return Clock(cell, (time_format, time_format.replace("%z", "Z")))


def _readable(table: Table, rows: str, clock: Clock) -> int:
    return int(table.workspace.row(f"SELECT count({clock.either_sql}) FROM {rows}")[0])


def cell_sql(columns: Sequence[Column]) -> str:
    """The text of a time, which may stand in one column for the date and one for the clock."""
    if len(columns) == 1:
        return columns[0].text
    date, clock = (column.text for column in columns)
    return f"regexp_replace({date}, '[T ]00:00(:00)?$', '') || ' ' || nullif(trim({clock}), '')"


def usable_sql(time: str) -> str:
    return f"{time} BETWEEN {EARLIEST} AND {LATEST - 1}"


def blank_sql(cell: str) -> str:
    return f"coalesce(lower({trimmed(cell)}), '') IN ({literals(NULL_WORDS)})"


def _examples(table: Table, rows: str, cell: str) -> dict[str, int]:
    """One cell of each shape, and how many share it, commonest first."""
    found = table.workspace.rows(f"""
        SELECT min({trimmed("cell")}), count(*) FROM (SELECT {cell} AS cell FROM {rows})
        GROUP BY translate(cell, '012345678', '999999999') HAVING NOT {blank_sql("min(cell)")}
        ORDER BY 2 DESC, 1 LIMIT {_MOST_SHAPES}
    """)
    return dict(found)


def _suggested_clock(
    table: Table, rows: str, cell: str, examples: dict[str, int], name: str, told: str | None
) -> Clock:
    suggested = {example: suggested_format(example) for example in examples}
    formats = tuple(dict.fromkeys(filter(None, suggested.values())))
    numeric = any(_is_number(example) and not one for example, one in suggested.items())
    if told:
        formats = tuple(one for one in formats if one.startswith("%Y"))
    if unsettled := [one for one in formats if FIRST in one]:
        example = next(example for example, one in suggested.items() if one == unsettled[0])
        order = _day_and_month(table, rows, cell, unsettled, f"{example!r} in {name}")
        formats = tuple(_ordered(one, *order) for one in formats)
    return Clock(cell, formats, _BY_SIZE if numeric else None)


def _day_and_month(
    table: Table, rows: str, cell: str, formats: list[str], example: str
) -> tuple[str, str]:
    """Only a day above 12, or the points of 03.04.2026, can tell the day from the month."""
    day_first = [_ordered(one, "%d", "%m") for one in formats]
    month_first = [_ordered(one, "%m", "%d") for one in formats]
    year_first = [_ordered(one.replace("%y", "%d"), "%y", "%m") for one in formats if "%y" in one]
    d, m, y = (_first_of(_parsed(cell, each)) for each in (day_first, month_first, year_first))
    only_day, only_month, differ, span, year_span = table.workspace.row(f"""
        SELECT min(cell) FILTER (d IS NOT NULL AND m IS NULL),
            min(cell) FILTER (m IS NOT NULL AND d IS NULL), bool_or(d <> m),
            max(d) - min(d), CASE WHEN count(y) >= count(coalesce(d, m)) THEN max(y) - min(y) END
        FROM (SELECT {cell} AS cell, {d} AS d, {m} AS m, {y} AS y FROM {rows})
    """)
    if only_day and only_month:
        raise InputError(
            f"{only_day!r} has the day first and {only_month!r} the month; mend the dates, "
            f"or keep one kind with --time-format '{day_first[0]}'"
        )
    # A file that starts on 01/01 tells nothing until its second day.
    if rows != table.whole and (year_first or not (only_day or only_month)):
        raise UnsettledError(example)
    # 24/03/15 is a date either way round. Read wrongly, its days become decades.
    if year_span is not None and year_span + 365 * DAY < (span or 0) and not only_month:
        raise UnsettledError(_either(example, "year or the day", year_first[0], day_first[0]))
    if only_month:
        return "%m", "%d"
    if only_day or not differ or all(f"{FIRST}." in one for one in formats):
        return "%d", "%m"
    raise UnsettledError(_either(example, "day or the month", day_first[0], month_first[0]))


def _either(example: str, parts: str, one: str, other: str) -> str:
    return (
        f"{example} may have the {parts} first; "
        f"say which with --time-format '{one}' or --time-format '{other}'"
    )


def _unreadable(example: str, name: str, time_format: str | None) -> str:
    if time_format:
        return f"{example!r} in {name} does not fit --time-format '{time_format}'"
    if _is_number(example):
        return (
            f"{name} holds numbers such as {example}, which are not epoch times; name another "
            "column with --time, or their unit with --time-format excel (spreadsheet days), s or ms"
        )
    if re.match(r"\d\d?:\d\d", example):
        return f"{name} holds times of day such as {example!r}; give --time DATE --time TIME"
    return f"{example!r} in {name} is not a time that can be read; describe it with --time-format"


def _is_number(text: str) -> bool:
    return re.fullmatch(r"[-+]?\d+([.,]\d*)?([eE][-+]?\d+)?", text) is not None


def _ordered(time_format: str, first: str, second: str) -> str:
    return time_format.replace(FIRST, first).replace(SECOND, second)


def _parsed(cell: str, formats: Sequence[str]) -> list[str]:
    # %Y takes 16 for the year 16, so two-digit years are tried first.
    ordered = sorted(dict.fromkeys(formats), key=lambda one: "%y" not in one)
    return [f"epoch_us(try_strptime({cell}, {literal(one)}))" for one in ordered]


def _first_of(ways: list[str]) -> str:
    return f"coalesce({', '.join(ways)})" if ways else "NULL::BIGINT"
