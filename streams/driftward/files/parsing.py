"""The SQL that parses the wanted cells of a row, and says why the row cannot be used."""

from collections.abc import Iterator

from driftward import limits
from driftward.files import numbers, timestamps
from driftward.files.numbers import ABSENT, NAN, NULL_WORDS, trimmed
from driftward.files.options import ReadOptions
from driftward.files.spelling import Spelling, Wanted
from driftward.files.table import Column, Table
from driftward.files.workspace import literal, literals

_YES = ("1", "1.0", "1,0", "true", "t", "yes", "y", "positive")
_NO = ("0", "0.0", "0,0", "false", "f", "no", "n", "negative")


def parsing_query(table: Table, wanted: Wanted, spelling: Spelling, options: ReadOptions) -> str:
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
        usable = timestamps.usable_sql(time)
        yield f"if({usable}, {time}, NULL) AS {name}"
        yield f"{name}_wall IS NOT NULL AS {name}_local"
        yield f"if({usable}, false, NOT {timestamps.blank_sql(clock.cell)}) AS {name}_unread"
    for column in spelling.decimals:
        absent = ABSENT if table.sparse and column not in wanted.numbers else NAN
        checked = numbers.check_sql(column, f"{column.sql}_number", absent, options)
        yield f"{checked} AS {column.sql}"
    yield from (f"{_category_sql(c, table, options)} AS {c.sql}" for c in spelling.categories)
    yield from (f"nullif({c.sql}_text, '') AS {c.sql}" for c in wanted.texts)
    yield from (f"{_id_sql(c)} AS {c.sql}" for c in wanted.ids)
    yield from (f"{_truth_sql(c)} AS {c.sql}" for c in wanted.truths)
    if wanted.embedding:
        yield f"{_embedding_sql(wanted.embedding)} AS embedding"


def _id_sql(column: Column) -> str:
    """pandas writes whole ids as 17.0 once one of them is missing."""
    text = f"{column.sql}_text"
    whole = rf"regexp_replace({text}, '^(\d+)\.0$', '\1')"
    return f"CASE WHEN suffix({text}, '.0') THEN {whole} WHEN {text} <> '' THEN {text} END"


def _category_sql(column: Column, table: Table, options: ReadOptions) -> str:
    markers = literals([*NULL_WORDS, *(marker.strip().lower() for marker in options.missing)])
    cell = f"{column.sql}_text" if table.sparse else f"coalesce({column.sql}_text, '')"
    return f"CASE WHEN lower({cell}) IN ({markers}) THEN '' ELSE {cell} END"


def _truth_sql(column: Column) -> str:
    cell = f"coalesce(lower({trimmed(column.text)}), '')"
    return f"""CASE WHEN {cell} IN ({literals(_YES)}) THEN 1 WHEN {cell} IN ({literals(_NO)}) THEN 0
        WHEN {cell} IN ({literals(NULL_WORDS)}) THEN {NAN} END"""


def _embedding_sql(columns: list[Column]) -> str:
    """NULL for a row without one. A part that cannot be read is NULL or NaN within it."""
    if len(columns) == 1:
        cell = columns[0].text
        return f"""coalesce(try_cast({columns[0].sql} AS FLOAT[]),
            CASE WHEN NOT {timestamps.blank_sql(cell)} THEN [try_cast({cell} AS FLOAT)] END)"""
    numeric = all(column.numeric for column in columns)
    cells = ", ".join(column.sql if numeric else column.text for column in columns)
    part = "coalesce(try_cast(part AS FLOAT), try_cast(replace(part::VARCHAR, ',', '.') AS FLOAT))"
    blank = " AND ".join(timestamps.blank_sql(end.text) for end in (columns[0], columns[-1]))
    return f"CASE WHEN NOT ({blank}) THEN list_transform([{cells}], lambda part: {part}) END"


def _flaws(wanted: Wanted, spelling: Spelling) -> list[tuple[str, str]]:
    flaws = []
    if "time" in wanted.times:
        flaws += [("time_unread", "a time that cannot be read"), ("time IS NULL", "no time")]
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
                (
                    f"strlen({text}) > {longest} AND length({text}) > {longest}",
                    f"over {longest} characters in {name}",
                ),
            ]
    if wanted.embedding:
        whole = "list_count(embedding) = len(embedding) AND isfinite(list_sum(embedding))"
        whole = f"embedding IS NULL OR coalesce({whole}, false)"
        flaws.append((f"NOT ({whole})", "an embedding with a part that is not a number"))
    return flaws
