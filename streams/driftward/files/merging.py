"""Several files' rows as one ordered stream of `Rows`, a bounded piece at a time."""

from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from itertools import pairwise
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from driftward import cells
from driftward.arrays import Floats, Texts
from driftward.events.gathering import cohort_text
from driftward.events.rows import Rows
from driftward.files.sheet import Sheet
from driftward.files.workspace import Workspace

_BATCH_CELLS = 1_000_000
_EMBEDDING_CELLS = 500  # what an embedding is taken to weigh, before its width is known
_ABSENT, _NAN = "'-inf'::DOUBLE", "'nan'::DOUBLE"
_NUMBER_FIELDS = ("score", "flagged", "referred", "label")
_EVENT_FIELDS = (*_NUMBER_FIELDS[:-1], "id", "subject_id", "model_version", "cohort", "embedding")


def merged_rows(
    workspace: Workspace, sheets: Sequence[Sheet], *, reference: bool = False
) -> Iterator[tuple[str, Rows]]:
    """Events by source, time and place in the files. A reference keeps its order and labels."""
    numbers = list(dict.fromkeys(name for sheet in sheets for name in sheet.numbers))
    categories = list(dict.fromkeys(name for sheet in sheets for name in sheet.categories))
    wanted = (*_EVENT_FIELDS, "label") if reference else _EVENT_FIELDS
    fields = [name for name in wanted if any(name in sheet.fields for sheet in sheets)]
    width = 4 + len(numbers) + len(categories) + len(fields)
    workspace.make_room(width)
    union = _union(
        workspace, [_select(one, at, numbers, categories, fields) for at, one in enumerate(sheets)]
    )
    # Sorting by a source's rank is quicker than by its name, and so is finding where it ends.
    ranks = workspace.store(f"""
        SELECT source, (row_number() OVER (ORDER BY source) - 1)::INTEGER AS rank
        FROM (SELECT DISTINCT source FROM ({union})) ORDER BY rank
    """)
    sources = [source for (source,) in workspace.rows(f"SELECT source FROM {ranks}")]
    query = f"""
        SELECT * EXCLUDE (source, place) FROM ({union}) JOIN {ranks} USING (source)
        ORDER BY {"place" if reference else "rank, time, place"}
    """
    size = _BATCH_CELLS // (width + _EMBEDDING_CELLS * ("embedding" in fields))
    with workspace.database.cursor() as cursor:
        for batch in cursor.sql(query).to_arrow_reader(size):
            rows, rank = _rows_of(batch, numbers, categories, fields), _array(batch["rank"])
            cuts = [0, *(np.flatnonzero(np.diff(rank)) + 1).tolist(), len(rank)]
            for start, end in pairwise(cuts):
                yield sources[rank[start]], _without_absent(rows[start:end])


def _union(workspace: Workspace, selects: list[str]) -> str:
    """Files are copied into one table in turn: a query over all would hold blocks for each."""
    if len(selects) == 1:
        return selects[0]
    table = workspace.store(selects[0])
    for select in selects[1:]:
        workspace.rows(f"INSERT INTO {table} {select}")
    return f"FROM {table}"


def _select(
    sheet: Sheet, file: int, numbers: list[str], categories: list[str], fields: list[str]
) -> str:
    columns = ["source", "time", f"({file}::BIGINT << 40) + position AS place"]
    for at, name in enumerate(numbers):
        columns.append(f"coalesce({sheet.numbers.get(name, _ABSENT)}, {_NAN}) AS number{at}")
    for at, name in enumerate(categories):
        columns.append(f"{sheet.categories.get(name, 'NULL::VARCHAR')} AS category{at}")
    for name in fields:
        cell = sheet.fields.get(name, "NULL")
        if name in _NUMBER_FIELDS:
            columns.append(f"coalesce({cell}, {_NAN}) AS {name}")
        else:
            columns.append(f"{cell}::{'FLOAT[]' if name == 'embedding' else 'VARCHAR'} AS {name}")
    return f"SELECT {', '.join(columns)} FROM {sheet.rows}"


def _rows_of(batch: Any, numbers: list[str], categories: list[str], fields: list[str]) -> Rows:
    names = tuple(sorted({*numbers, *categories}))  # as a topic's decoder orders them
    values = np.full((len(names), batch.num_rows), cells.ABSENT)
    for at, name in enumerate(numbers):
        values[names.index(name)] = _array(batch[f"number{at}"])
    texts: dict[float, str] = {}
    for at, name in enumerate(categories):
        coded = _coded(batch[f"category{at}"], texts)
        np.copyto(values[names.index(name)], coded, where=coded != cells.ABSENT)
    columns = {name: _field(name, batch[name]) for name in fields}
    return Rows(_array(batch["time"]).copy(), names, values, texts, columns)


def _coded(column: Any, texts: dict[float, str]) -> Floats:
    def cell(text: str) -> float:
        if not text:
            return np.nan
        code = cells.category(text)
        texts[code] = text
        return code

    return _each_distinct(column, cell, cells.ABSENT).astype(np.float64)


def _field(name: str, column: Any) -> NDArray[Any]:
    if name in _NUMBER_FIELDS:
        return _array(column).copy()
    if name == "embedding":
        return _embeddings(column)
    return _each_distinct(column, _cohort if name == "cohort" else str, None)


def _embeddings(column: Any) -> NDArray[np.float32]:
    present = np.diff(_array(column.offsets)) > 0
    parts = _array(column.flatten())
    matrix = np.full((len(column), len(parts) // max(present.sum(), 1)), np.nan, np.float32)
    matrix[present] = parts.reshape(matrix[present].shape)
    return matrix


@lru_cache(4_096)
def _cohort(text: str) -> str | None:
    return cohort_text({name: value for name, value in msgspec.json.decode(text).items() if value})


def _each_distinct(column: Any, convert: Callable[[str], object], null: object) -> Texts:
    coded = column.dictionary_encode(null_encoding="encode")
    distinct = [null if text is None else convert(text) for text in coded.dictionary.to_pylist()]
    converted: Texts = np.array(distinct, dtype=object)[_array(coded.indices)]
    return converted


def _array(column: Any) -> NDArray[Any]:
    # Arrow's own to_numpy imports pandas, where that is installed: a second of start-up.
    return np.from_dlpack(column)


def _without_absent(rows: Rows) -> Rows:
    """Drop the features and fields that only other sources have."""
    fields = {name: column for name, column in rows.fields.items() if _any_given(column)}
    names, values = rows.names, rows.values
    if (values[:, 0] == cells.ABSENT).any():
        given = (values != cells.ABSENT).any(axis=1)
        names, values = tuple(np.array(names, dtype=object)[given]), values[given]
    return Rows(rows.time, names, values, rows.texts, fields)


def _any_given(column: NDArray[Any]) -> bool:
    if column.dtype == object:
        return any(cell is not None for cell in column)
    return not np.isnan(column).all()
