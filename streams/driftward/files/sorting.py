"""Sort more rows than memory holds: sorted runs on disk, merged one range of keys at a time.

DuckDB's own sort takes over twice as long once it has to spill.
"""

from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator, Sequence
from math import isqrt
from pathlib import Path
from random import Random
from typing import TypeAlias

import numpy as np
import pyarrow as pa

from driftward.files.arrow import Batch, as_arrow, as_numpy

Key: TypeAlias = tuple[float, ...]

_BYTES_A_RUN = 16 * 2**20
_MOST_RUNS = 200
_SAMPLES_A_RUN = 64
_LAST: Key = (np.inf,)


def in_order(
    batches: Iterable[Batch], keys: Sequence[str], new_file: Callable[[], Path]
) -> Iterator[Batch]:
    """The same rows, in batches of about a run's size. No two rows may agree in all `keys`."""
    runs = [_Run(_sorted(batch, keys), keys, new_file()) for batch in _joined(batches)]
    if len(runs) > _MOST_RUNS:
        # Each range takes a slice of every run that it overlaps. Merged runs overlap no more.
        size = isqrt(len(runs))
        groups = [runs[at : at + size] for at in range(0, len(runs), size)]
        runs = [_Run(batch, keys, new_file()) for one in groups for batch in _merged(one, keys)]
    return _merged(runs, keys)


class _Run:
    """A sorted batch in a file, which is taken from its front."""

    def __init__(self, batch: Batch, keys: Sequence[str], path: Path) -> None:
        self._keys, self._path, self._taken = keys, path, 0
        with pa.ipc.new_stream(str(path), batch.schema) as file:
            file.write(batch)
        key_at = _key_at(batch, keys)
        self.next_key = key_at(0)
        # Drawn afresh for each run, or those of like runs would fall together.
        draws = Random(path.name).choices(range(len(batch)), k=_SAMPLES_A_RUN)
        self.samples = list(map(key_at, draws))

    def take_below(self, bound: Key) -> Batch:
        with pa.memory_map(str(self._path)) as file:
            rest = pa.ipc.open_stream(file).read_next_batch()[self._taken :]
        key_at = _key_at(rest, self._keys)
        count = bisect_left(range(len(rest)), bound, key=key_at)
        self._taken += count
        self.next_key = key_at(count) if count < len(rest) else _LAST
        if self.next_key is _LAST:
            self._path.unlink()
        # A copy, since a view would keep the file's pages in memory.
        return pa.concat_batches([rest[:count]])


def _merged(runs: Sequence[_Run], keys: Sequence[str]) -> Iterator[Batch]:
    samples = sorted(key for run in runs for key in run.samples)
    for bound in (*samples[_SAMPLES_A_RUN::_SAMPLES_A_RUN], _LAST):
        if parts := [run.take_below(bound) for run in runs if run.next_key < bound]:
            yield parts[0] if len(parts) == 1 else _sorted(pa.concat_batches(parts), keys)


def _joined(batches: Iterable[Batch]) -> Iterator[Batch]:
    """Small batches, such as those of many small files, make one run together."""
    parts, size = [], 0
    for batch in filter(len, batches):
        parts.append(batch)
        size += batch.get_total_buffer_size()
        if size >= _BYTES_A_RUN:
            yield pa.concat_batches(parts)
            parts, size = [], 0
    if parts:
        yield pa.concat_batches(parts)


def _sorted(batch: Batch, keys: Sequence[str]) -> Batch:
    return batch.take(as_arrow(np.lexsort([as_numpy(batch[key]) for key in reversed(keys)])))


def _key_at(batch: Batch, keys: Sequence[str]) -> Callable[[int], Key]:
    columns = [as_numpy(batch[key]) for key in keys]
    return lambda row: tuple(column.item(row) for column in columns)
