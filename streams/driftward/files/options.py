"""What a user can say about a file, where the file cannot speak for itself."""

from collections.abc import Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """Each attribute is the flag of the same name. Columns are named in any letter case."""

    encoding: str | None = None
    decimal: str | None = None
    missing: tuple[str, ...] = ()
    sheet: str | None = None
    features: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()
    subject: str | None = None
    monitor: str | None = None
    time: tuple[str, ...] = ()
    time_format: str | None = None
    source: str | None = None
    source_id: str | None = None
    context: tuple[str, ...] = ()
    cohort: tuple[str, ...] = ()
    fields: Mapping[str, str] = field(default_factory=dict)
