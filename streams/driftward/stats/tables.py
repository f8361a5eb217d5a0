"""Samples as sorted tables of (value, count), which can be added and subtracted exactly."""

from collections.abc import Sequence

import msgspec
import numpy as np

from driftward.arrays import Floats, Ints
from driftward.cells import ABSENT, LARGEST_NUMBER
from driftward.stats.jit import kernel


class Tables(msgspec.Struct, eq=False, frozen=True):
    """One table for each feature, laid end to end, so that one compiled call serves them all.

    Feature `f` owns `values[starts[f]:starts[f + 1]]`, ascending, and their `counts`. The other
    arrays go by feature: `n` values were counted, `missing` were null, and `scatter` is the sum
    of squares that thinning took out of the table.

    A feature is categorical when most of its values are categories. A stray text among numbers
    ranks above them all, and is left out of the mean, the spread and the quantiles.
    """

    starts: Ints
    values: Floats
    counts: Ints
    n: Ints
    missing: Ints
    scatter: Floats

    def __len__(self) -> int:
        return len(self.n)

    @property
    def mean(self) -> Floats:
        return self.moments()[0]

    @property
    def std(self) -> Floats:
        return self.moments()[1]

    def moments(self) -> tuple[Floats, Floats]:
        """Each feature's mean and sample standard deviation; NaN where it has none."""
        mean, std = np.empty(len(self)), np.empty(len(self))
        _moments(self.starts, self.values, self.counts, self.n, self.scatter, mean, std)
        return mean, std

    def table(self, feature: int) -> tuple[Floats, Ints]:
        """One feature's distinct values and their counts; empty past the last feature."""
        own = slice(*self.starts[feature : feature + 2]) if feature < len(self) else slice(0)
        return self.values[own], self.counts[own]

    def padded(self, features: int) -> "Tables":
        """The same tables, followed by empty ones up to this many features."""
        if features <= len(self):
            return self
        zeros = np.zeros(features - len(self), np.int64)
        starts = np.concatenate([self.starts, zeros + self.starts[-1]])
        n, missing = np.concatenate([self.n, zeros]), np.concatenate([self.missing, zeros])
        return Tables(starts, self.values, self.counts, n, missing, np.append(self.scatter, zeros))


def empty_tables() -> Tables:
    none = np.empty(0, np.int64)
    return Tables(np.zeros(1, np.int64), np.empty(0), none, none, none, np.empty(0))


def tabulate(values: Floats, *, overwrite: bool = False) -> Tables:
    """Count a matrix of cells that has a row for each feature and a column for each event.

    `overwrite` saves a copy, and leaves `values` unusable.
    """
    cells = np.array(values, np.float64, order="C", copy=None if overwrite else True)
    cells.sort()
    starts, counts = np.zeros(len(cells) + 1, np.int64), np.empty(cells.size, np.int64)
    n, missing = np.empty(len(cells), np.int64), np.empty(len(cells), np.int64)
    distinct = cells.reshape(-1)
    _count_runs(distinct, cells.shape[1], starts, counts, n, missing)
    return Tables(starts, *_trimmed(distinct, counts, starts[-1]), n, missing, np.zeros(len(n)))


def add(a: Tables, b: Tables) -> Tables:
    return _combine(a, b, 1) if len(a) else b


def sum_of(tables: Sequence[Tables]) -> Tables:
    """Halves are summed first, so that few merges are long."""
    if len(tables) == 1:
        return tables[0]
    half = len(tables) // 2
    return add(sum_of(tables[:half]), sum_of(tables[half:]))


def subtract(a: Tables, b: Tables) -> Tables:
    """Take out of `a` the very tables `b` that were once added to it."""
    return _combine(a, b, -1)


def thin(tables: Tables, limit: int = 2000) -> Tables:
    """Shrink each table of more than `limit` numbers to at most that many (`limit` >= 5).

    Runs of neighbouring numbers are replaced by their mean. No run holds more than a share
    2 / (limit - 3) of the feature's values, so the distribution function moves by less than that
    anywhere: 0.001 by default. The same bound holds for any sum of thinned tables, and a KS
    distance errs by at most the bounds of its two sides. A number more frequent than that, the
    two extremes and all categories stay as they are. The count, mean and spread stay exact.
    """
    if len(tables.values) <= limit or np.diff(tables.starts).max() <= limit:
        return tables
    starts, scatter = tables.starts.copy(), tables.scatter.copy()
    values, counts = tables.values.copy(), tables.counts.copy()
    _pool_neighbours(starts, values, counts, tables.n, scatter, limit)
    return Tables(starts, *_trimmed(values, counts, starts[-1]), tables.n, tables.missing, scatter)


def quantiles(tables: Tables, probabilities: Floats | tuple[float, ...] | list[float]) -> Floats:
    """NumPy's default quantiles, a row for each feature; NaN if it is empty or categorical."""
    wanted = np.array(probabilities, np.float64)
    found = np.full((len(tables), len(wanted)), np.nan)
    _quantiles(tables.starts, tables.values, tables.counts, tables.n, wanted, found)
    return found


def _combine(a: Tables, b: Tables, sign: int) -> Tables:
    a, b = a.padded(len(b)), b.padded(len(a))
    room = len(a.values) + len(b.values)
    starts, values, counts = np.zeros_like(a.starts), np.empty(room), np.empty(room, np.int64)
    _merge(a.starts, a.values, a.counts, b.starts, b.values, b.counts, sign, starts, values, counts)
    apply = np.add if sign > 0 else np.subtract
    by_feature = apply(a.n, b.n), apply(a.missing, b.missing), apply(a.scatter, b.scatter)
    return Tables(starts, *_trimmed(values, counts, starts[-1]), *by_feature)


