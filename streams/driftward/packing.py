"""The stored form of state: typed MessagePack, compressed with Zstandard. Never pickle."""

import math
from functools import cache
from typing import Any, TypeVar

import cramjam
import msgspec
import numpy as np

T = TypeVar("T")


def _is_stored_as_steps(dtype: str, size: int) -> bool:
    """A long run of integers is mostly times, whose even steps compress to almost nothing."""
    return dtype == "<i8" and size >= 256


def _encode_numpy(value: object) -> object:
    if isinstance(value, np.generic):
        return value.item()
    if not isinstance(value, np.ndarray):
        raise NotImplementedError(f"cannot store a {type(value).__name__}")
    if _is_stored_as_steps(value.dtype.str, value.size):
        steps = value.flatten()
        steps[1:] -= value.reshape(-1)[:-1]
        return value.dtype.str, value.shape, steps.tobytes()
    cells = value.tolist() if value.dtype == object else value.tobytes()
    return value.dtype.str, value.shape, cells


def _decode_array(_: type, stored: tuple[str, list[int], Any]) -> object:
    dtype, shape, cells = stored
    if isinstance(cells, list):
        return np.array(cells, object)
    if _is_stored_as_steps(dtype, math.prod(shape)):
        return np.frombuffer(cells, dtype).cumsum().reshape(shape)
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
