"""Files as the events and labels that they record, for `replay` and `send`."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from driftward.config.deployment import AnyMonitorSettings, Config
from driftward.errors import InputError
from driftward.events.rows import Rows
from driftward.files.formats import display_name, open_table
from driftward.files.long_form import widen
from driftward.files.merging import merged_rows
from driftward.files.options import ReadOptions
from driftward.files.roles import (
    ID_FIELD,
    SOURCE_FIELD,
    Roles,
    assign_roles,
    check_flags,
    choices,
    context_of,
    fitting_monitors,
)
from driftward.files.sheet import Sheet, parse_sheet
from driftward.files.table import Table
from driftward.files.tally import Tally, counted
from driftward.files.workspace import Workspace, literal, open_workspace, reading
from driftward.records.cases import Label
from driftward.times import to_datetime

_LABELS_A_FETCH = 10_000


@dataclass
class Recording:
    """`sheets` has each file that holds anything, with its monitor; `tallies` has every file."""

    workspace: Workspace
    config: Config
    sheets: list[tuple[str, Sheet]]
    tallies: list[Tally]
    named_monitor: str | None

    @property
    def event_count(self) -> int:
        counts = (f"SELECT count(*) FROM {s.rows}" for _, s in self.sheets if s.holds_events)
        return sum(self.workspace.row(count)[0] for count in counts)

    def events(self) -> Iterator[tuple[str, str, Rows]]:
        """Monitor, source and rows. A long source comes in several pieces, one after another."""
        for monitor, sheets in self._event_sheets().items():
            for source, rows in merged_rows(self.workspace, sheets):
                yield monitor, source, rows

    def labels(self) -> Iterator[Label]:
        for monitor, sheet in self.sheets:
            if "label" in sheet.fields:
                yield from self._labels_of(monitor, sheet)

    def without_context(self) -> list[str]:
        """The wearable monitors to which these files give no context channel."""
        return [
            monitor
            for monitor, sheets in self._event_sheets().items()
            if (settings := self.config.monitors[monitor]).kind == "wearable"
            and not any({*s.numbers, *s.categories} & {*context_of(settings)} for s in sheets)
        ]

    def _event_sheets(self) -> dict[str, list[Sheet]]:
        by_monitor: dict[str, list[Sheet]] = {}
        for monitor, sheet in self.sheets:
            if sheet.holds_events:
                by_monitor.setdefault(monitor, []).append(sheet)
        return by_monitor

    def _labels_of(self, monitor: str, sheet: Sheet) -> Iterator[Label]:
        kind, fields = self.config.monitors[monitor].kind, sheet.fields
        default = literal(monitor if sheet.holds_events else self.named_monitor or "")
        with self.workspace.database.cursor() as cursor:
            cursor.execute(f"""
                SELECT source, {fields["id"]}, coalesce({fields.get("monitor", "NULL")}, {default}),
                    coalesce({fields.get("label_time", "NULL")}, time) AS known, {fields["label"]}
                FROM {sheet.rows} WHERE {_labelled(sheet)} ORDER BY known, position
            """)
            while rows := cursor.fetchmany(_LABELS_A_FETCH):
                for source, case, name, time, label in rows:
                    yield Label(kind, source, case, name, to_datetime(time), int(label))


@contextmanager
def open_recording(
    paths: Sequence[Path], config: Config, options: ReadOptions
) -> Iterator[Recording]:
    """Parse every file first, so that a fault in the last one leaves nothing half done."""
    with open_workspace() as workspace:
        tables = []
        for path in paths:
            with reading(display_name(path)):
                tables.append(widen(open_table(workspace, path, options), options))
        if filled := [table for table in tables if table.columns]:
            check_flags(filled, options)
        spellings: dict[str, str] = {}
        sheets = []
        for table in filled:
            with reading(table.tally.file):
                monitor, *others = fitting_monitors(table, config, options)
                sheet = _parse(table, config.monitors[monitor], options, spellings)
                if others and sheet.holds_events:
                    raise InputError(f"several monitors fit: {choices([monitor, *others])}")
                sheets.append((monitor, sheet))
        yield Recording(workspace, config, sheets, [t.tally for t in tables], options.monitor)


def _parse(
    table: Table, settings: AnyMonitorSettings, options: ReadOptions, spellings: dict[str, str]
) -> Sheet:
    roles = assign_roles(table, settings, options)
    _require_time_and_source(table, roles, settings, options)
    sheet = parse_sheet(table, roles, settings, options, spellings)
    if not sheet.holds_events:
        if "id" not in sheet.fields:
            raise InputError(f"labels need a {ID_FIELD[settings.kind]} column; {table.describe()}")
        _skip_unlabelled(table, sheet)
        return sheet
    outputs = sheet.fields.keys() & {"score", "flagged", "embedding"}
    if not (sheet.numbers or sheet.categories or outputs or settings.kind == "scan"):
        raise InputError(f"no column holds numbers; choose one with --feature: {table.describe()}")
    if "id" not in sheet.fields and (settings.kind == "scan" or "label" in sheet.fields):
        return _with_ids(table.workspace, sheet)
    return sheet


def _require_time_and_source(
    table: Table, roles: Roles, settings: AnyMonitorSettings, options: ReadOptions
) -> None:
    wants = []
    if not roles.time:
        wants.append("the time column with --time")
    if "source" not in roles.fields and not options.source_id:
        whole = "one source for the whole file with --source-id"
        column = f"the column that stands for {SOURCE_FIELD[settings.kind]} with --source"
        has_candidate = any(not one.reading and one not in roles.time for one in table.columns)
        wants.append(f"{column} (or {whole})" if has_candidate else whole)
    if wants:
        raise InputError(f"name {' and '.join(wants)}; {table.describe()}")


def _labelled(sheet: Sheet) -> str:
    return f"{sheet.fields['label']} IN (0, 1) AND {sheet.fields['id']} IS NOT NULL"


def _skip_unlabelled(table: Table, sheet: Sheet) -> None:
    (labels,) = table.workspace.row(f"SELECT count(*) FROM {sheet.rows} WHERE {_labelled(sheet)}")
    if unlabelled := sheet.tally.used - labels:
        sheet.tally.skipped["no label, or no id for it"] += unlabelled
    sheet.tally.used = labels
    sheet.tally.notes.append(f"read as {counted(labels, 'label')}")


def _with_ids(workspace: Workspace, sheet: Sheet) -> Sheet:
    """Ids made from each row's content: the same in any order, and different for equal rows."""
    cells = sorted((sheet.numbers | sheet.categories).items())
    content = ["source", "time", *(cell for _, cell in cells)]
    content += [sheet.fields[name] for name in ("score", "subject_id") if name in sheet.fields]
    if "embedding" in sheet.fields:
        content.append("embedding[:8]")
    joined = ", ".join(f"{cell}::VARCHAR" for cell in content)
    rows = workspace.store(f"""
        SELECT *, digest || '-' || row_number() OVER equal_rows AS made_id
        FROM (SELECT *, md5(concat_ws('|', {joined}))[:16] AS digest FROM {sheet.rows})
        WINDOW equal_rows AS (PARTITION BY digest ORDER BY position)
    """)
    return replace(sheet, rows=rows, fields=sheet.fields | {"id": "made_id"})
