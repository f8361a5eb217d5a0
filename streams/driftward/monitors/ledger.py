"""Where scored cases meet the labels that follow them, weeks later."""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import NamedTuple

import msgspec
import numpy as np

from driftward.arrays import Floats, Ints, Texts
from driftward.config.common import Kind
from driftward.records.cases import Label, Prediction, Scan
from driftward.times import to_datetime, to_micros

END_OF_TIME = to_micros(datetime.fromisoformat("9999-01-01T00:00Z"))


class Match(NamedTuple):
    """A case beside one of its labels."""

    time: datetime
    case_id: str
    known: datetime
    label: int
    score: float | None
    positive: bool | None  # referred, or flagged
    model_version: str | None = None
    subject_id: str | None = None


class Graded(msgspec.Struct, eq=False):
    """A source's labelled cases in time order, each once, with its latest label."""

    time: Ints
    case_id: Texts
    known: Ints
    label: Floats
    score: Floats  # NaN where the event had none
    positive: Floats  # referred or flagged: 1, 0, or NaN where the event did not say
    model_version: Texts
    subject_id: Texts

    def __len__(self) -> int:
        return len(self.time)


class Ledger(ABC):
    """The engine's one window on the outside. Each driver supplies its own."""

    @abstractmethod
    def record(self, cases: Sequence[Scan | Prediction]) -> None: ...

    @abstractmethod
    def matches(
        self, monitor: str, kind: Kind, source_id: str, since: datetime, known_by: datetime
    ) -> Iterable[Match]:
        """The cases from `since` on, with each of their labels that was known by `known_by`."""

    def graded(self, monitor: str, kind: Kind, source_id: str, since: int, known_by: int) -> Graded:
        found = self.matches(monitor, kind, source_id, to_datetime(since), to_datetime(known_by))
        latest = {match.case_id: match for match in sorted(found, key=_recency)}
        cases = sorted(latest.values(), key=lambda match: (match.time, match.case_id))
        time, case_id, known, label, score, positive, version, subject = (
            zip(*cases, strict=True) if cases else [()] * len(Match._fields)
        )
        return Graded(
            np.array([to_micros(moment) for moment in time], np.int64),
            np.array(case_id, object),
            np.array([to_micros(moment) for moment in known], np.int64),
            np.array(label, np.float64),
            np.array(score, np.float64),
            np.array(positive, np.float64),
            np.array(version, object),
            np.array(subject, object),
        )


def _recency(match: Match) -> tuple[datetime, datetime, int]:
    return match.known, match.time, match.label


class MemoryLedger(Ledger):
    """For backtests, and other runs that need no database."""

    def __init__(self, labels: Iterable[Label] = ()) -> None:
        self._cases: dict[tuple[str, str, str], Scan | Prediction] = {}
        self._labels: dict[tuple[Kind, str], dict[object, Label]] = defaultdict(dict)
        self.add_labels(labels)

    def add_labels(self, labels: Iterable[Label]) -> None:
        for label in labels:
            known = self._labels[label.kind, label.source_id]
            known[label.case_id, label.monitor, label.time] = label

    def record(self, cases: Sequence[Scan | Prediction]) -> None:
        for case in cases:
            case_id = case.scan_id if isinstance(case, Scan) else case.event_id
            self._cases[case.monitor, case.source_id, case_id] = case

    def matches(
        self, monitor: str, kind: Kind, source_id: str, since: datetime, known_by: datetime
    ) -> Iterable[Match]:
        for label in self._labels[kind, source_id].values():
            case = self._cases.get((monitor, source_id, label.case_id))
            if not case or case.time < since or label.time > known_by:
                continue
            if label.monitor in ("", monitor):
                graded = case.time, label.case_id, label.time, label.label, case.score
                if isinstance(case, Scan):
                    yield Match(*graded, case.referred, case.model_version, case.subject_id)
                else:
                    yield Match(*graded, case.flagged)
