"""The array types that the package passes around."""

import struct
from collections.abc import Sequence
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float64]
Ints: TypeAlias = NDArray[np.int64]
Bools: TypeAlias = NDArray[np.bool_]
Hashes: TypeAlias = NDArray[np.uint64]
Texts: TypeAlias = NDArray[np.object_]
Embeddings: TypeAlias = NDArray[np.float32]


def only_numbers(items: Sequence[object]) -> Floats | None:
    """None if any item is not a number. NumPy is slower, and would read "62" as one."""
    try:
        return np.frombuffer(struct.pack(f"{len(items)}d", *items))
    except struct.error:
        return None
