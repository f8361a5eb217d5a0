"""The account of a file: every row is used, or skipped for a reason."""

from collections import Counter
from dataclasses import dataclass, field


@dataclass
class Tally:
    file: str
    used: int = 0
    skipped: Counter[str] = field(default_factory=Counter)
    notes: list[str] = field(default_factory=list)

    def lines(self) -> list[str]:
        """The account in words. They quote the file, so print them as plain text."""
        return [
            f"{self.file}: {counted(self.used, 'row')} used, {self.skipped.total():,} skipped",
            *(f"  {rows:,} skipped: {reason}" for reason, rows in self.skipped.most_common()),
            *(f"  {note}" for note in self.notes),
        ]


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def listed(names: list[str], most: int = 12) -> str:
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + more
