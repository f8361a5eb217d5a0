"""Which columns of a table are wanted, and how their cells are spelled."""

from contextlib import suppress
from dataclasses import dataclass, field, replace

from driftward.files import numbers, timestamps
from driftward.files.numbers import Survey
from driftward.files.options import ReadOptions
from driftward.files.table import Column, Table, UnsettledError
from driftward.files.timestamps import Clock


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


def guess_spelling(table: Table, wanted: Wanted, options: ReadOptions) -> Spelling:
    """From the first rows, if they settle it."""
    try:
        return _find_spelling(table, table.head, wanted, options)
    except UnsettledError:
        return _find_spelling(table, table.whole, wanted, options)


def revise_spelling(
    table: Table, wanted: Wanted, guess: Spelling, doubted: Wanted, options: ReadOptions
) -> Spelling:
    """From every row, which is slow, unless the rows in doubt agree with the guess.

    They mostly do: they have a stray word, which no spelling would read.
    """
    with suppress(UnsettledError):
        found = _find_spelling(
            table, _head_and_unread(table, guess, doubted, options), doubted, options
        )
        same_numbers = found.decimals.items() <= guess.decimals.items() and not found.categories
        if same_numbers and found.clocks.items() <= guess.clocks.items():
            return replace(guess, surveys=guess.surveys | found.surveys)
    return _find_spelling(table, table.whole, wanted, options)


def _head_and_unread(table: Table, guess: Spelling, doubted: Wanted, options: ReadOptions) -> str:
    read = [timestamps.usable_sql(guess.clocks[name].either_sql) for name in doubted.times]
    for column in doubted.features + doubted.numbers:
        read.append(f"isfinite({numbers.parse_sql(column, guess.decimals[column], options)})")
    unread = f"FROM {table.whole} WHERE ({' AND '.join(read)}) IS NOT true"
    return table.workspace.store(f"FROM {table.head} UNION ALL {unread}")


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
