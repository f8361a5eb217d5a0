"""Parse a table's cells in one pass, and account for every row and every cell that is lost."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from driftward import limits
from driftward.errors import InputError
from driftward.events.timestamps import EARLIEST, LATEST
from driftward.files import numbers, timestamps
from driftward.files.numbers import NULL_WORDS, Survey, trimmed
from driftward.files.options import ReadOptions
from driftward.files.table import Column, Table, UnsettledError
from driftward.files.tally import counted
from driftward.files.timestamps import Clock
from driftward.files.workspace import literal, literals

_YES = ("1", "1.0", "1,0", "true", "t", "yes", "y", "positive")
_NO = ("0", "0.0", "0,0", "false", "f", "no", "n", "negative")
_NAN = "'nan'::DOUBLE"


@dataclass
class Wanted:
    """The columns to parse. Each of `features` holds numbers or text, as its cells show."""

    features: list[Column] = field(default_factory=list)
    numbers: list[Column] = field(default_factory=list)
    truths: list[Column] = field(default_factory=list)
    ids: list[Column] = field(default_factory=list)
    texts: list[Column] = field(default_factory=list)
    embedding: list[Column] = field(default_factory=list)
    times: dict[str, list[Column]] = field(default_factory=dict)
    required: list[Column] = field(default_factory=list)
    """Ids without which a row is skipped. So it is without its `time`."""
    categories: list[Column] | None = None
    """The features that are kept even as text; by default, all."""


@dataclass(frozen=True)
class Spelling:
    decimals: dict[Column, str]
    categories: list[Column]
    clocks: dict[str, Clock]
    surveys: dict[Column, Survey] = field(compare=False)


@dataclass
class Loaded:
    """`table` has each column under its `sql`, then `flaw`, `embedding` and each of the times.

    A number is NaN if missing, NULL if unreadable, and -inf if its row does not have it.
    A text is NULL if missing; a category is '' if missing, and NULL if its row does not have it.
    """

    table: str
    numbers: list[Column]
    categories: list[Column]
    empty: list[Column]


def load(table: Table, wanted: Wanted, options: ReadOptions) -> Loaded:
    """Spellings are guessed from the first rows, and from all if any cell then fails to parse."""
    try:
        spelling = _find_spelling(table, table.head, wanted, options)
    except UnsettledError:
        spelling = _find_spelling(table, table.whole, wanted, options)
    stored = table.workspace.store(_query(table, wanted, spelling, options))
    if _surprised(table, stored, wanted, spelling):
        guess, spelling = spelling, _find_spelling(table, table.whole, wanted, options)
        if spelling != guess:
            table.workspace.drop(stored)
            stored = table.workspace.store(_query(table, wanted, spelling, options))
    _account(table, stored, wanted, spelling)
    numeric = [column for column in wanted.features if column in spelling.decimals]
    return Loaded(stored, numeric, spelling.categories, _empty(table, stored, numeric))


def _find_spelling(table: Table, rows: str, wanted: Wanted, options: ReadOptions) -> Spelling:
    clocks = {
        name: timestamps.find_clock(table, rows, columns, options.time_format)
        for name, columns in wanted.times.items()
    }
    surveys = numbers.survey(table, rows, wanted.features + wanted.numbers, options)
    texts = {column for column in wanted.features if not surveys[column].numeric}
    numeric = {column: one for column, one in surveys.items() if column not in texts}
    kept = wanted.features if wanted.categories is None else wanted.categories
    categories = [column for column in kept if column in texts]
    decimals = numbers.decimal_marks(table, rows, numeric, options)
    return Spelling(decimals, categories, clocks, surveys)


def _query(table: Table, wanted: Wanted, spelling: Spelling, options: ReadOptions) -> str:
    """Three layers, so that nothing is parsed twice: parse, check, then judge the row."""
    parsed = ", ".join(["*", *_parsed(wanted, spelling, options)])
    checked = ", ".join(["weight", "flaw", *_checked(table, wanted, spelling, options)])
    flaws = " ".join(f"WHEN {test} THEN {literal(why)}" for test, why in _flaws(wanted, spelling))
    return f"""
        SELECT * REPLACE (CASE WHEN flaw IS NOT NULL THEN flaw {flaws} END AS flaw)
        FROM (SELECT {checked} FROM (SELECT {parsed} FROM {table.rows}))
    """


def _parsed(wanted: Wanted, spelling: Spelling, options: ReadOptions) -> Iterator[str]:
    for column, decimal in spelling.decimals.items():
        yield f"{numbers.parse_sql(column, decimal, options)} AS {column.sql}_number"
    for column in wanted.ids + wanted.texts + spelling.categories:
        yield f"{numbers.tidied(column.text)} AS {column.sql}_text"
    for name, clock in spelling.clocks.items():
        yield f"{clock.local_sql} AS {name}_wall, {clock.universal_sql} AS {name}_utc"


def _checked(
    table: Table, wanted: Wanted, spelling: Spelling, options: ReadOptions
) -> Iterator[str]:
    for name, clock in spelling.clocks.items():
        time = f"coalesce({name}_wall, {name}_utc)"
        yield f"if({time} BETWEEN {EARLIEST} AND {LATEST - 1}, {time}, NULL) AS {name}"
        yield f"{name}_wall IS NOT NULL AS {name}_local"
        yield f"if({time} IS NULL, {timestamps.blank_sql(clock.cell)}, false) AS {name}_blank"
    for column in spelling.decimals:
        absent = "'-inf'::DOUBLE" if table.sparse and column not in wanted.numbers else _NAN
        yield f"{_number_sql(column, absent, options)} AS {column.sql}"
    yield from (f"{_category_sql(c, table, options)} AS {c.sql}" for c in spelling.categories)
    yield from (f"nullif({c.sql}_text, '') AS {c.sql}" for c in wanted.texts)
    yield from (f"{_id_sql(c)} AS {c.sql}" for c in wanted.ids)
    yield from (f"{_truth_sql(c)} AS {c.sql}" for c in wanted.truths)
    if wanted.embedding:
        yield f"{_embedding_sql(wanted.embedding)} AS embedding"


def _number_sql(column: Column, absent: str, options: ReadOptions) -> str:
    checked = numbers.check_sql(f"{column.sql}_number", options)
    return f"CASE WHEN {column.sql} IS NULL THEN {absent} ELSE {checked} END"


def _id_sql(column: Column) -> str:
    """pandas writes whole ids as 17.0 once one of them is missing."""
    text = f"{column.sql}_text"
    return (
        rf"nullif(if(suffix({text}, '.0'), regexp_replace({text}, '^(\d+)\.0$', '\1'), {text}), '')"
    )


def _category_sql(column: Column, table: Table, options: ReadOptions) -> str:
    markers = literals([*NULL_WORDS, *(marker.strip().lower() for marker in options.missing)])
    cell = f"{column.sql}_text" if table.sparse else f"coalesce({column.sql}_text, '')"
    return f"CASE WHEN lower({cell}) IN ({markers}) THEN '' ELSE {cell} END"


def _truth_sql(column: Column) -> str:
    cell = f"coalesce(lower({trimmed(column.text)}), '')"
    return f"""CASE WHEN {cell} IN ({literals(_YES)}) THEN 1 WHEN {cell} IN ({literals(_NO)}) THEN 0
        WHEN {cell} IN ({literals(NULL_WORDS)}) THEN {_NAN} END"""


def _embedding_sql(columns: list[Column]) -> str:
    """NULL for a row without one. A part that cannot be read is NULL or NaN within it."""
    if len(columns) == 1:
        cell = columns[0].text
        return f"""coalesce(try_cast({cell} AS FLOAT[]),
            CASE WHEN NOT {timestamps.blank_sql(cell)} THEN [try_cast({cell} AS FLOAT)] END)"""
    cells = (c.sql if c.numeric else f"replace({c.sql}, ',', '.')" for c in columns)
    parts = ", ".join(f"try_cast({cell} AS FLOAT)" for cell in cells)
    blank = " AND ".join(timestamps.blank_sql(end.text) for end in (columns[0], columns[-1]))
    return f"CASE WHEN NOT ({blank}) THEN [{parts}] END"


def _flaws(wanted: Wanted, spelling: Spelling) -> list[tuple[str, str]]:
    flaws = []
    if "time" in wanted.times:
        flaws += [("time_blank", "no time"), ("time IS NULL", "a time that cannot be read")]
    for column in wanted.required:
        flaws.append((f"{column.sql} IS NULL", f"no {column.name}"))
        rounded = rf"regexp_full_match({column.sql}, '\d\.\d+E\+\d+')"
        reason = f"a {column.name} that a spreadsheet has rounded, as in 1.2E+11"
        flaws.append((f"if(contains({column.sql}, '+'), {rounded}, false)", reason))
    if wanted.times:  # the limits are those of events
        longest = limits.TEXT_LENGTH
        for column in wanted.ids + wanted.texts + spelling.categories:
            text, name = column.sql, column.name
            flaws += [
                (f"contains({text}, chr(0))", f"a NUL in {name}"),
                (f"length({text}) > {longest}", f"over {longest} characters in {name}"),
            ]
    if wanted.embedding:
        whole = "list_count(embedding) = len(embedding) AND isfinite(list_sum(embedding))"
        whole = f"embedding IS NULL OR coalesce({whole}, false)"
        flaws.append((f"NOT ({whole})", "an embedding with a part that is not a number"))
    return flaws


def _unread(table: Table, stored: str, columns: list[Column]) -> dict[Column, tuple[int, int]]:
    """For each column with cells that could not be read: how many, and how many rows in all."""
    counts = "".join(f", count({column.sql})" for column in columns)
    rows, *read = table.workspace.row(f"SELECT count(*){counts} FROM {stored} WHERE flaw IS NULL")
    return {column: (rows - n, rows) for column, n in zip(columns, read, strict=True) if n < rows}


def _empty(table: Table, stored: str, columns: list[Column]) -> list[Column]:
    """The first rows clear most columns, and only the others are read to the end."""
    for rows in (f"(FROM {stored} LIMIT 1000)", stored):
        if columns:
            tests = ", ".join(f"bool_or(isfinite({column.sql}))" for column in columns)
            filled = table.workspace.row(f"SELECT {tests} FROM {rows} WHERE flaw IS NULL")
            columns = [column for column, some in zip(columns, filled, strict=True) if not some]
    return columns


def _surprised(table: Table, stored: str, wanted: Wanted, spelling: Spelling) -> bool:
    tests = [f"({name} IS NULL AND NOT {name}_blank)" for name in wanted.times]
    tests += [f"(flaw IS NULL AND {column.sql} IS NULL)" for column in spelling.decimals]
    return bool(
        tests and table.workspace.rows(f"SELECT 1 FROM {stored} WHERE {' OR '.join(tests)} LIMIT 1")
    )


def _account(table: Table, stored: str, wanted: Wanted, spelling: Spelling) -> None:
    tally = table.tally
    for flaw, rows in table.workspace.rows(
        f"SELECT flaw, sum(weight) FROM {stored} GROUP BY flaw ORDER BY flaw"
    ):
        if flaw is None:
            tally.used += rows
        else:
            tally.skipped[flaw] += rows
    for column, (cells, _) in _unread(table, stored, list(spelling.decimals)).items():
        word = spelling.surveys[column].examples.get("word")
        example = f", such as {word[:40]!r}" if word else ""
        unusable = f"no usable number in {counted(cells, 'cell')}{example}"
        tally.notes.append(f"{column.name}: {unusable}; counted as missing")
    for column, (cells, rows) in _unread(table, stored, wanted.truths).items():
        # Grades from 0 to 4 would otherwise pass as the few that happen to be 0 or 1.
        if cells > max(1, rows // 100):
            raise InputError(
                f"{column.name!r} must hold 1 or 0, yes or no, but {cells:,} cells hold something "
                f"else; recode it, or add --ignore {column.name!r}"
            )
        tally.notes.append(f"{column.name}: neither 1 nor 0 in {counted(cells, 'cell')}; left out")
