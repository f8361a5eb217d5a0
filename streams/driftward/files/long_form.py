"""Turn a table with a name column and a value column into one with a column for each name."""

from dataclasses import replace

from driftward import headers
from driftward.errors import InputError
from driftward.files.numbers import tidied
from driftward.files.options import ReadOptions
from driftward.files.table import Column, Table
from driftward.files.workspace import literal
from driftward.limits import FEATURES_PER_SOURCE

_NAMES = ("feature", "metric", "variable", "measurement", "parameter", "signal", "name", "type")
_COUNTERS = ("id", "index", "row")


def widen(table: Table, options: ReadOptions) -> Table:
    """Rows that agree in all their other cells become one. A wide table comes back as it is."""
    pair = _name_and_value(table, options)
    if pair is None:
        return table
    name, value = pair
    unit = table.find("unit", "units")
    others = [column for column in table.columns if column not in (name, value, unit)]
    long = _tidy_copy(table, name, value, unit, others)
    readings = _readings(table, long, name)
    keys = ", ".join([*(c.sql for c in others if not _numbers_rows(table, c)), "flaw"])
    cells = [f"any_value({c.sql}) AS {c.sql}" for c in others if _numbers_rows(table, c)] + [
        f"any_value(coalesce({value.text}, '')) FILTER ({test}) AS w{at}"
        for at, test in enumerate(readings.values())
    ]
    occurrence = _occurrence(table, long, f"{keys}, name, unit")
    table.workspace.make_room(len(others) + len(readings))
    wide = table.workspace.store(f"""
        SELECT {", ".join([keys, *cells])}, count(*) AS weight
        FROM (SELECT *, rowid AS position, {occurrence} AS occurrence FROM {long})
        GROUP BY {keys}, occurrence ORDER BY min(position)
    """)
    table.workspace.drop(long)
    added = [Column(feature, f"w{at}", reading=True) for at, feature in enumerate(readings)]
    return replace(table, rows=wide, columns=others + added, sparse=True)


def _name_and_value(table: Table, options: ReadOptions) -> tuple[Column, Column] | None:
    mapped = options.fields
    value = table.require(mapped["value"], "--map") if "value" in mapped else table.find("value")
    name = table.require(mapped["name"], "--map") if "name" in mapped else table.find(*_NAMES)
    if "name" in mapped or "value" in mapped:
        if name is None or value is None:
            raise InputError("the long form needs both --map name=COLUMN and --map value=COLUMN")
        return name, value
    if name is None or value is None or name.reading or value.reading:
        return None
    spoken_for = (options.source, options.subject, *options.features, *options.ignore)
    spoken_for += (*options.cohort, *options.context, *mapped.values())
    taken = {table.find(column) for column in spoken_for if column}
    if taken & {name, value}:
        return None
    # Without times, a list of people and one figure for each has the same two columns.
    timed = options.time or any(headers.is_time(column.name) for column in table.columns)
    return (name, value) if timed or _distinct_share(table, name) <= 0.5 else None


def _tidy_copy(
    table: Table, name: Column, value: Column, unit: Column | None, others: list[Column]
) -> str:
    """The rows, stored with `name` and `unit`, and with no stray space to keep two apart."""
    cells = [c.sql if c.numeric else f"{tidied(c.text)} AS {c.sql}" for c in others]
    nameless = literal(f"no name in {name.name!r}")
    return table.workspace.store(f"""
        SELECT * REPLACE (coalesce(flaw, if(name = '', {nameless}, NULL)) AS flaw) FROM (
            SELECT {", ".join([*cells, value.sql])}, flaw,
                coalesce({tidied(name.text)}, '') AS name,
                coalesce({tidied(unit.text) if unit else "NULL"}, '') AS unit
            FROM {table.rows}
        )
    """)


def _occurrence(table: Table, long: str, keys: str) -> str:
    """A name that repeats at one moment starts another row. That is rare, and slow to number."""
    (repeats,) = table.workspace.row(f"SELECT count(*) - count(DISTINCT hash({keys})) FROM {long}")
    return f"row_number() OVER (PARTITION BY {keys} ORDER BY rowid)" if repeats else "1"


def _numbers_rows(table: Table, column: Column) -> bool:
    """A counter or a row's own id would keep apart the readings that belong together."""
    return headers.words(column.name) in _COUNTERS and _distinct_share(table, column) == 1


def _distinct_share(table: Table, column: Column) -> float:
    query = f"SELECT count(DISTINCT {column.sql}) / greatest(count(*), 1) FROM {table.head}"
    return float(table.workspace.row(query)[0])


def _readings(table: Table, long: str, name: Column) -> dict[str, str]:
    """Each feature, and the test for its rows. A name that comes in two units is two features."""
    found = table.workspace.rows(f"""
        SELECT name, list(DISTINCT unit ORDER BY unit) FILTER (unit <> '') FROM {long}
        WHERE flaw IS NULL GROUP BY name ORDER BY min(rowid) LIMIT {FEATURES_PER_SOURCE + 1}
    """)
    if len(found) > FEATURES_PER_SOURCE:
        raise InputError(
            f"{name.name!r} holds over {FEATURES_PER_SOURCE:,} names; "
            f"if they do not name features, add --ignore {name.name!r}"
        )
    readings = {}
    for feature, units in found:
        test = f"name = {literal(feature)}"
        if len(units or ()) < 2:
            readings[feature] = test
            continue
        for unit in ["", *units]:
            readings[f"{feature} ({unit})" if unit else feature] = (
                f"{test} AND unit = {literal(unit)}"
            )
    return readings
