"""A 64-bit hash for each event, and the search for it by which a resent one is known."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from xxhash import xxh3_64_intdigest

from driftward.arrays import Floats, Hashes, Ints
from driftward.cells import ABSENT
from driftward.events.rows import Rows
from driftward.stats.jit import kernel
from driftward.times import NEVER

_OUTPUTS = ("score", "flagged")


class Sightings(NamedTuple):
    keys: Hashes
    slots: Ints  # for each key; equal keys share one
    times: Ints  # for each slot, when its key was last accepted


def fingerprints(rows: Rows) -> Hashes:
    """Of its id or, without one, of its time, its values and the model's output."""
    keys = rows.time.astype(np.uint64)
    _add_cells(keys, np.ascontiguousarray(rows.values), _name_hashes(rows.names))
    for name in _OUTPUTS:
        if name in rows.fields:
            cells = np.nan_to_num(rows.fields[name], nan=ABSENT)[np.newaxis]
            _add_cells(keys, cells, _name_hashes((f"\0{name}",)))
    if "id" in rows.fields:
        keys[:] = [
            key if text is None else xxh3_64_intdigest(text.encode())
            for text, key in zip(rows.fields["id"].tolist(), keys.tolist(), strict=True)
        ]
    return keys


@lru_cache(256)
def _name_hashes(names: tuple[str, ...]) -> Hashes:
    return np.array([xxh3_64_intdigest(name.encode()) for name in names], np.uint64)


@kernel
def _add_cells(keys: Hashes, values: Floats, names: Hashes) -> None:
    """A sum, so that neither the order of the features nor an absent one matters."""
    for feature in range(len(names)):
        for event in range(len(keys)):
            cell = values[feature, event]
            if cell != ABSENT:
                # Adding zero turns -0.0 into 0.0. All NaNs count as one.
                bits = np.float64(cell + 0.0).view(np.uint64) if cell == cell else np.uint64(1)
                keys[event] += _scramble(_scramble(bits) ^ names[feature])


@kernel
def _scramble(bits: np.uint64) -> np.uint64:
    """The finalising step of SplitMix64."""
    bits = (bits ^ bits >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ bits >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return bits ^ bits >> np.uint64(31)


def as_log_rows(time: Ints, keys: Hashes) -> Rows:
    return Rows(time, (), np.empty((0, len(time))), {}, {"key": keys})


def all_new(time: Ints) -> Sightings:
    """For events whose times alone set them apart, from each other and from all before."""
    return Sightings(time.astype(np.uint64), np.arange(len(time)), np.full(len(time), NEVER))


def look_up(keys: Hashes, seen: Rows) -> Sightings:
    slots = np.empty(len(keys), np.int64)
    sighted = np.full(2 << len(keys).bit_length(), NEVER)
    seen_keys = seen.fields["key"] if len(seen) else keys[:0]
    _look_up(keys, seen_keys, seen.time, slots, np.zeros(len(sighted), np.uint64), sighted)
    return Sightings(keys, slots, sighted)


@kernel
def _look_up(
    keys: Hashes, seen_keys: Hashes, seen_times: Ints, slots: Ints, table: Hashes, sighted: Ints
) -> None:
    for event in range(len(keys)):
        slots[event] = _slot(table, keys[event])
        table[slots[event]] = _scramble(keys[event]) | np.uint64(1)
    for earlier in range(len(seen_keys)):
        sighted[_slot(table, seen_keys[earlier])] = seen_times[earlier]


@kernel
def _slot(table: Hashes, key: np.uint64) -> int:
    """Open addressing. Zero marks a free slot, so every entry has its lowest bit set."""
    entry, mask = _scramble(key) | np.uint64(1), len(table) - 1
    slot = int(entry >> np.uint64(32)) & mask
    while table[slot] and table[slot] != entry:
        slot = (slot + 1) & mask
    return slot
