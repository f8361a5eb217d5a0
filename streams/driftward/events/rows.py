"""One source's events in columns: what the engine takes, from a topic or from a file."""

from collections.abc import Sequence
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from driftward.arrays import Bools, Floats, Ints
from driftward.cells import ABSENT


class Rows(msgspec.Struct, eq=False):
    """Events of one source, in the order of their arrival.

    `values` has a row for each of `names` and a column for each event, coded as `cells` says.
    `texts` gives the text of each category in it. `fields` holds the optional parts of an event,
    each present only if some event has it, with NaN or None where one does not:

    - `score`, `flagged`, `referred`: float64
    - `id` (a scan's `scan_id`), `subject_id`, `model_version`: text, in object arrays
    - `cohort`: a JSON object with sorted keys and text values, as text
    - `embedding`: float32, a row for each event
    """

    time: Ints
    names: tuple[str, ...]
    values: Floats
    texts: dict[float, str] = {}
    fields: dict[str, NDArray[Any]] = {}

    def __len__(self) -> int:
        return len(self.time)

    def __getitem__(self, events: slice | Ints | Bools) -> "Rows":
        fields = {name: column[events] for name, column in self.fields.items()}
        return Rows(self.time[events], self.names, self.values[:, events], self.texts, fields)

    def feature(self, name: str) -> Floats:
        if name not in self.names:
            return np.full(len(self), ABSENT)
        column: Floats = self.values[self.names.index(name)]
        return column

    def aligned(self, names: tuple[str, ...]) -> "Rows":
        """The same events with exactly these features, in this order."""
        if names == self.names:
            return self
        values = np.full((len(names), len(self)), ABSENT)
        if names[: len(self.names)] == self.names:  # A source's names only grow.
            values[: len(self.names)] = self.values
        else:
            own = {name: row for row, name in enumerate(self.names)}
            shared = [row for row, name in enumerate(names) if name in own]
            values[shared] = self.values[[own[names[row]] for row in shared]]
        return Rows(self.time, names, values, self.texts, self.fields)


def no_rows() -> Rows:
    return Rows(np.empty(0, np.int64), (), np.empty((0, 0)))


def concatenate(pieces: Sequence[Rows]) -> Rows:
    """Join runs of events, which may differ in their features and fields."""
    pieces = [piece for piece in pieces if len(piece)]
    if len(pieces) < 2:
        return pieces[0] if pieces else no_rows()
    names = tuple(dict.fromkeys(name for piece in pieces for name in piece.names))
    samples = {name: column for piece in pieces for name, column in piece.fields.items()}
    return Rows(
        np.concatenate([piece.time for piece in pieces]),
        names,
        np.concatenate([piece.aligned(names).values for piece in pieces], axis=1),
        {cell: text for piece in pieces for cell, text in piece.texts.items()},
        {
            name: np.concatenate([_field(piece, name, sample) for piece in pieces])
            for name, sample in samples.items()
        },
    )


def _field(rows: Rows, name: str, sample: NDArray[Any]) -> NDArray[Any]:
    if name in rows.fields:
        return rows.fields[name]
    blank = None if sample.dtype == object else np.nan
    return np.full((len(rows), *sample.shape[1:]), blank, sample.dtype)
