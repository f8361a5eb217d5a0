"""What each column of a file is for: by the flags, then the monitor's `fields`, then its name."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from driftward import headers
from driftward.config.common import Kind
from driftward.config.deployment import AnyMonitorSettings, Config
from driftward.errors import InputError
from driftward.files.options import ReadOptions
from driftward.files.table import Column, Table
from driftward.files.tally import listed

SOURCE_FIELD: dict[Kind, str] = {"wearable": "device_id", "scan": "clinic_id"}
ID_FIELD: dict[Kind, str] = {"wearable": "id", "scan": "scan_id"}
TRUTH_FIELDS = ("flagged", "referred", "label")
_FIELDS: dict[Kind, tuple[str, ...]] = {
    "wearable": ("score", "flagged", "label", "label_time", "monitor"),
    "scan": ("score", "referred", "subject_id", "model_version", "label", "label_time", "monitor"),
}
_NOT_FEATURES = {
    *("time", "embedding", "values", "cohort", "name", "value"),
    *(*SOURCE_FIELD.values(), *ID_FIELD.values(), *_FIELDS["wearable"], *_FIELDS["scan"]),
}


@dataclass
class Roles:
    """`fields` has the contract's names, but `source` and `id` for both kinds of monitor."""

    time: list[Column] = field(default_factory=list)
    fields: dict[str, Column] = field(default_factory=dict)
    cohort: dict[str, Column] = field(default_factory=dict)
    embedding: list[Column] = field(default_factory=list)
    features: dict[Column, str] = field(default_factory=dict)
    chosen: list[Column] = field(default_factory=list)
    """Features that were asked for, and so count even if they hold text."""
    left_out: dict[Column, str] = field(default_factory=dict)

    def taken(self) -> set[Column]:
        named = (*self.fields.values(), *self.cohort.values())
        return {*self.time, *named, *self.embedding, *self.features, *self.left_out}


def check_flags(tables: Sequence[Table], options: ReadOptions) -> None:
    """Each column that a flag names must be in one of the files at least."""
    named = {
        "--feature": options.features,
        "--ignore": options.ignore,
        "--time": options.time,
        "--source": [options.source] if options.source else [],
        "--context": options.context,
        "--cohort": options.cohort,
        "--map": [c for name, c in options.fields.items() if name not in ("name", "value")],
    }
    for flag, names in named.items():
        for name in names:
            if not any(table.find(name) or _under(table, name) for table in tables):
                raise InputError(f"{flag} names {name!r}, but {tables[0].describe()}")


def fitting_monitors(table: Table, config: Config, options: ReadOptions) -> list[str]:
    """The monitor that was named, or those that the file's columns suit best."""
    if options.monitor is not None:
        if options.monitor not in config.monitors:
            raise InputError(f"there is no monitor {options.monitor!r}: {choices(config.monitors)}")
        return [options.monitor]

    def evidence(settings: AnyMonitorSettings) -> tuple[bool, bool, bool, bool]:
        kind, mapping = settings.kind, {**settings.fields, **options.fields}
        source, scan = SOURCE_FIELD[kind], ID_FIELD["scan"]
        is_scan = bool(table.find(mapping.get(scan, scan)))
        return (
            source in settings.fields and bool(table.find(mapping[source])),
            bool(table.find(mapping.get(source, source))),
            is_scan == (kind == "scan"),
            kind == "wearable",
        )

    scores = {name: evidence(settings) for name, settings in config.monitors.items()}
    return [name for name, score in scores.items() if score == max(scores.values())]


def choices(names: Iterable[str]) -> str:
    return f"give --monitor one of {listed(list(names))}"


def assign_roles(table: Table, settings: AnyMonitorSettings, options: ReadOptions) -> Roles:
    mapping = {**settings.fields, **options.fields}
    roles = Roles(left_out=dict.fromkeys(_found(table, options.ignore), "--ignore"))

    def claim(name: str, columns: list[Column]) -> None:
        free = [column for column in columns if column not in roles.taken()]
        if free and name not in roles.fields:
            roles.fields[name] = free[0]

    fields = {"source": SOURCE_FIELD[settings.kind], "id": ID_FIELD[settings.kind]}
    fields |= {name: name for name in _FIELDS[settings.kind]}
    # What the user has said comes first, so that a --source named `id` is not also the event id.
    claim("source", _found(table, [options.source]))
    for name, spelled in fields.items():
        claim(name, _found(table, [mapping.get(spelled)]))
    roles.time = _found(table, options.time) or _found(table, [mapping.get("time")])
    roles.cohort = _cohort(table, mapping, options)
    _claim_chosen_features(table, roles, mapping, options)
    for name, spelled in fields.items():
        claim(name, [column for column in _found(table, [spelled]) if not column.reading])
    if options.source_id and "source" in roles.fields:
        roles.left_out[roles.fields.pop("source")] = "--source-id stands for it"
    roles.time = roles.time or _time_by_name(table, roles.taken())
    if settings.kind == "scan":
        roles.embedding = _embedding(table, mapping.get("embedding", "embedding"), roles.taken())
    _claim_other_features(table, roles, settings, only_chosen=bool(options.features))
    return roles


