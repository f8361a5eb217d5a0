"""What a user can say about a file, where the file cannot speak for itself."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from driftward import limits
from driftward.errors import InputError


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

    def __post_init__(self) -> None:
        if self.decimal not in (None, ".", ","):
            raise InputError(f"--decimal takes . or , and not {self.decimal!r}.")
        if len(self.time) > 2:
            raise InputError("Give --time once, or twice for a date and a time of day.")
        if self.source and self.source_id:
            raise InputError("Give --source for a column or --source-id for one name, not both.")
        if self.source_id is not None and not 0 < len(self.source_id.strip()) <= limits.TEXT_LENGTH:
            raise InputError(f"--source-id takes 1 to {limits.TEXT_LENGTH} characters.")
        try:
            "a".encode(self.encoding or "utf-8")
        except LookupError:
            raise InputError(f"Unknown --encoding {self.encoding!r}. Try cp1252.") from None
