"""Where scored cases meet the labels that follow them, weeks later."""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import datetime
from operator import attrgetter
from typing import TypeAlias

import msgspec
import numpy as np

from driftward.arrays import Bools, Floats, Ints, Texts
from driftward.config.common import Kind
from driftward.events.timestamps import EARLIEST
from driftward.records.cases import Label, Prediction, Scan
from driftward.times import to_datetime, to_micros

END_OF_TIME = to_micros(datetime.fromisoformat("9999-01-01T00:00Z"))


Case: TypeAlias = Scan | Prediction


class Graded(msgspec.Struct, eq=False):
    """A source's labelled cases in time order, each once, with its latest label."""

    time: Ints
    case_id: Texts
    known: Ints  # when the label took this value; sending it again makes it no newer
    label: Floats
    score: Floats  # NaN where the event had none
    positive: Floats  # referred or flagged: 1, 0, or NaN where the event did not say
    model_version: Texts
    subject_id: Texts

    def __len__(self) -> int:
        return len(self.time)

    def __getitem__(self, cases: Bools) -> "Graded":
        return Graded(*(column[cases] for column in msgspec.structs.astuple(self)))


NO_GRADES = Graded(*(np.empty(0) for _ in Graded.__struct_fields__))  # type: ignore[arg-type]


class Ledger(ABC):
    """The engine's one window on the outside. Each driver supplies its own."""

    @abstractmethod
    def record(self, cases: Sequence[Case]) -> None:
        """Keep cases of one source."""

    @abstractmethod
    def labels(self, kind: Kind, source_id: str) -> Iterable[Label]: ...

    @abstractmethod
    def cases(self, monitor: str, kind: Kind, source_id: str, since: datetime) -> Iterable[Case]:
        """At least those from `since` on that have a label."""

    def graded(self, monitor: str, kind: Kind, source_id: str, since: int, known_by: int) -> Graded:
        first, deadline = to_datetime(max(since, EARLIEST)), to_datetime(known_by)
        latest: dict[str, Label] = {}
        for label in sorted(self.labels(kind, source_id), key=attrgetter("time", "monitor")):
            is_repeat = label.case_id in latest and latest[label.case_id].label == label.label
            if label.time <= deadline and label.monitor in ("", monitor) and not is_repeat:
                latest[label.case_id] = label
        found = self.cases(monitor, kind, source_id, first) if latest else ()
        labelled = [case for case in found if case.case_id in latest and case.time >= first]
        labelled.sort(key=attrgetter("time", "case_id"))
        last = {case.case_id: case for case in labelled}
        cases = [case for case in labelled if last[case.case_id] is case]
        labels = [latest[case.case_id] for case in cases]
        return Graded(
            time=np.array([to_micros(case.time) for case in cases], np.int64),
            case_id=np.array([case.case_id for case in cases], object),
            known=np.array([to_micros(label.time) for label in labels], np.int64),
            label=np.array([label.label for label in labels], np.float64),
            score=np.array([case.score for case in cases], np.float64),
            positive=np.array([case.positive for case in cases], np.float64),
            model_version=np.array([getattr(c, "model_version", None) for c in cases], object),
            subject_id=np.array([getattr(case, "subject_id", None) for case in cases], object),
        )


class MemoryLedger(Ledger):
    """For backtests, and other runs that need no database."""

    def __init__(self, labels: Iterable[Label] = ()) -> None:
        self._cases: dict[tuple[str, str], dict[str, Case]] = defaultdict(dict)
        self._labels: dict[tuple[Kind, str], list[Label]] = defaultdict(list)
        self.add_labels(labels)

    def add_labels(self, labels: Iterable[Label]) -> None:
        for label in labels:
            self._labels[label.kind, label.source_id].append(label)

    def record(self, cases: Sequence[Case]) -> None:
        for case in cases:
            self._cases[case.monitor, case.source_id][case.case_id] = case

    def labels(self, kind: Kind, source_id: str) -> Iterable[Label]:
        return self._labels[kind, source_id]

    def cases(self, monitor: str, kind: Kind, source_id: str, since: datetime) -> Iterable[Case]:
        cases = self._cases[monitor, source_id]
        labelled = {label.case_id for label in self._labels[kind, source_id]}
        return [cases[case_id] for case_id in labelled & cases.keys()]
