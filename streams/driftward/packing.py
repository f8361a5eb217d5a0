"""The stored form of state: typed MessagePack, compressed with Zstandard. Never pickle."""

from functools import cache
from typing import Any, TypeVar

import cramjam
import msgspec
import numpy as np

T = TypeVar("T")


def _encode_numpy(value: object) -> object:
    if isinstance(value, np.generic):
        return value.item()
    if not isinstance(value, np.ndarray):
        raise NotImplementedError(f"cannot store a {type(value).__name__}")
    cells = value.tolist() if value.dtype == object else value.tobytes()
    return value.dtype.str, value.shape, cells


def _decode_array(_: type, stored: tuple[str, list[int], Any]) -> object:
    dtype, shape, cells = stored
    if isinstance(cells, list):
        return np.array(cells, object)
    return np.ndarray(shape, dtype, bytearray(cells))


_encoder = msgspec.msgpack.Encoder(enc_hook=_encode_numpy)


@cache
def _decoder(kind: type[T]) -> msgspec.msgpack.Decoder[T]:
    return msgspec.msgpack.Decoder(kind, dec_hook=_decode_array)


def pack(value: object) -> bytes:
    return bytes(cramjam.zstd.compress(_encoder.encode(value), level=1))


def unpack(blob: bytes, kind: type[T]) -> T:
    decoder: msgspec.msgpack.Decoder[T] = _decoder(kind)  # type: ignore[arg-type]
    return decoder.decode(memoryview(cramjam.zstd.decompress(blob)))
