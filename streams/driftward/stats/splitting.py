"""Tables for many splits of one sample, which is sorted only once."""

from collections.abc import Iterable, Iterator

import numpy as np

from driftward.arrays import Bools, Floats, Ints
from driftward.stats.jit import kernel
from driftward.stats.tables import Tables, tabulate

_ABSENT, _NULL, _FIRST_ENTRY = 0, 1, 2  # the slots in which a feature's cells are counted


def split_tables(cells: Floats, splits: Iterable[Bools]) -> Iterator[tuple[Tables, Tables]]:
    """For each split, what `tabulate` gives of the events that it marks, and of the others."""
    whole = tabulate(cells)
    slots = np.where(np.isnan(cells), _NULL, _ABSENT)
    for feature, row in enumerate(cells):
        known = np.isfinite(row)
        slots[feature, known] = _FIRST_ENTRY + whole.table(feature)[0].searchsorted(row[known])
    for marked in splits:
        yield _tables_of(whole, slots, marked), _tables_of(whole, slots, ~marked)


def _tables_of(whole: Tables, slots: Ints, chosen: Bools) -> Tables:
    events = np.flatnonzero(chosen)
    room = min(len(whole.values), len(whole) * len(events)) + 1
    starts, values, counts = np.zeros_like(whole.starts), np.empty(room), np.empty(room, np.int64)
    n, missing = np.empty_like(whole.n), np.empty_like(whole.n)
    _recount(whole.starts, whole.values, slots, events, starts, values, counts, n, missing)
    return Tables(starts, values[: starts[-1]], counts[: starts[-1]], n, missing, whole.scatter)


@kernel
def _recount(
    all_starts: Ints, all_values: Floats, slots: Ints, events: Ints,
    starts: Ints, values: Floats, counts: Ints, n: Ints, missing: Ints,
) -> None:  # fmt: skip
    used = 0
    for feature in range(len(slots)):
        own, own_slots = all_values[all_starts[feature] : all_starts[feature + 1]], slots[feature]
        seen = np.zeros(_FIRST_ENTRY + len(own), np.int64)
        for event in events:
            seen[own_slots[event]] += 1
        for entry in range(len(own)):  # Free of branches: which entries stay is random.
            count = seen[_FIRST_ENTRY + entry]
            values[used], counts[used] = own[entry], count
            used += count > 0
        starts[feature + 1], missing[feature] = used, seen[_NULL]
        n[feature] = len(events) - seen[_NULL] - seen[_ABSENT]
