"""Which columns hold numbers, how those are spelled, and the SQL that parses them."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from driftward.cells import LARGEST_NUMBER
from driftward.files.options import ReadOptions
from driftward.files.table import Column, Table, UnsettledError
from driftward.files.workspace import literal, literals

NAN, ABSENT = "'nan'::DOUBLE", "'-inf'::DOUBLE"  # as `cells` codes them
NULL_WORDS = ("", "na", "n/a", "#n/a", "nan", "null")
_NO_NUMBER = (*NULL_WORDS, "none", "nil", "-", "--", "–", "—", ".", "?", "\\n")
_DIGITS_AND_SIGNS = "0123456789.,+-"
_PADDING = ("chr(32)", "chr(9)", "chr(160)", "chr(0)")
_EXPONENT = r"([eE][-+]?\d+)?"


def _pattern(decimal: str) -> str:
    """Numbers with this decimal mark, with or without thousands set apart."""
    group = r"[' ’\x{a0}\x{202f}" + ("," if decimal == "." else ".") + "]"  # noqa: RUF001
    whole = rf"(\d+|[1-9]\d{{0,2}}({group}\d{{3}})+)"
    return rf"[-+]?({whole}([{decimal}]\d*)?|[{decimal}]\d+){_EXPONENT}"


# What a cell can be, in the order of testing. 1.234 and 1,234 fit either decimal mark.
_SHAPES = {
    "whole": r"[-+]?\d+",
    "point?": r"[-+]?[1-9]\d{0,2}\.\d{3}",
    "comma?": r"[-+]?[1-9]\d{0,2},\d{3}",
    "spaced": r"[-+]?\d+([' \x{a0}\x{202f}]\d{3})*",
    "point": _pattern("."),
    "comma": _pattern(","),
    "truth": "(?i)true|false",
}


@dataclass
class Survey:
    """The cells of one column that are not empty, by shape."""

    counts: Counter[str] = field(default_factory=Counter)
    kinds: Counter[str] = field(default_factory=Counter)
    examples: dict[str, str] = field(default_factory=dict)

    @property
    def numeric(self) -> bool:
        """A sensor that often says "Low" still says far more different numbers than words."""
        words = self.counts["word"]
        return (
            self.counts.total() >= 2 * words
            or self.kinds.total() - self.kinds["word"] > 2 * self.kinds["word"]
        )

    @property
    def decimal(self) -> str | None:
        point, comma = self.counts["point"], self.counts["comma"]
        return None if point == comma == 0 else "," if comma > point else "."


def survey(
    table: Table, rows: str, columns: Sequence[Column], options: ReadOptions
) -> dict[Column, Survey]:
    surveys = {column: Survey() for column in columns}
    spelled = {column.sql: column for column in columns if not column.numeric}
    if not spelled:
        return surveys
    shapes = " ".join(
        f"WHEN regexp_full_match(cell, {literal(pattern)}) THEN '{shape}'"
        for shape, pattern in _SHAPES.items()
    )
    cells = ", ".join(f"{column.text} AS {column.sql}" for column in spelled.values())
    found = table.workspace.rows(f"""
        SELECT name, CASE {shapes} ELSE 'word' END AS shape, sum(n), count(*), min(cell)
        FROM (
            SELECT name, n,
                if(try_cast(cell AS DOUBLE) ISNULL, {_plain("cell")}, trim(cell)) AS cell
            FROM (
                SELECT name, cell, count(*) AS n
                FROM (SELECT {cells} FROM {rows}) UNPIVOT (cell FOR name IN ({", ".join(spelled)}))
                GROUP BY ALL
            )
        )
        WHERE lower(cell) NOT IN ({_markers(options)}) GROUP BY ALL
    """)
    for name, shape, count, kinds, example in found:
        one = surveys[spelled[name]]
        one.counts[shape], one.kinds[shape], one.examples[shape] = count, kinds, example
    return surveys


def decimal_marks(
    table: Table, rows: str, surveys: dict[Column, Survey], options: ReadOptions
) -> dict[Column, str]:
    """Each column's decimal mark: as told, as its own cells show, or as its neighbours show."""
    shown = {one.decimal for one in surveys.values() if one.numeric} - {None}
    if table.separator == ";" and rows != table.whole and not (shown or options.decimal):
        raise UnsettledError("a later 1.200 would pass unnoticed")
    shared = shown.pop() if len(shown) == 1 else None
    return {
        column: options.decimal or one.decimal or shared or _unshown(table, column, one)
        for column, one in surveys.items()
    }


