"""The flags that say how to read a file, shared by the commands that read one."""

from pathlib import Path
from typing import Annotated, Any

import typer

from driftward.cli.options import flag_group
from driftward.errors import InputError
from driftward.files.options import ReadOptions


def _flag(name: str, text: str, metavar: str = "COLUMN") -> Any:
    return typer.Option(name, help=text, metavar=metavar)


Many = list[str] | None
One = str | None

Files = Annotated[
    list[Path],
    typer.Argument(
        metavar="FILE...",
        help="CSV, TSV, JSON Lines, FHIR, Open mHealth, Parquet or xlsx; - for standard input.",
    ),
]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Print each column's role and stop.")]
Monitor = Annotated[One, _flag("--monitor", "The monitor that takes the files.", "NAME")]
Features = Annotated[Many, _flag("--feature", "Only this feature. May be repeated.")]
Ignore = Annotated[Many, _flag("--ignore", "Leave this column out. May be repeated.")]
Time = Annotated[Many, _flag("--time", "The time. Twice for a date and a time of day.")]
Source = Annotated[One, _flag("--source", "The device or clinic.")]
SourceId = Annotated[One, _flag("--source-id", "One source for every row.", "TEXT")]
Context = Annotated[Many, _flag("--context", "What the wearer was doing. May be repeated.")]
Cohort = Annotated[Many, _flag("--cohort", "A cohort field. May be repeated.")]
Map = Annotated[Many, _flag("--map", "Any other field, or a feature's new name.", "FIELD=COLUMN")]
TimeFormat = Annotated[
    One, _flag("--time-format", "Such as %d/%m/%Y; or s, ms, us, ns or excel.", "FORMAT")
]
Encoding = Annotated[One, _flag("--encoding", "Such as cp1252, if not Unicode.", "NAME")]
Decimal = Annotated[One, _flag("--decimal", "The decimal mark, where it is unclear.", ".|,")]
Missing = Annotated[Many, _flag("--missing", "A marker of no value, such as -200.", "TEXT")]
Sheet = Annotated[One, _flag("--sheet", "A workbook's sheet, if not the longest.", "NAME")]


def read_options(
    *,
    monitor: Monitor = None,
    feature: Features = None,
    ignore: Ignore = None,
    time: Time = None,
    source: Source = None,
    source_id: SourceId = None,
    context: Context = None,
    cohort: Cohort = None,
    mapped: Map = None,
    time_format: TimeFormat = None,
    encoding: Encoding = None,
    decimal: Decimal = None,
    missing: Missing = None,
    sheet: Sheet = None,
) -> ReadOptions:
    return ReadOptions(
        monitor=monitor,
        features=tuple(feature or ()),
        ignore=tuple(ignore or ()),
        time=tuple(time or ()),
        source=source,
        source_id=source_id,
        context=tuple(context or ()),
        cohort=tuple(cohort or ()),
        fields=dict(map(_field_and_column, mapped or ())),
        time_format=time_format,
        encoding=encoding,
        decimal=decimal,
        missing=tuple(missing or ()),
        sheet=sheet,
    )


with_reading_flags = flag_group(read_options, "options")


def _field_and_column(text: str) -> tuple[str, str]:
    field, _, column = text.partition("=")
    if not field.strip() or not column.strip():
        raise InputError(f"--map takes FIELD=COLUMN, as in --map score=probability, not {text!r}.")
    return field.strip(), column.strip()
