"""How one reading is held in a float, so that every feature shares one matrix.

A number stands for itself. NaN is a null that the source sent. `ABSENT` marks a feature that the
event did not mention. A category is its text's hash, placed above every allowed number.
"""

import math

import xxhash

ABSENT = -math.inf
LARGEST_NUMBER = 1e100
_CATEGORY_EXPONENT = 400


def category(text: str) -> float:
    mantissa = xxhash.xxh3_64_intdigest(text.encode()) >> 11 | 1 << 52
    return math.ldexp(mantissa, _CATEGORY_EXPONENT)


def is_category(cell: float) -> bool:
    return cell > LARGEST_NUMBER
