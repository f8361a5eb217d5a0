"""The columns that several files share, on their way from SQL through Arrow to `Rows`."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any

import msgspec
import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from driftward import cells
from driftward.arrays import Embeddings, Floats, Texts
from driftward.events.gathering import cohort_text
from driftward.events.rows import Rows
from driftward.files.arrow import Batch, as_arrow, as_numpy
from driftward.files.numbers import ABSENT, NAN
from driftward.files.sheet import Sheet
from driftward.files.workspace import EMBEDDING_CELLS

_NUMBER_FIELDS = ("score", "flagged", "referred", "label")
_EVENT_FIELDS = (*_NUMBER_FIELDS[:-1], "id", "subject_id", "model_version", "cohort", "embedding")


class SharedColumns:
    def __init__(self, sheets: Sequence[Sheet], *, labels: bool) -> None:
        self._categories = sorted({name for sheet in sheets for name in sheet.categories})
        numbers = {name for sheet in sheets for name in sheet.numbers}
        self._names = tuple(sorted({*numbers, *self._categories}))  # as a topic's decoder has them
        wanted = (*_EVENT_FIELDS, "label") if labels else _EVENT_FIELDS
        self._fields = [name for name in wanted if any(name in sheet.fields for sheet in sheets)]
        self._numbers = [f"number{at}" for at in range(len(self._names))]
        self.width = len(self._names) + EMBEDDING_CELLS * ("embedding" in self._fields)

    def cells_of(self, sheet: Sheet) -> str:
        """The SQL for these columns in one sheet, which may lack some."""
        columns = [
            f"coalesce({sheet.numbers.get(name, ABSENT)}, {NAN}) AS {column}"
            for name, column in zip(self._names, self._numbers, strict=True)
        ]
        for at, name in enumerate(self._categories):
            columns.append(f"{sheet.categories.get(name, 'NULL::VARCHAR')} AS category{at}")
        for name in self._fields:
            columns.append(f"{_field_sql(name, sheet.fields.get(name, 'NULL'))} AS {name}")
        return ", ".join(columns)

    def packed(self, batch: Batch) -> Batch:
        """With each row's numbers side by side, so that sorting moves them as one."""
        if not self._numbers:
            return batch
        matrix = np.column_stack([as_numpy(batch[column]) for column in self._numbers])
        numbers = pa.FixedSizeListArray.from_arrays(as_arrow(matrix), len(self._numbers))
        return batch.drop_columns(self._numbers).append_column("numbers", numbers)

    def rows_of(self, packed: Batch) -> Rows:
        numbers = as_numpy(packed["numbers"].flatten()) if self._numbers else np.empty(0)
        values = numbers.reshape(len(packed), len(self._names)).T.copy()
        texts: dict[float, str] = {}
        for at, name in enumerate(self._categories):
            coded = _coded(packed[f"category{at}"], texts)
            np.copyto(values[self._names.index(name)], coded, where=coded != cells.ABSENT)
        fields = {name: _field(name, packed[name]) for name in self._fields}
        return Rows(as_numpy(packed["time"]).copy(), self._names, values, texts, fields)


def _field_sql(name: str, cell: str) -> str:
    if name in _NUMBER_FIELDS:
        return f"coalesce({cell}, {NAN})"
    return f"{cell}::{'FLOAT[]' if name == 'embedding' else 'VARCHAR'}"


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
        return as_numpy(column).copy()
    if name == "embedding":
        return _embeddings(column)
    return _each_distinct(column, _cohort if name == "cohort" else str, None)


def _embeddings(column: Any) -> Embeddings:
    present = np.diff(as_numpy(column.offsets)) > 0
    parts = as_numpy(column.flatten())
    matrix = np.full((len(column), len(parts) // max(present.sum(), 1)), np.nan, np.float32)
    matrix[present] = parts.reshape(matrix[present].shape)
    return matrix


@lru_cache(4_096)
def _cohort(text: str) -> str | None:
    return cohort_text({name: value for name, value in msgspec.json.decode(text).items() if value})


def _each_distinct(column: Any, convert: Callable[[str], object], null: object) -> Texts:
    coded = column.dictionary_encode(null_encoding="encode")
    distinct = [null if text is None else convert(text) for text in coded.dictionary.to_pylist()]
    converted: Texts = np.array(distinct, dtype=object)[as_numpy(coded.indices)]
    return converted
