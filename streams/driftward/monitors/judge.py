"""The contract between the engine and the checks that it runs on each source."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from enum import IntEnum
from typing import ClassVar, Generic, NamedTuple, TypeAlias, TypeVar

import msgspec

from driftward.alarms.book import AlarmBook
from driftward.config.deployment import AnyMonitorSettings
from driftward.events.reference import Reference
from driftward.events.rows import Rows
from driftward.monitors.ledger import Graded, Ledger
from driftward.monitors.scan.golden import Golden
from driftward.records.base import Record
from driftward.records.drift import Status
from driftward.windows.panes import Pane
from driftward.windows.parts import Parts
from driftward.windows.source_windows import SourceWindows

State = TypeVar("State", bound=msgspec.Struct)


@dataclass(frozen=True, eq=False)
class Monitor:
    name: str
    settings: AnyMonitorSettings
    reference: Reference | None = None
    goldens: Mapping[str, Golden] = field(default_factory=dict)  # by model version; scans only


@dataclass(frozen=True, eq=False)
class Source:
    """What a judge may see of its device or clinic, and how it speaks."""

    monitor: Monitor
    id: str
    windows: SourceWindows
    alarms: AlarmBook
    parts: Parts  # for state that is large or seldom changes; prefix names with the judge's
    emit: Callable[[Record], None]
    ledger: Ledger

    def graded(self, since: int, known_by: int) -> Graded:
        """Its cases from `since` on whose labels were known by `known_by`."""
        kind = self.monitor.settings.kind
        return self.ledger.graded(self.monitor.name, kind, self.id, since, known_by)


class Warmup(NamedTuple):
    done: int
    needed: int
    unit: str


class Urgency(IntEnum):
    """The chance that the next close brings an alarm message."""

    CALM = 0
    POSSIBLE = 1
    LIKELY = 2


class Judge(Generic[State]):
    """One check on one source. Each method has a default that does nothing.

    The same events in the same order must give the same alarms, records and state, however they
    are split between calls of `glance`, and whenever `preview` is called. Between any two calls
    the judge may be stored and made anew, so all that it remembers is in `state` or `parts`.
    """

    name: ClassVar[str]
    state_type: type[State]  # a Struct whose fields all have defaults

    def __init__(self, source: Source) -> None:
        self.source = source
        self.state: State = source.parts.find(self.name, self.state_type) or self.state_type()

    @property
    def freeze_reason(self) -> str | None:
        """Why the reference must not learn just now. Read after each `close`."""
        return None

    @property
    def urgency(self) -> Urgency:
        """It only sets the order of work among sources, so a wrong guess costs time alone."""
        is_news = self.freeze_reason is not None and not self.source.alarms.open
        return Urgency.LIKELY if is_news else Urgency.CALM

    @property
    def warmup(self) -> Warmup | None:
        """Its progress, where that is not simply a count of panes."""
        return None

    @property
    def has_output(self) -> bool:
        """Whether it has a model's scores or flags to judge, for which it needs no feature."""
        return False

    def glance(self, pane: Pane, fresh: Rows) -> None:
        """`fresh` were just appended to the open pane. Date an alarm by these rows' own times."""

    def amend(self, pane: Pane) -> None:
        """A closed pane got late rows, or consists of them. Called just before the next `close`."""

    def close(self, pane: Pane) -> None:
        """The source's time has passed the pane's end, which is the time of what is found here.

        The pane has joined the reference (while that warms up) or else the current window.
        Stretches without events have no panes.
        """

    def seal(self, pane: Pane) -> None:
        """The pane can change no more. Its rows are dropped after this call."""

    def preview(self, pane: Pane) -> dict[str, Status]:
        """Provisional verdicts on the open pane. It may emit partial records, and nothing else."""
        return {}

    def reviewed(self, rule: str, new_normal: bool) -> None:
        """A person has resolved this rule's alarm, and kept the baseline or accepted the change."""


Judges: TypeAlias = Callable[[Source], list[Judge]]  # type: ignore[type-arg]
