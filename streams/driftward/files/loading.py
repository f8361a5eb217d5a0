"""Parse a table's cells in one pass, and account for every row and every cell that is lost."""

from dataclasses import dataclass

from driftward.errors import InputError
from driftward.files.options import ReadOptions
from driftward.files.parsing import parsing_query
from driftward.files.spelling import Spelling, Wanted, guess_spelling, revise_spelling
from driftward.files.table import Column, Table
from driftward.files.tally import counted
from driftward.files.workspace import EMBEDDING_CELLS


@dataclass
class Loaded:
    """`table` has each column under its `sql`, each of the times, `embedding`, `flaw`, `position`.

    A number is NaN if missing, NULL if unreadable, and -inf if its row does not have it.
    A text is NULL if missing; a category is '' if missing, and NULL if its row does not have it.
    """

    table: str
    numbers: list[Column]
    categories: list[Column]
    empty: list[Column]


@dataclass
class _Parsed:
    """Of the `usable` rows, `unread` counts each column's cells that could not be read, if any."""

    table: str
    usable: int
    weight: int
    unread: dict[Column, int]
    unread_times: list[str]


def load(table: Table, wanted: Wanted, options: ReadOptions) -> Loaded:
    """Spellings are guessed from the first rows, and from all if any cell then fails to parse."""
    guess = spelling = guess_spelling(table, wanted, options)
    parsed = _parse(table, wanted, guess, options)
    if doubted := _doubted(wanted, parsed):
        spelling = revise_spelling(table, wanted, guess, doubted, options)
        if spelling != guess:
            parsed = _parse(table, wanted, spelling, options)
    _account(table, parsed, spelling)
    numeric = [column for column in wanted.features if column in spelling.decimals]
    return Loaded(parsed.table, numeric, spelling.categories, _empty(table, parsed.table, numeric))


def _parse(table: Table, wanted: Wanted, spelling: Spelling, options: ReadOptions) -> _Parsed:
    workspace, columns = table.workspace, [*spelling.decimals, *wanted.truths]
    width = len(table.columns) + EMBEDDING_CELLS * (len(wanted.embedding) == 1)
    stored = workspace.spool(parsing_query(table, wanted, spelling, options), width)
    counts = "".join(f", count(*) - count({column.sql})" for column in columns)
    usable, weight, *unread = workspace.row(
        f"SELECT count(*), coalesce(sum(weight), 0){counts} FROM {stored} WHERE flaw IS NULL"
    )
    return _Parsed(
        stored,
        usable,
        weight,
        {column: cells for column, cells in zip(columns, unread, strict=True) if cells},
        [
            t
            for t in wanted.times
            if workspace.rows(f"SELECT 1 FROM {stored} WHERE {t}_unread LIMIT 1")
        ],
    )


def _doubted(wanted: Wanted, parsed: _Parsed) -> Wanted | None:
    """The columns with cells that another spelling might read."""
    doubted = Wanted(
        features=[column for column in wanted.features if column in parsed.unread],
        numbers=[column for column in wanted.numbers if column in parsed.unread],
        times={name: wanted.times[name] for name in parsed.unread_times},
    )
    return None if doubted == Wanted() else doubted


def _empty(table: Table, stored: str, columns: list[Column]) -> list[Column]:
    """The first rows clear most columns, and only the others are read to the end."""
    for rows in (f"(FROM {stored} LIMIT 1000)", stored):
        if columns:
            tests = ", ".join(f"bool_or(isfinite({column.sql}))" for column in columns)
            filled = table.workspace.row(f"SELECT {tests} FROM {rows} WHERE flaw IS NULL")
            columns = [column for column, some in zip(columns, filled, strict=True) if not some]
    return columns


def _account(table: Table, parsed: _Parsed, spelling: Spelling) -> None:
    tally = table.tally
    tally.used += parsed.weight
    flaws = f"SELECT flaw, sum(weight) FROM {parsed.table} WHERE flaw NOTNULL GROUP BY 1 ORDER BY 1"
    tally.skipped.update(dict(table.workspace.rows(flaws)))
    for column, cells in parsed.unread.items():
        if column in spelling.decimals:
            word = spelling.surveys[column].examples.get("word")
            example = f", such as {word[:40]!r}" if word else ""
            note = f"no usable number in {counted(cells, 'cell')}{example}; counted as missing"
        elif cells <= max(1, parsed.usable // 100):
            note = f"neither 1 nor 0 in {counted(cells, 'cell')}; left out"
        else:  # Grades from 0 to 4 would otherwise pass as the few that happen to be 0 or 1.
            raise InputError(
                f"{column.name!r} must hold 1 or 0, yes or no, but {cells:,} cells hold something "
                f"else; recode it, or add --ignore {column.name!r}"
            )
        tally.notes.append(f"{column.name}: {note}")