def _unshown(table: Table, column: Column, one: Survey) -> str:
    """Nothing shows the mark. That matters only to numbers such as 1,234."""
    # Beside 980, a 1,234 in a comma-separated file is in thousands. So may 1.234 be, elsewhere.
    beside_whole = one.counts["whole"] > 0
    if one.counts["comma?"] and not (beside_whole and table.separator == ","):
        example = one.examples["comma?"]
    elif one.counts["point?"] and beside_whole and table.separator == ";":
        example = one.examples["point?"]
    else:
        return "."
    raise UnsettledError(
        f"{example!r} in {column.name!r} may have decimals or thousands; "
        "name the decimal mark with --decimal . or --decimal ,"
    )


def parse_sql(column: Column, decimal: str, options: ReadOptions) -> str:
    """A cell as a number: NaN where it is marked as missing, NULL where it cannot be read."""
    if column.numeric:
        return f"{column.sql}::DOUBLE"
    # Nearly every cell is settled by the cast, so the rest costs nothing.
    quick = column.text
    if decimal == ",":
        quick = f"CASE WHEN NOT contains({quick}, '.') THEN replace({quick}, ',', '.') END"
    digits = rf"regexp_replace(cell, '[^-+\de{decimal}]', '', 'g')"
    spelled = f"""CASE WHEN list_contains([{_markers(options)}], cell) THEN {NAN}
        WHEN regexp_full_match(cell, {literal(_pattern(decimal))})
            THEN try_cast(replace({digits}, ',', '.') AS DOUBLE)
        WHEN cell = 'true' THEN 1 WHEN cell = 'false' THEN 0
    END"""
    # The lambda only names the cell. Spelled out each time, it makes a wide table slow to plan.
    return f"""coalesce(try_cast({quick} AS DOUBLE), if({column.text} = '', {NAN},
        list_transform([lower({_plain(column.text)})], lambda cell: {spelled})[1]))"""


def check_sql(column: Column, number: str, absent: str, options: ReadOptions) -> str:
    """A parsed number, unless it is a declared marker or too large to be a reading."""
    markers = ", ".join(
        f"try_cast({literal(m.replace(',', '.'))} AS DOUBLE)" for m in options.missing
    )
    declared = f"WHEN {number} IN ({markers}) THEN {NAN}" if markers else ""
    return f"""CASE {declared} WHEN abs({number}) <= {LARGEST_NUMBER} THEN {number}
        WHEN {column.sql} IS NULL THEN {absent} WHEN isnan({number}) THEN {NAN} END"""


def trimmed(text: str) -> str:
    """Without the spaces, tabs and NULs that exports pad their cells with."""
    return f"trim({text}, {' || '.join(_PADDING)})"


def tidied(text: str) -> str:
    """Trimmed, with accents composed. Few cells need either, and looking is far cheaper."""
    bare_ascii = f"strlen({text}) = length({text}) AND {text} >= '!' AND ({text})[-1] >= '!'"
    return f"if({bare_ascii}, {text}, nfc_normalize({trimmed(text)}))"


def _plain(text: str) -> str:
    """With ASCII digits and signs, and a minus in front where accountants put (5) or 5-."""
    wide = "".join(chr(ord(one) + 0xFEE0) for one in _DIGITS_AND_SIGNS)
    narrow = f"translate({trimmed(text)}, '−{wide}', '-{_DIGITS_AND_SIGNS}')"
    return rf"regexp_replace({narrow}, '^\(([\d.,]+)\)$|^([\d.,]+)-$', '-\1\2')"


def _markers(options: ReadOptions) -> str:
    return literals([*_NO_NUMBER, *(marker.strip().lower() for marker in options.missing)])
