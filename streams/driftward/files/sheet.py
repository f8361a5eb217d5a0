"""One file, parsed for a monitor: each column has its role, and each row its place in the tally."""

from dataclasses import dataclass

from driftward import headers, limits
from driftward.config.deployment import AnyMonitorSettings
from driftward.errors import InputError
from driftward.events.standards.measures import FEATURES
from driftward.files.loading import Loaded, load
from driftward.files.options import ReadOptions
from driftward.files.roles import ID_FIELD, SOURCE_FIELD, TRUTH_FIELDS, Roles, context_of
from driftward.files.spelling import Wanted
from driftward.files.table import Column, Table
from driftward.files.tally import Tally, listed
from driftward.files.workspace import literal
from driftward.files.zones import in_utc

_FAMILIAR = tuple(name for name in FEATURES if "_" in name)


@dataclass
class Sheet:
    """`rows` is a relation of the usable rows: `source`, `time`, `position` and parsed columns.

    `numbers`, `categories` and `fields` give the SQL of each feature and field in it, by name.
    """

    rows: str
    numbers: dict[str, str]
    categories: dict[str, str]
    fields: dict[str, str]
    roles: dict[str, str]
    tally: Tally
    holds_events: bool


def parse_sheet(
    table: Table,
    roles: Roles,
    settings: AnyMonitorSettings,
    options: ReadOptions,
    spellings: dict[str, str],
    *,
    reference: bool = False,
) -> Sheet:
    """`spellings` holds the feature names met so far, by key, and gains this file's."""
    if len(roles.features) > limits.FEATURES_PER_SOURCE:
        raise InputError(
            f"{len(roles.features):,} features are over the limit of "
            f"{limits.FEATURES_PER_SOURCE:,}; choose some with --feature, "
            "or name an embedding's columns embedding_0, embedding_1 and so on"
        )
    if not reference:
        _distrust_repeating_id(table, roles, settings, options)
    loaded = load(table, _wanted(roles, settings, reference), options)
    names = _feature_names(roles, loaded, settings, spellings)
    fields = {name: column.sql for name, column in roles.fields.items()}
    source = fields.pop("source", literal(options.source_id or ""))
    if "label_time" in fields:
        fields["label_time"] = "label_time"
    if roles.cohort:
        pairs = ", ".join(f"{literal(name)}, {column.sql}" for name, column in roles.cohort.items())
        fields["cohort"] = f"json_object({pairs})::VARCHAR"
    if roles.embedding:
        _check_embedding(table, loaded)
        fields["embedding"] = "embedding"
    if words := [column.name for column in roles.features if column not in names]:
        table.tally.notes.append(f"ignored, as text: {listed(words)}")
    measured = len(names) > len(loaded.empty) or fields.keys() & {"score", "embedding"}
    return Sheet(
        _usable_rows(table, loaded, roles, settings.timezone, source),
        {names[column]: column.sql for column in loaded.numbers},
        {names[column]: column.sql for column in loaded.categories},
        fields,
        _describe(table, roles, loaded, names, settings),
        table.tally,
        holds_events=bool(measured) or "label" not in fields,
    )


def _wanted(roles: Roles, settings: AnyMonitorSettings, reference: bool) -> Wanted:
    wanted = Wanted(
        features=list(roles.features),
        texts=list(roles.cohort.values()),
        embedding=roles.embedding,
        times={"time": roles.time} if roles.time else {},
        # A golden set's notes and origins would count as features that no scan has.
        categories=None if reference and settings.kind == "wearable" else roles.chosen,
    )
    for name, column in roles.fields.items():
        if name == "label_time":
            wanted.times[name] = [column]
        elif name == "score":
            wanted.numbers.append(column)
        elif name in ("source", "id", "subject_id"):
            wanted.ids.append(column)
        else:
            (wanted.truths if name in TRUTH_FIELDS else wanted.texts).append(column)
    required = ("source", "id") if settings.kind == "scan" else ("source",)
    if not reference:
        wanted.required = [roles.fields[name] for name in required if name in roles.fields]
    return wanted


