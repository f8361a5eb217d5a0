"""What a run of the engine asks the store to write."""

from dataclasses import dataclass, field
from typing import NamedTuple, TypeVar

from driftward.records.alarms import AlarmEvent
from driftward.records.base import Record

R = TypeVar("R", bound=Record)


class Retraction(NamedTuple):
    """Provisional rows to delete before the new ones are written."""

    kind: type[Record]
    where: dict[str, object]


@dataclass
class Changes:
    records: list[Record] = field(default_factory=list)  # a later one replaces an earlier
    retractions: list[Retraction] = field(default_factory=list)

    def of(self, kind: type[R]) -> list[R]:
        return [record for record in self.records if type(record) is kind]

    @property
    def alarms(self) -> list[AlarmEvent]:
        return self.of(AlarmEvent)