def _found(table: Table, names: Iterable[str | None]) -> list[Column]:
    return [column for name in names if name and (column := table.find(name))]


def _under(table: Table, parent: str) -> dict[str, Column]:
    """The members of a nested object, by their own names."""
    prefix = f"{parent}."
    return {c.name.removeprefix(prefix): c for c in table.columns if c.name.startswith(prefix)}


def _cohort(table: Table, mapping: dict[str, str], options: ReadOptions) -> dict[str, Column]:
    named = {name: name for name in options.cohort}
    named |= {n.removeprefix("cohort."): c for n, c in mapping.items() if n.startswith("cohort.")}
    cohort = _under(table, mapping.get("cohort", "cohort"))
    for name, spelled in named.items():
        if column := table.find(spelled, f"cohort.{spelled}"):
            cohort[name] = column
    return cohort


def _claim_chosen_features(
    table: Table, roles: Roles, mapping: dict[str, str], options: ReadOptions
) -> None:
    named = [
        (name.removeprefix("values."), table.find(spelled))
        for name, spelled in mapping.items()
        if name not in _NOT_FEATURES and not name.startswith("cohort.")
    ]
    if "values" in mapping:
        named += _under(table, mapping["values"]).items()
    if options.features:
        wanted = {headers.key(name) for name in (*options.features, *options.context)}
        named = [(n, c) for n, c in named if c and wanted & {headers.key(n), headers.key(c.name)}]
    named += [(name, table.find(name)) for name in (*options.features, *options.context)]
    taken = roles.taken()
    for name, column in named:
        if column and column not in taken:
            roles.features.setdefault(column, name)
    roles.chosen = list(roles.features)


def _claim_other_features(
    table: Table, roles: Roles, settings: AnyMonitorSettings, only_chosen: bool
) -> None:
    context = _found(table, context_of(settings))
    taken = roles.taken()
    for column in (column for column in table.columns if column not in taken):
        if only_chosen:
            roles.left_out[column] = "not a --feature"
        elif column.reading or column in context:
            roles.features[column] = column.name
            roles.chosen.append(column)
        elif reason := headers.why_no_feature(column.name):
            roles.left_out[column] = reason
        else:
            roles.features[column] = column.name


def context_of(settings: AnyMonitorSettings) -> tuple[str, ...]:
    return tuple(getattr(settings, "context", ()))


def _time_by_name(table: Table, taken: set[Column]) -> list[Column]:
    free = [column for column in table.columns if column not in taken]
    time, date = (
        column if column in free else None for column in map(table.find, ("time", "date"))
    )
    if time and date and _holds_times_of_day(table, time):
        return [date, time]
    plain = [
        column for column in _found(table, ("time", "timestamp", "datetime")) if column in free
    ]
    likely = plain or [column for column in free if headers.is_time(column.name)]
    if not plain and len(likely) == 1:
        table.tally.notes.append(f"took the time from {likely[0].name}")
    return likely[:1] if plain or len(likely) == 1 else []


def _holds_times_of_day(table: Table, column: Column) -> bool:
    test = rf"regexp_matches({column.text}, '^ *\d\d?:\d\d')"
    return bool(table.workspace.rows(f"SELECT 1 FROM {table.head} WHERE {test} LIMIT 1"))


def _embedding(table: Table, name: str, taken: set[Column]) -> list[Column]:
    part = re.compile(re.escape(headers.key(name)) + r"(\d+)")
    free = [column for column in table.columns if column not in taken]
    numbered = {int(n[1]): c for c in free if (n := part.fullmatch(headers.key(c.name)))}
    whole = [column for column in _found(table, [name]) if column in free]
    return whole or [numbered[number] for number in sorted(numbered)]