def _distrust_repeating_id(
    table: Table, roles: Roles, settings: AnyMonitorSettings, options: ReadOptions
) -> None:
    """An `Id` that names the person would make all their readings one resent event."""
    column = roles.fields.get("id")
    if column is None or settings.kind == "scan" or "id" in {*settings.fields, *options.fields}:
        return
    source = roles.fields["source"].sql if "source" in roles.fields else "''"
    ids, moments = table.workspace.row(f"""
        SELECT count(DISTINCT ({source}, {column.sql})),
            count(DISTINCT ({source}, {column.sql}, {", ".join(c.sql for c in roles.time)}))
        FROM {table.head} WHERE {column.text} <> ''
    """)
    if 3 * ids < 2 * moments:
        roles.left_out[roles.fields.pop("id")] = "an identifier that repeats, so not the event id"


def _feature_names(
    roles: Roles, loaded: Loaded, settings: AnyMonitorSettings, spellings: dict[str, str]
) -> dict[Column, str]:
    """A feature keeps its header's spelling, unless that is one of another name.

    `Heart Rate` is the `heart_rate` that topics carry. A header that has `DEVICE_ID` or `Score`
    has been restyled as a whole, so all its names are put back in lower case.
    """
    familiar = _FAMILIAR if settings.kind == "wearable" else ()
    for name in (*context_of(settings), *settings.covariates, *familiar):
        spellings.setdefault(headers.key(name), name)
    contract = {*SOURCE_FIELD.values(), ID_FIELD["scan"], "score", "label"}
    restyled = any(
        headers.key(column.name) == headers.key(name) and column.name != name
        for column in roles.fields.values()
        for name in contract
    )
    names: dict[Column, str] = {}
    used = set()
    for column in loaded.numbers + loaded.categories:
        name = roles.features[column]
        own = (
            headers.words(name) if restyled and name == column.name and not column.reading else name
        )
        known = spellings.setdefault(headers.key(name), own)
        names[column] = known if known not in used else column.name
        if names[column] in used or len(names[column]) > limits.TEXT_LENGTH:
            raise InputError(f"the feature name {names[column][:60]!r} is too long or used twice")
        used.add(names[column])
    return names


def _check_embedding(table: Table, loaded: Loaded) -> None:
    narrowest, widest = table.workspace.row(
        f"SELECT min(len(embedding)), max(len(embedding)) FROM {loaded.table} WHERE flaw IS NULL"
    )
    if narrowest != widest:
        raise InputError(f"the embeddings differ in width, from {narrowest} to {widest}")
    if (widest or 0) > limits.EMBEDDING_WIDTH:
        raise InputError(f"the embeddings are wider than the limit of {limits.EMBEDDING_WIDTH:,}")


def _usable_rows(table: Table, loaded: Loaded, roles: Roles, zone: str, source: str) -> str:
    rows = f"(SELECT *, {source} AS source FROM {loaded.table} WHERE flaw IS NULL)"
    if not roles.time:
        return f"(SELECT *, 0::BIGINT AS time FROM {rows})"
    for time in ["time", *(roles.fields.keys() & {"label_time"})]:
        rows = in_utc(table.workspace, rows, time, zone)
    return rows


def _describe(
    table: Table,
    roles: Roles,
    loaded: Loaded,
    names: dict[Column, str],
    settings: AnyMonitorSettings,
) -> dict[str, str]:
    told = dict.fromkeys(roles.features, "ignored: text (--feature makes it a category)")
    told |= {column: f"ignored: {reason}" for column, reason in roles.left_out.items()}
    for column, name in names.items():
        role = "covariate" if name in settings.covariates else "feature"
        role = "context" if name in context_of(settings) else role
        holds = "categories" if column in loaded.categories else "numbers"
        holds = "empty throughout" if column in loaded.empty else holds
        told[column] = f"{role}{'' if name == column.name else f' {name}'} ({holds})"
    told |= dict.fromkeys(roles.time, "time")
    told |= dict.fromkeys(roles.embedding, "embedding")
    told |= dict.fromkeys(roles.cohort.values(), "cohort")
    told |= {c: ID_FIELD[settings.kind] if n == "id" else n for n, c in roles.fields.items()}
    return {column.name: told[column] for column in table.columns}
