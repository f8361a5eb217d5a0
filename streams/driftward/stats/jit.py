"""The one way in which a function is compiled."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile on first use and cache on disk. Dividing by zero gives NaN or infinity.

    Each new layout of an argument costs another compilation, so pass writable, contiguous arrays.
    """
    return cast(Function, numba.njit(cache=True, nogil=True, error_model="numpy")(function))
