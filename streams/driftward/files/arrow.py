"""Arrow data to and from NumPy, and into a file.

Arrow's own conversions import pandas, where that is installed: a second of start-up.
"""

from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from pyarrow.parquet import ParquetWriter

Batch: TypeAlias = Any  # a RecordBatch


def as_numpy(column: Any) -> NDArray[Any]:
    return np.from_dlpack(column)


def as_arrow(array: NDArray[Any]) -> Any:
    """Of a contiguous array, flattened."""
    kind = pa.from_numpy_dtype(array.dtype)
    return pa.Array.from_buffers(kind, array.size, [None, pa.py_buffer(array)])


def write_parquet(reader: Any, path: Path) -> None:
    """For speed and not for size: only texts, which repeat, are encoded."""
    texts = [field.name for field in reader.schema if field.type == pa.string()]
    with ParquetWriter(
        path,
        reader.schema,
        compression="none",
        use_dictionary=texts,
        write_statistics=texts,
        write_batch_size=2**16,
    ) as file:
        for batch in reader:
            file.write(batch)
