"""A 64-bit hash for each event, by which a resent one is known."""

from functools import lru_cache

import numpy as np
from xxhash import xxh3_64_intdigest

from driftward.arrays import Floats, Hashes, Ints
from driftward.cells import ABSENT
from driftward.events.rows import Rows
from driftward.stats.jit import kernel

_OUTPUTS = ("score", "flagged")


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
                keys[event] += scramble(scramble(bits) ^ names[feature])


@kernel
def scramble(bits: np.uint64) -> np.uint64:
    """The finalising step of SplitMix64."""
    bits = (bits ^ bits >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ bits >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return bits ^ bits >> np.uint64(31)


def as_log_rows(time: Ints, keys: Hashes) -> Rows:
    return Rows(time, (), np.empty((0, len(time))), {}, {"key": keys})
