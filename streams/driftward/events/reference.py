"""A monitor's reference file, once read."""

import msgspec

from driftward.arrays import Floats
from driftward.events.rows import Rows


class Reference(msgspec.Struct, eq=False):
    """`labels` has one for each of `rows`: 1, 0, or NaN where the file has none."""

    rows: Rows
    labels: Floats
    digest: str = ""  # of the content; set with `version` when the reference is stored
    version: int = 0