def _trimmed(values: Floats, counts: Ints, used: int) -> tuple[Floats, Ints]:
    """The used part of two buffers: a copy, unless a view would keep little else alive."""
    if used > 0.9 * len(values):
        return values[:used], counts[:used]
    return values[:used].copy(), counts[:used].copy()


@kernel
def count_numbers(values: Floats, counts: Ints, n: int) -> int:
    """How many of a table's `n` values are numbers; none if the feature is categorical."""
    numbers, last = n, len(values) - 1
    while last >= 0 and values[last] > LARGEST_NUMBER:
        numbers -= counts[last]
        last -= 1
    return numbers if 2 * numbers > n else 0


@kernel
def _count_runs(
    cells: Floats, events: int, starts: Ints, counts: Ints, n: Ints, missing: Ints
) -> None:
    """Run-length encode each feature's sorted cells, in place. Absent sorts first, NaN last."""
    used = 0
    for feature in range(len(n)):
        first, end = feature * events, (feature + 1) * events
        while end > first and np.isnan(cells[end - 1]):
            end -= 1
        while first < end and cells[first] == ABSENT:
            first += 1
        n[feature], missing[feature] = end - first, (feature + 1) * events - end
        previous, run = np.nan, 0
        for cell in cells[first:end]:  # Free of branches: ties come at random.
            fresh = cell != previous
            used += fresh
            run = 1 if fresh else run + 1
            cells[used - 1], counts[used - 1], previous = cell, run, cell
        starts[feature + 1] = used


@kernel
def _merge(
    a_starts: Ints, a_values: Floats, a_counts: Ints,
    b_starts: Ints, b_values: Floats, b_counts: Ints,
    sign: int, starts: Ints, values: Floats, counts: Ints,
) -> None:  # fmt: skip
    i = j = used = 0
    for feature in range(1, len(starts)):
        a_end, b_end = a_starts[feature], b_starts[feature]
        while i < a_end or j < b_end:
            a = a_values[i] if i < a_end else np.inf
            b = b_values[j] if j < b_end else np.inf
            count = 0
            if a <= b:
                count += a_counts[i]
                i += 1
            if b <= a:
                count += sign * b_counts[j]
                j += 1
            values[used], counts[used] = a if a < b else b, count
            used += count > 0
        starts[feature] = used


@kernel
def _pool_neighbours(
    starts: Ints, values: Floats, counts: Ints, n: Ints, scatter: Floats, limit: int
) -> None:
    first = used = 0
    for feature in range(len(n)):
        end = top = starts[feature + 1]
        while top > first and values[top - 1] > LARGEST_NUMBER:
            top -= 1
        # Any two adjacent runs together pass this size, which bounds their number.
        largest = 2 * n[feature] / (limit - 3) if top - first > limit else 0.0
        for i in range(first, end):
            value, count = values[i], counts[i]
            if first + 1 < i < top - 1 and counts[used - 1] + count <= largest:
                gap, pooled = value - values[used - 1], counts[used - 1] + count
                scatter[feature] += gap * gap * counts[used - 1] * count / pooled
                values[used - 1] += gap * count / pooled
                counts[used - 1] = pooled
            else:
                values[used], counts[used] = value, count
                used += 1
        first, starts[feature + 1] = end, used


@kernel
def _moments(
    starts: Ints, values: Floats, counts: Ints, n: Ints, scatter: Floats, mean: Floats, std: Floats
) -> None:
    """Worked out from the table, so that an outlier leaves no rounding behind when it expires."""
    for feature in range(len(n)):
        first, end = starts[feature], starts[feature + 1]
        numbers = count_numbers(values[first:end], counts[first:end], n[feature])
        total, squares = 0.0, scatter[feature]
        while end > first and values[end - 1] > LARGEST_NUMBER:
            end -= 1
        for i in range(first, end):
            total += values[i] * counts[i]
        centre = values[first] if end - first == 1 else total / numbers
        for i in range(first, end):
            squares += (values[i] - centre) * (values[i] - centre) * counts[i]
        mean[feature] = centre if numbers else np.nan
        std[feature] = np.sqrt(abs(squares) / (numbers - 1)) if numbers > 1 else np.nan


@kernel
def table_quantiles(values: Floats, counts: Ints, n: int, wanted: Floats, found: Floats) -> None:
    """Quantiles of a table's lowest `n` values, rounded step for step as NumPy rounds them."""
    entry = below = 0
    for k in range(len(wanted)):
        position = (n - 1) * wanted[k]
        rank = int(position)
        if rank < below:
            entry = below = 0
        while below + counts[entry] <= rank:
            below += counts[entry]
            entry += 1
        low = high = values[entry]
        if rank + 1 == below + counts[entry] < n:
            high = values[entry + 1]
        part = position - rank
        found[k] = low + (high - low) * part if part < 0.5 else high - (high - low) * (1 - part)


@kernel
def _quantiles(
    starts: Ints, values: Floats, counts: Ints, n: Ints, wanted: Floats, found: Floats
) -> None:
    for feature in range(len(n)):
        first, end = starts[feature], starts[feature + 1]
        numbers = count_numbers(values[first:end], counts[first:end], n[feature])
        if numbers:
            table_quantiles(values[first:end], counts[first:end], numbers, wanted, found[feature])
